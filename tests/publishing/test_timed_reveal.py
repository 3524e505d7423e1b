"""The clock reveals only where nobody could want it otherwise."""

from datetime import UTC, datetime, timedelta

import pytest

from competition.core.models import Job
from competition.corrections.models import Correction
from competition.hosting.models import Pulse
from competition.publishing.tasks import record_pulse, reveal_all_due
from tests.support.cast import drain
from tests.support.clock import run_until

DEADLINE = datetime(2031, 1, 20, 16, tzinfo=UTC)


def at(**offset):
    return DEADLINE + timedelta(**offset)


@pytest.fixture
def timed(cast, time_machine):
    run_until(time_machine, at(days=-5))
    return cast.contest(deadline=at().isoformat(), reveal_at=at(minutes=5).isoformat())


@pytest.fixture
def sleep(time_machine):
    """The site stops between two moments. A worker wakes before the web process does."""

    def between(start, end):
        run_until(time_machine, start)
        time_machine.move_to(end)
        reveal_all_due()
        record_pulse()

    return between


@pytest.fixture
def is_revealed_by(timed, time_machine):
    def look(moment):
        run_until(time_machine, moment)
        reveal_all_due()
        return timed.competition.revealed_at is not None

    return look


def hold(contest):
    return contest.cast.assistant.get(f"{contest.path}/status").json()["reveal_hold"]


def extend(contest, moment):
    path = f"{contest.path}/students/{contest.cast.ann.user.pk}/exceptions"
    assert contest.cast.teacher.patch(path, extension=moment and moment.isoformat()).status_code == 200


@pytest.mark.parametrize(
    ("start", "end", "is_held"),
    [
        (at(hours=-1), at(hours=8), True),
        (at(seconds=-6), at(seconds=6), True),
        (at(minutes=-9), at(minutes=-8.7), True),
        (at(minutes=-55), at(minutes=-50), True),
        (at(seconds=-4), at(seconds=4), False),  # no more than a busy moment
        (at(minutes=-50), at(minutes=-49.5), False),  # a quick restart, in good time
        (at(hours=-12), at(hours=-2), False),
        (at(seconds=1), at(hours=8), False),  # it cost nobody an upload
    ],
)
def test_downtime_near_the_deadline_holds_it(timed, sleep, is_revealed_by, start, end, is_held):
    sleep(start, end)
    assert is_revealed_by(at(days=30)) != is_held
    assert bool(hold(timed)) == is_held


@pytest.mark.parametrize("days", [0, 1, 2, 3])
def test_so_does_downtime_at_an_extension_or_at_the_end_of_a_late_period(timed, sleep, is_revealed_by, days):
    timed.change(late_days=1, reveal_at=at(days=1).isoformat())
    extend(timed, at(days=2))
    sleep(at(days=days, minutes=-1), at(days=days, minutes=1))
    assert not is_revealed_by(at(days=30))


def test_staff_are_told_why_and_can_still_give_an_extension(
    cast, timed, sleep, is_revealed_by, settings, mailoutbox
):
    settings.EMAIL_HOST = "127.0.0.1"  # the tests' backend keeps mail in memory
    Job.objects.all().delete()  # the baselines, which would only take time
    sleep(at(hours=-1), at(hours=8))
    why = "Podium was not running from Mon 20 Jan 2031, 16:00 CET (Europe/Paris) to Tue 21 Jan 2031, 01:00"
    drain()
    (mail,) = mailoutbox
    assert mail.to == ["teacher@example.org"]
    for text in (mail.body, hold(timed), timed.log()[0], cast.assistant.web.get(f"{timed.page}/").text):
        assert why in text
    assert "It will be revealed on" not in cast.teacher.web.get(f"{timed.page}/manage/").text
    assert "not running" not in cast.ann.web.get(f"{timed.page}/").text

    extend(timed, at(days=1))
    timed.submit(cast.ann)
    timed.change(title="Renamed")
    assert not is_revealed_by(at(days=2))
    assert cast.teacher.post(f"{timed.path}/reveal").status_code == 200
    assert hold(timed) is None


@pytest.mark.parametrize("change", [{"reveal_at": at(days=1)}, {"deadline": at(minutes=4)}])
def test_new_times_set_it_going_again(timed, sleep, is_revealed_by, change):
    sleep(at(hours=-1), at(minutes=1))
    assert hold(timed)
    timed.change(**{name: moment.isoformat() for name, moment in change.items()})
    assert is_revealed_by(at(days=2))


def test_an_upgrade_across_the_deadline_holds_it(cast, timed, time_machine, is_revealed_by):
    later = cast.contest(title="Later", deadline=at(days=9).isoformat(), reveal_at=at(days=9).isoformat())
    Pulse.objects.all().delete()
    time_machine.move_to(at(hours=1))
    reveal_all_due()
    record_pulse()
    assert not is_revealed_by(at(days=10))
    assert "upgraded" in hold(timed)
    assert later.competition.revealed_at


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_correction_holds_it_even_once_discarded(cast, timed, is_revealed_by, is_ordered):
    correction = cast.teacher.send(f"{timed.path}/corrections", metric="mae").json()["in_hand"]
    assert "the timed reveal will wait for you" in cast.teacher.web.get(f"{timed.page}/manage/").text
    Correction.objects.update(automatic=is_ordered)
    assert not is_revealed_by(at(hours=1))
    assert bool(hold(timed)) != is_ordered
    cast.teacher.delete(f"{timed.path}/corrections/{correction['id']}")
    assert not is_revealed_by(at(hours=2))
    assert "correction" in hold(timed)


def test_a_correction_that_was_switched_to_in_time_holds_nothing(cast, timed, is_revealed_by):
    correction = cast.teacher.send(f"{timed.path}/corrections", metric="mae").json()["in_hand"]
    assert not is_revealed_by(at(minutes=1))
    cast.teacher.post(f"{timed.path}/corrections/{correction['id']}/switch")
    assert is_revealed_by(at(hours=1))


def test_an_extension_that_runs_out_sets_it_off(timed, is_revealed_by):
    extend(timed, at(days=3))
    assert not is_revealed_by(at(days=1))
    extend(timed, at(days=2))
    assert is_revealed_by(at(days=2))


def test_taking_an_extension_back_does_not(timed, is_revealed_by):
    extend(timed, at(days=2))
    assert not is_revealed_by(at(days=1))
    extend(timed, None)
    assert not is_revealed_by(at(days=3))
    assert "extension" in hold(timed)


def test_nor_does_shortening_the_late_period(timed, is_revealed_by):
    timed.change(late_days=2, reveal_at=at(days=2).isoformat())
    extend(timed, at(days=1))
    assert not is_revealed_by(at(days=2.5))
    timed.change(late_days=1)
    assert not is_revealed_by(at(days=2.6))
    assert "late period" in hold(timed)
