"""Boards are kept in memory, and built again when the competition has changed."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from competition.leaderboards import boards
from competition.leaderboards.boards import BoardKind, board


def test_a_board_is_kept_until_a_newer_one_replaces_it(cast, contest):
    first = board(contest.access(cast.ann), BoardKind.PUBLIC)
    assert board(contest.access(cast.bob), BoardKind.PUBLIC) is first
    contest.submit(cast.ann)
    second = board(contest.access(cast.ann), BoardKind.PUBLIC)
    assert len(second.positions) == len(first.positions) + 1
    assert boards._latest_boards(contest.competition.scoring.pk)[0][BoardKind.PUBLIC] is second


def test_nobody_waits_for_the_build_of_another_competition(cast, contest, binary_contest, monkeypatch):
    slow, quick = contest.access(cast.ann), binary_contest.access(cast.ann)
    building, release = Event(), Event()

    def rows(competition):
        if competition is slow.competition:
            building.set()
            assert release.wait(30), "The other reader waited."
        return []

    monkeypatch.setattr(boards, "_public_rows", rows)
    with ThreadPoolExecutor(1) as thread:
        built = thread.submit(board, slow, BoardKind.PUBLIC)
        assert building.wait(30)
        board(quick, BoardKind.PUBLIC)
        release.set()
        built.result()
