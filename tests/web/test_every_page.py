"""Every page, file and API answer that a GET can reach, found from the site's own list of routes."""

import csv
import io
import re
import zipfile

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from competition.accounts.actions import rename_user
from competition.accounts.models import User
from competition.courses.models import JoinRequest, LogEntry
from competition.handins.models import Version
from competition.integrity.actions import start_check
from competition.notices.announcements import announce
from competition.notices.models import Post
from competition.notices.questions import ask
from competition.submissions.models import Submission
from competition.teams.actions import mark_teams_changed
from tests.courses.office import Office
from tests.grading import schemes
from tests.grading.crowd import created, enlarge, every_kind_of_part
from tests.support import data
from tests.support.cast import as_file, body_of, drain
from tests.support.teams import allow_teams, invite, team_of

HOSTILE = '=1+1"><script>x</script>'
VARIANTS = {
    "leaderboard": ["?board=private"],
    "leaderboard.csv": ["?board=private"],
    "grades": ["?results"],
    "scheme": ["?results"],
    "integrity": ["?private"],
}


def routes(patterns=None, prefix="/"):
    for one in patterns or get_resolver().url_patterns:
        if hasattr(one, "url_patterns"):
            yield from routes(one.url_patterns, prefix + str(one.pattern))
        else:
            yield prefix + str(one.pattern)


def addresses(contest, person):
    """Of the routes about the course or the competition, with this student's things for their numbers."""
    competition = contest.competition
    known = {
        "user_id": person.user.pk,
        "team_id": team_of(contest, person)["id"],
        "submission_id": Submission.objects.filter(author=person.user).first().pk,
        "hand_in_id": competition.hand_ins.values_list("pk", flat=True).first(),
        "version_id": Version.objects.values_list("pk", flat=True).first(),
        "question_id": competition.posts.first().pk,
        "announcement_id": competition.announcements.first().pk,
        "layout": "full",
    }
    for route in sorted(set(routes())):
        known["slug"] = contest.cast.course.slug if "/courses/" in route else contest.slug
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        if names and known.keys() >= set(names):
            address = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(known[found[1]]), route)
            yield from (address + query for query in ["", *VARIANTS.get(address.rpartition("/")[2], [])])


def fetch(person, address):
    response = (person.api if address.startswith("/api/") else person.web).get(address)
    assert response.status_code < 500, address
    return response, body_of(response)


def fill_with(contest, text):
    """Ann and Bob send the same file, and `text` goes wherever anyone can type."""
    cast, office = contest.cast, Office(contest.cast)
    allow_teams(contest)
    office.enrol(data.to_csv(pd.DataFrame([dict.fromkeys(["Name", "Student ID", "Section"], text)])))
    cast.ann.post("/places/take", link=office.link(text))
    for person in (cast.ann, cast.bob):
        rename_user(person.user, text)
    rename_user(cast.teacher.user, f"{text} PhD")  # no team may have the name of a member of staff
    schemes.add_baseline(contest)
    schemes.save(contest, *every_kind_of_part()[:-1], schemes.report(title=text))
    for person in (cast.ann, cast.bob):
        file = as_file(data.noisy(contest.solution, 50), "=1+1<b>.csv")
        schemes.succeeded(person.send(f"{contest.path}/submissions", file=file, description=text))
    schemes.succeeded(cast.ann.patch(f"{contest.path}/team", name=text))
    invite(contest, cast.ann, cast.bob)
    ask(contest.access(cast.ann), text, text)
    announce(contest.access(cast.teacher), text, text)
    drain(jobs=False)
    schemes.succeeded(schemes.attach(contest, cast.ann, name="=1+1<b>.pdf"))
    mark = f"{contest.path}/grades/reports/{team_of(contest, cast.ann)['id']}/mark"
    schemes.succeeded(cast.teacher.put(mark, share=1, comment=text))
    override = f"{contest.path}/grades/overrides/{cast.ann.user.pk}"
    schemes.succeeded(cast.teacher.put(override, points=1, reason=text))


def tables_in(response, body):
    filename = response.get("Content-Disposition", "")
    if filename.endswith('.zip"'):
        archive = zipfile.ZipFile(io.BytesIO(body))
        return [archive.read(name) for name in archive.namelist() if re.fullmatch(r"[^/]+\.csv", name)]
    return [body] if filename.endswith('.csv"') else []


def test_what_people_type_stays_text(cast, contest):
    fill_with(contest, HOSTILE)
    contest.change(title=HOSTILE, description=HOSTILE)
    start_check(contest.access(cast.teacher))
    contest.reveal()
    drain()
    schemes.succeeded(schemes.release(contest))
    found = list(addresses(contest, cast.ann))
    found += [f"{contest.page}/manage/grades/{layout}.csv" for layout in ("canvas", "moodle")]
    pages = tables = 0
    for person in (cast.teacher, cast.ann):
        for address in (address for address in found if not address.startswith("/api/")):
            response, body = fetch(person, address)
            if response.get("Content-Type", "").startswith("text/html"):
                assert b"<script>x" not in body, address
                assert b"1<b>" not in body, address
                pages += b"&lt;script&gt;x" in body and response.status_code == 200
            for table in tables_in(response, body):
                cells = [cell for row in csv.reader(io.StringIO(table.decode())) for cell in row]
                assert not any(cell.startswith("=") for cell in cells), address
                tables += f"'{HOSTILE}" in cells
    assert pages > 50
    assert tables >= 7


def grow(contest, size):
    """Students with submissions, reports, questions and lines in the log, and as many who wait to join."""
    course, competition = contest.cast.course, contest.competition
    enlarge(contest, size)
    real = Submission.objects.filter(author=contest.cast.ann.user).values(
        "original", "predictions", "read_as"
    )
    Submission.objects.filter(original="").update(**real[0])
    Version.objects.filter(file="").update(file=real[0]["original"])
    silent = list(course.memberships.students().exclude(user__in=competition.posts.values("author")))
    created(Post(competition=competition, author_id=one.user_id, title="Why?", text="So") for one in silent)
    created(LogEntry(course=course, competition_slug=contest.slug, actor_id=one.user_id) for one in silent)
    waiting = created(User(email=f"w{one.pk}@example.org") for one in silent)
    created(JoinRequest(course=course, user=user) for user in waiting)
    mark_teams_changed(competition, competition.teams.values_list("pk", flat=True))


@pytest.mark.thorough
def test_every_staff_page_makes_as_many_queries_for_1000_students_as_for_30(cast, contest):
    fill_with(contest, "Text")
    found, counts = list(addresses(contest, cast.ann)), {30: {}, 1000: {}}
    for size, of_size in counts.items():
        grow(contest, size)
        for address in found:
            with CaptureQueriesContext(connection) as queries:
                response, _ = fetch(cast.teacher, address)
            if response.status_code == 200:
                of_size[address] = len(queries)
    assert len(counts[1000]) > 100
    assert counts[1000] == counts[30]
