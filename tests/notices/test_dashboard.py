from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.accounts.models import User
from competition.courses.models import Membership
from competition.submissions.models import Submission
from competition.teams.models import Team, TeamMember


def list_students(cast, numbers, section="B & C"):
    users = User.objects.bulk_create(
        User(name=f"<b>{number}", email=f"s{number}@example.org", is_placeholder=True) for number in numbers
    )
    Membership.objects.bulk_create(
        Membership(course=cast.course, user=user, section=section, joined_at=None) for user in users
    )


def test_who_is_missing_by_section_and_competition(cast, contest):
    list_students(cast, [1])
    Membership.objects.filter(user=cast.student("gone").user).update(dropped_at=timezone.now())
    contest.submit(cast.ann)
    TeamMember.objects.create(competition=contest.competition, team=Team.objects.get(), user=cast.bob.user)
    Submission.objects.filter(pk=contest.submit(cast.cy)["id"]).update(invalidated_reason="Wrong file")
    cast.draft(title="Draft")
    path = f"/courses/{cast.course.slug}/dashboard"

    found = cast.assistant.get(path).json()
    assert found["sections"] == {"": 3, "B & C": 1}
    assert [student["email"] for student in found["not_joined"]] == ["s1@example.org"]
    assert [[student["name"] for student in each["not_submitted"]] for each in found["competitions"]] == [
        ["Cy", "<b>1"]
    ]

    def page(**query):
        return cast.assistant.web.get(path, query).text

    assert 'value="cy@example.org, s1@example.org"' in page()
    assert 'value="cy@example.org"' in page(competition=contest.slug, section="")
    assert 'value="s1@example.org"' in page(competition="", section="B & C")
    assert "<b>1" not in page(competition="\0", section="\0")
    for person, status in ((cast.ann, 403), (cast.colleague, 404)):
        assert person.get(path).status_code == person.web.get(path).status_code == status


def test_as_many_queries_for_a_thousand_students_as_for_thirty(cast, contest):
    def count(numbers):
        list_students(cast, numbers, section=f"Section {numbers[0]}")
        browser = cast.teacher.web
        with CaptureQueriesContext(connection) as queries:
            text = browser.get(f"/courses/{cast.course.slug}/dashboard").text
        assert f"s{numbers[-1]}@example.org" in text
        return len(queries)

    assert count(range(30)) == count(range(30, 1000))
