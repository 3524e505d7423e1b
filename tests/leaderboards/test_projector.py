"""The projector and the ceremony. An error of e on a board's rows gives an MSE of e² there."""

import re

import pytest

from competition.courses.models import Course
from competition.leaderboards.boards import BoardRow
from competition.leaderboards.projector import RankGroup, biggest_climbers, final_ranks, public_top
from competition.web.filters import is_this_computer
from competition.web.slides import slides_of
from competition.web.views.projector import qr_svg
from scoring.metrics import get_metric
from tests.support.cast import in_days

SECRET = "603,729"


def projector(contest, person, **query):
    return person.web.get(f"{contest.page}/projector", query).text


def ceremony(contest, person, **query):
    return person.web.get(f"{contest.page}/ceremony", query)


def test_the_projector_names_no_person_and_stays_public_after_the_reveal(cast, contest):
    contest.submit_off_by(cast.bob, 2, 777)
    contest.submit_off_by(cast.teacher, 1, 1, description="Unshown")
    cast.bob.patch(f"{contest.path}/team", name="<Owls>")
    for change in (contest.close, contest.reveal):
        change()
        page = projector(contest, cast.teacher, board="private")
        assert "&lt;Owls&gt;" in page
        assert "4.0000" in page
        assert not [word for word in (SECRET, "Bob", "bob@", "Teacher", "Unshown") if word in page]


def test_the_top_is_ten_teams_and_the_best_baseline(cast, contest):
    for error in (2.5, 99):
        contest.submit_off_by(cast.teacher, error, 1, on_board=True)
    contest.submit_off_by(cast.ann, 12, 1)
    assert [row.rank for row in public_top(contest.access(cast.ann)).rows] == [None, 1, None]
    for error in range(1, 12):
        contest.submit_off_by(cast.student(f"s{error}"), error, 1)
    top = public_top(contest.access(cast.ann))
    assert ([row.rank for row in top.rows], top.other_teams) == ([1, 2, None, *range(3, 11)], 2)


def test_the_join_code_shows_only_while_it_is_of_use_and_wanted(cast, contest, settings):
    settings.SITE_URL, code = "https://podium.example.org", cast.course.join_code
    page = projector(contest, cast.assistant)
    assert qr_svg(f"https://podium.example.org/join/{code}") in page
    assert f"<span>{code[:5]}</span><span>{code[5:]}</span>" in page
    assert "Phones can't reach" not in page
    hidden = projector(contest, cast.assistant, code="hidden")
    Course.objects.update(joining_open=False)
    for page in (hidden, projector(contest, cast.assistant)):
        assert qr_svg(f"https://podium.example.org{contest.page}/leaderboard") in page
        assert code[:5] not in page
    settings.SITE_URL = "http://localhost:8000"
    assert "Phones can't reach" in projector(contest, cast.assistant)


@pytest.mark.parametrize(
    ("host", "is_local"),
    [
        *((host, True) for host in ("localhost", "a.localhost", "127.0.1.1", "[::1]", "0.0.0.0")),
        *((host, False) for host in ("192.168.1.7", "notlocalhost", "localhost.uni.edu", "127.uni.edu")),
    ],
)
def test_which_addresses_phones_cannot_reach(host, is_local):
    assert is_this_computer(f"http://{host}:8000/join") == is_local


def test_the_countdown_goes_to_the_next_moment_that_matters(cast, contest):
    def counted_to():
        return cast.teacher.web.get(f"{contest.page}/projector").context["until"]

    assert counted_to() == contest.competition.deadline
    contest.change(late_days=2, deadline=in_days(-1))
    assert (counted_to() - contest.competition.deadline).days == 2
    contest.change(late_days=0)
    assert counted_to() is None


def test_before_the_reveal_the_ceremony_waits_for_the_end_and_for_an_instructor_to_ask(cast, contest):
    contest.submit_off_by(cast.ann, 2, 777)
    assert SECRET not in ceremony(contest, cast.teacher, board="private").text
    assert cast.teacher.web.post(f"{contest.page}/ceremony").status_code == 403
    contest.close()
    assert SECRET not in ceremony(contest, cast.teacher).text
    assert SECRET not in ceremony(contest, cast.assistant, board="private").text
    assert ceremony(contest, cast.ann, board="private").status_code == 403
    assert SECRET in ceremony(contest, cast.teacher, board="private").text
    assert cast.assistant.web.post(f"{contest.page}/ceremony").status_code == 403
    assert contest.competition.revealed_at is None
    assert SECRET in cast.teacher.web.post(f"{contest.page}/ceremony", follow=True).text
    assert contest.competition.revealed_at
    assert SECRET in ceremony(contest, cast.assistant).text


def test_ties_share_a_place_and_near_ties_get_the_digits_that_part_them(cast, contest):
    people = [cast.ann, cast.bob, cast.cy, cast.student("dee"), cast.student("eve")]
    for public, (person, private) in enumerate(zip(people, (3.000001, 2, 3, 2, 1), strict=True), 1):
        contest.submit_off_by(person, public, private)
    contest.submit_off_by(cast.teacher, 1, 0.5, on_board=True)
    contest.reveal()
    places = final_ranks(contest.access(cast.teacher))
    assert [(place.rank, [row.public_rank for row in place.rows]) for place in places] == [
        (1, [5]),
        (2, [2, 4]),
        (4, [3]),
        (5, [1]),
    ]
    assert [row.movement for row in biggest_climbers(places)] == [4]
    page = ceremony(contest, cast.teacher)
    assert re.findall(r"MSE</span> (.*?)</p>", page.text)[:4] == [
        "1.0000",
        "4.0000",
        "9.0000000",
        "9.0000060",
    ]
    assert re.findall(r"<h2[^>]*>(.*?)</h2>", page.text) == [
        "1st",
        "Joint 2nd",
        "4th",
        "5th",
        "1st",
        "Joint 2nd",
    ]


def test_a_ceremony_without_teams_says_so(cast, contest):
    contest.reveal()
    assert "nothing to show" in ceremony(contest, cast.teacher).text


def test_slides_spell_ranks_keep_names_as_text_and_count_whoever_has_no_room():
    team = BoardRow(1, "<Owls>", 1, 1.0, {}, 1, None, public_rank=22)
    ranks = [RankGroup(1, 0.5, [team._replace(rank=1)] * 20)]
    ranks += [RankGroup(rank, rank, [team._replace(rank=rank)]) for rank in (22, 101, 111, 1003)]
    places, podium = (re.sub("<[^>]*>", "", html) for html in slides_of(ranks, get_metric("mse")))
    assert re.findall(r"(?:Joint )?\d+\w\w(?=\n&lt;)", places) == [
        "Joint 1st",
        "22nd",
        "101st",
        "111th",
        "1003rd",
    ]
    assert "&lt;Owls&gt; ▲Up 21 from 22nd on the public board\nand 2 more teams" in places
    assert "▼Down 79 from 22nd" in places
    assert places.count("as on the public board") == 1
    assert (podium.count("Owls"), "and 17 more teams" in podium) == (3, True)
