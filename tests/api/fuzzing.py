"""A course in full swing, and the real values that take a generated request to its handler."""

import io
import zipfile

from competition.accounts.actions import issue_token
from competition.accounts.models import User
from competition.core.models import Job
from competition.identities.models import Identity
from competition.lms.models import CourseLink
from competition.teams.models import Team
from scoring.simulation import generate
from tests.support import data
from tests.support.cast import as_file, body_of, drain, in_days

SCHEME = {
    "parts": [
        {"kind": "bands", "title": "Rank", "points": 5, "bands": [{"up_to": 1, "share": 1}]},
        {"kind": "report", "title": "Report", "points": 5},
    ]
}
PLATFORM = {"name": "Moodle", "issuer": "https://127.0.0.1", "client_id": "a", "deployment_ids": "1"} | {
    f"{name}_url": f"https://127.0.0.1/{name}" for name in ("authentication", "token", "keys")
}
# By the end of a route's path: the optional fields without which it refuses everything.
NEEDED = {
    "/competitions": ("data", "target"),
    "/competition-files": ("data",),
    "/competitions/{slug}/data": ("data",),
    "/simulations": ("generator", "rows"),
    "/corrections": ("solution",),
    "/people": ("name",),
}


def ok(response):
    assert response.status_code < 300, response.content
    return response.content and response.json()


def played(cast, title):
    """With scores, a baseline, a discussion, a report and an invitation. Gives the ids of each."""
    contest = cast.contest(title=title, data=data.wages(200, seed=len(title)), seed=1)
    path, teacher = contest.path, cast.teacher
    ok(teacher.patch(f"{path}/team-rules", team_mode="invited"))
    ok(teacher.put(f"{path}/grades/scheme", **SCHEME))
    own = contest.submit(cast.ann, data.noisy(contest.solution, 90))["id"]
    second = contest.submit(cast.ann, data.noisy(contest.solution, 99, 1))["id"]
    contest.submit(cast.bob, data.noisy(contest.solution, 90))
    baseline = contest.submit(teacher, description="Staff's", on_board=True)["id"]
    ok(cast.ann.send(f"{path}/grade/report", file=as_file(b"Ridge", "report.txt")))
    question = ok(cast.ann.post(f"{path}/questions", title="Units?", text="Euros?"))["id"]
    return contest, {
        "slug": contest.slug,
        "work": handed_in(cast, path),
        "file": data.to_csv(data.noisy(contest.solution, 5)),
        "solution": data.to_csv(contest.solution.assign(wage=contest.solution.wage + 1)),
        "submission_id": own,
        "submissions": [own],
        "submission": baseline,
        "first": own,
        "second": second,
        "team_id": Team.objects.get(submissions=own).pk,
        "question_id": question,
        "post_id": question,
        "announcement_id": ok(teacher.post(f"{path}/announcements", title="Hello", text="Welcome"))["id"],
        "invitation_id": ok(cast.bob.post(f"{path}/team/invitations", to=cast.ann.user.email))["id"],
    }


def handed_in(cast, path):
    """The ids of the first hand-in at this path, and of Ann's marked work in it."""
    hand_in = ok(cast.teacher.get(f"{path}/hand-ins"))["items"][0]["id"]
    sent = ok(cast.ann.send(f"{path}/hand-ins/{hand_in}/file", file=as_file(b"Lasso", "report.txt")))
    works = ok(cast.teacher.get(f"{path}/hand-ins/{hand_in}/marks"))["items"]
    code = next(work["code"] for work in works if cast.ann.user.pk in work["user_ids"])
    ok(cast.teacher.put(f"{path}/hand-ins/{hand_in}/marks/{code}", share=0.5))
    return {"hand_in_id": hand_in, "version_id": sent["id"], "code": code}


def league_of_one_round(cast):
    first = cast.contest(title="Round", data=data.wages(200, seed=7), seed=1)
    first.submit(cast.ann, data.noisy(first.solution, 90))
    first.reveal()
    slug = ok(cast.teacher.post("/leagues", rounds=[first.slug], rank_by="rank"))["slug"]
    ok(cast.teacher.post(f"/leagues/{slug}/hand-ins", title="Report", deadline=in_days(5)))
    ok(cast.teacher.put(f"/leagues/{slug}/grades/scheme", parts=SCHEME["parts"][:1]))
    return {"slug": slug, "number": 1} | handed_in(cast, f"/leagues/{slug}")


def tied(cast):
    """No job runs here, so nothing calls these addresses."""
    return CourseLink.objects.create(
        platform_id=ok(cast.teacher.post("/lms/platforms", **PLATFORM))["id"],
        course=cast.course,
        members_url="https://127.0.0.1/members",
        line_items_url="https://127.0.0.1/items",
        grade_scopes=[
            f"https://purl.imsglobal.org/spec/lti-ags/scope/{name}" for name in ("lineitem", "score")
        ],
    )


