"""The LMS tab asks before it drops students or sends grades."""

from competition.lms.models import GradeColumn
from tests.grading import schemes
from tests.support.cast import drain, in_days
from tests.support.lms import forget_baselines, member


def test_a_sync_drops_nobody_unless_that_was_confirmed(tied, cast):
    page, web, dropped = f"/courses/{cast.course.slug}/lms", cast.teacher.web, []
    for names, route in [("dee eve", "sync"), ("dee", "sync"), ("dee", "sync-and-drop")]:
        tied.members = [member(name) for name in names.split()]
        assert "lose access to the course" in web.get(f"{page}/sync-and-drop").text
        assert web.post(f"{page}/{route}").status_code == 302
        drain()
        dropped.append(cast.course.memberships.exclude(dropped_at=None).count())
    assert dropped == [0, 0, 1]


def test_sending_asks_first_and_a_release_then_tells_of_it(tied, cast, contest):
    forget_baselines()
    schemes.save(contest, schemes.taking_part((in_days(-2), 1)))
    contest.reveal()
    web, release = cast.teacher.web, f"{contest.page}/manage/grades/release"
    page = f"/courses/{cast.course.slug}/lms/grades/{contest.slug}?start"
    assert "take back a grade that has gone" in web.get(page).text
    assert not GradeColumn.objects.exists()
    assert "The grades also go to" not in web.get(release).text
    web.post(page)
    assert "The grades also go to" in web.get(release).text
