"""The leaderboard's page: sorting, searching, paging and asking for changes."""

import re

import pytest

from tests.support.cast import drain


@pytest.fixture
def trio(cast):
    """Publicly Ann, Bob, the baseline, Cy. Privately Cy, Ann, the baseline, Bob."""
    contest = cast.contest(side_metrics=["rmse", "mae"])
    for person, name, errors in [
        (cast.bob, "alpha", [(5, 9), (2, 7)]),
        (cast.cy, "Beta", [(6, 9), (5, 9), (4, 1)]),
        (cast.ann, "Gamma", [(1, 3)]),
    ]:
        for error in errors:
            contest.submit_off_by(person, *error)
        person.patch(f"{contest.path}/team", name=name)
    contest.submit_off_by(cast.teacher, 3, 5, description="Ours", on_board=True)
    return contest


def board_page(contest, person, headers=None, **query):
    return person.web.get(f"{contest.page}/leaderboard", query, headers=headers)


def initials(page):
    """Of the table's rows as drawn, without Podium's own baselines."""
    names = re.findall(r'<td class="team"> (?:<a [^>]*>)?(alpha|Beta|Gamma|Ours)', page.text)
    return "".join(name[0].upper() for name in names)


def orders(contest, person):
    """By the link of each heading, what following it once and twice gives."""
    found = {}
    for name in re.findall(r'href="\?sort=-?(\w+)"', board_page(contest, person).text):
        once, twice = (board_page(contest, person, sort=sort) for sort in (name, f"-{name}"))
        assert re.search(rf'aria-sort="\w+"><a href="\?sort=-{name}"', once.text)
        assert once.text.count("aria-sort") == 1
        found[name] = initials(once), initials(twice)
    assert len(found) == once.text.count("</th>")
    return found


def test_every_column_of_both_boards_sorts_both_ways_with_empty_cells_last(cast, trio):
    by_score = ("GAOB", "BOAG")
    common = {"team": ("ABGO", "OGBA"), "entries": ("BAGO", "GABO")}
    best_first = ("rank", "score", "rmse", "mae")
    assert orders(trio, cast.ann) == dict.fromkeys(best_first, by_score) | common | {"time": ("GBAO", "ABGO")}
    trio.reveal()
    drain()
    of_teams = dict.fromkeys(("interval", "plausible"), ("BGAO", "AGBO"))
    moves = {"movement": ("BGAO", "GABO")}
    assert orders(trio, cast.ann) == dict.fromkeys(best_first, ("BGOA", "AOGB")) | common | of_teams | moves


def test_a_column_that_the_board_lacks_sorts_by_rank(cast, trio):
    for sort in ("movement", "-interval", "--rank", "\0"):
        assert initials(board_page(trio, cast.ann, sort=sort)) == "GAOB"


def test_the_own_row_is_on_every_page_at_the_nearer_end(cast, trio, monkeypatch):
    for module in ("pages", "views.leaderboards"):
        monkeypatch.setattr(f"competition.web.{module}.PAGE_SIZE", 1)
    assert [initials(board_page(trio, cast.bob, page=page)) for page in (1, 2, 4)] == ["GA", "A", "AB"]
    assert '"?sort=-rank&amp;page=3#mine"' in board_page(trio, cast.bob, sort="-rank").text


def test_only_staff_find_a_team_by_its_members(cast, trio):
    assert initials(board_page(trio, cast.ann, q="BET")) == "BG"
    assert initials(board_page(trio, cast.assistant, q="bob")) == "A"
    assert "No team matches “bob”" in board_page(trio, cast.ann, q="bob").text
    assert "<b>" not in board_page(trio, cast.ann, q="<b>").text


def test_nobody_gets_a_row_that_was_drawn_for_another_viewer(cast, trio):
    viewers = [cast.assistant, cast.ann, cast.bob, cast.assistant]
    tables = [board_page(trio, person).context["rows"] for person in viewers]
    assert [("Bob" in table, table.count("/submissions/"), table.count("You")) for table in tables] == [
        (True, 4, 0),
        (False, 1, 1),
        (False, 1, 1),
        (True, 4, 0),
    ]


def test_an_open_page_hears_of_changes_alone_and_reloads_in_a_new_phase(cast, trio):
    def poll(**query):
        return board_page(trio, cast.ann, {"HX-Request": "true"}, unless=version, **query)

    version = board_page(trio, cast.ann).context["version"]
    assert poll().status_code == 204
    assert poll(sort="score").status_code == 200  # the same rows, under another mark
    trio.submit_off_by(cast.cy, 0.5, 0)
    assert initials(poll()) == "BGAO"
    trio.reveal()
    assert poll()["HX-Refresh"] == "true"