def finding_in(contest):
    """Ann and Bob sent the same file."""
    Job.objects.all().delete()  # fitting the baselines would take seconds
    ok(contest.cast.teacher.post(f"{contest.path}/integrity"))
    drain()
    return ok(contest.cast.teacher.get(f"{contest.path}/integrity"))["result"]["findings"][0]["key"]


def lab_sample(cast, lab_id):
    archive = body_of(cast.ann.get(f"/courses/{cast.course.slug}/labs/{lab_id}/lab.zip"))
    return zipfile.ZipFile(io.BytesIO(archive)).read("sample_submission.csv")


def scenes(cast):
    """Real values by the name of a parameter or field: for an open, a revealed and a draft competition."""
    cast.teacher.user.is_admin = True
    cast.teacher.user.save()
    issue_token(cast.ann.user, "spare")
    lab = cast.teacher.post(f"/courses/{cast.course.slug}/labs", title="Lab", generator="curve")
    roster = as_file(b"name,email\nDi,di@example.org\n", "class.csv")
    ok(cast.teacher.send(f"/courses/{cast.course.slug}/roster", file=roster, preview=False))
    place = User.objects.get(email="di@example.org").pk
    identity = Identity.objects.create(user=cast.ann.user, provider="oidc", subject="ann", label="Campus")
    common = {
        "identity_id": identity.pk,
        "league": league_of_one_round(cast),
        "share": 0.5,
        "platform_id": tied(cast).platform_id,
        "course": cast.course.slug,
        "code": cast.course.join_code,
        "user_id": cast.ann.user.pk,
        "token_id": cast.ann.user.tokens.first().pk,
        "lab_id": ok(lab)["id"],
        "email": "new@example.org",
        "size": 2,
        "attempt": lab_sample(cast, ok(lab)["id"]),
        "simulated": generate("curve", rows=200, noise=1, seed=2).csv,
        "rows": 200,
        "place": place,
        "teams": [{"students": ["ann@example.org", "cy@example.org"]}],
        "to": cast.cy.user.email,
        "timezone": "UTC",
        "metric": "mse",
        "generator": "curve",
        "target": "wage",
        "data": data.to_csv(data.wages(200, seed=99)),
        "deadline": in_days(9),
        "definition": b'title = "Filed"\nmetric = "mse"\ndeadline = 2099-01-01T12:00:00\n'
        b'data = "wages.csv"\ntarget = "wage"',
    } | dict.fromkeys(("name", "title", "text", "reason"), "Some words")
    (running, open_ids), (over, revealed_ids) = played(cast, "Open"), played(cast, "Revealed")
    ok(
        cast.teacher.post(
            f"{running.path}/teams", teams=[{"students": ["ann@example.org", "cy@example.org"]}]
        )
    )
    open_ids["key"] = revealed_ids["key"] = finding_in(running)
    over.reveal()
    ok(cast.teacher.put(f"{over.path}/grades/scheme", parts=[SCHEME["parts"][0] | {"lift_near_ties": False}]))
    ok(cast.teacher.post(f"{over.path}/grades/release"))
    ok(cast.teacher.send(f"{running.path}/corrections", metric="mae"))
    open_ids["correction_id"] = ok(cast.teacher.get(f"{running.path}/corrections"))["in_hand"]["id"]
    drain(jobs=False)
    simulated = {"course": cast.course.slug, "generator": "curve", "rows": 200, "seed": 1}
    draft = ok(cast.teacher.send("/simulations", title="Draft", deadline=in_days(7), **simulated))
    return [common | open_ids, common | revealed_ids, common | open_ids | {"slug": draft["slug"]}]


def real_values(operation, scene):
    """For its path and for its fields."""
    path = operation.path
    names = {"files": "train.csv", "starters": "starter.R", "baselines": "linear"}
    in_path = scene | {
        "slug": scene["course" if path.startswith("/api/v1/courses/") else "slug"],
        "name": names.get(path.split("/")[-2]),
    }
    if "/hand-ins/" in path:
        in_path |= scene["work"]
    if path.startswith("/api/v1/leagues/"):
        in_path |= scene["league"]
    if path.endswith(("/personal-link", "/mail-link")):
        in_path["user_id"] = scene["place"]
    if operation.label == "PATCH /api/v1/submissions/{submission_id}":
        in_path["submission_id"] = scene["submission"]
    if path.endswith(("/roster", "/from-file")):
        return in_path, scene | {"file": b"name,email,team\nAnn,ann@example.org,A\nCy,cy@example.org,A\n"}
    if path.endswith("/competitions/{slug}/data"):
        return in_path, scene | {"data": scene["simulated"]}
    if path.endswith("/attempts"):
        return in_path, {"file": scene["attempt"], "method": "Spline"}
    if "/lms/platforms" in path:
        return in_path, PLATFORM | {"client_id": "b"}
    return in_path, scene | (SCHEME if path.endswith(("/scheme", "/preview")) else {})


def needed_fields(operation):
    return next((names for end, names in NEEDED.items() if operation.path.endswith(end)), ())
