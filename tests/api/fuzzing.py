"""A course in full swing, and the real values that take a generated request to its handler."""

from competition.accounts.actions import issue_token
from competition.teams.models import Team
from tests.support import data
from tests.support.cast import as_file, drain, in_days

SCHEME = {
    "parts": [
        {"kind": "bands", "title": "Rank", "points": 5, "bands": [{"up_to": 1, "share": 1}]},
        {"kind": "report", "title": "Report", "points": 5},
    ]
}


def ok(response):
    assert response.status_code < 300, response.content
    return response.json()


def played(cast, title):
    """With scores, a baseline, a discussion, a report and an invitation. Gives the ids of each."""
    contest = cast.contest(title=title, data=data.wages(200, seed=len(title)), seed=1)
    path, teacher = contest.path, cast.teacher
    ok(teacher.patch(f"{path}/team-rules", team_mode="invited"))
    ok(teacher.put(f"{path}/grades/scheme", **SCHEME))
    own = contest.submit(cast.ann)["id"]
    contest.submit(cast.bob, data.noisy(contest.solution, 30))
    baseline = contest.submit(teacher, description="Staff's", on_board=True)["id"]
    ok(cast.ann.send(f"{path}/grade/report", file=as_file(b"Ridge", "report.txt")))
    question = ok(cast.ann.post(f"{path}/questions", title="Units?", text="Euros?"))["id"]
    return contest, {
        "slug": contest.slug,
        "file": data.to_csv(data.noisy(contest.solution, 5)),
        "solution": data.to_csv(contest.solution.assign(wage=contest.solution.wage + 1)),
        "submission_id": own,
        "submissions": [own],
        "submission": baseline,
        "team_id": Team.objects.get(submissions=own).pk,
        "question_id": question,
        "post_id": question,
        "announcement_id": ok(teacher.post(f"{path}/announcements", title="Hello", text="Welcome"))["id"],
        "invitation_id": ok(cast.bob.post(f"{path}/team/invitations", to=cast.ann.user.email))["id"],
    }


def scenes(cast):
    """Real values by the name of a parameter or field: for an open, a revealed and a draft competition."""
    cast.teacher.user.is_admin = True
    cast.teacher.user.save()
    issue_token(cast.ann.user, "spare")
    lab = cast.teacher.post(f"/courses/{cast.course.slug}/labs", title="Lab", generator="curve")
    common = {
        "course": cast.course.slug,
        "code": cast.course.join_code,
        "user_id": cast.ann.user.pk,
        "token_id": cast.ann.user.tokens.first().pk,
        "lab_id": ok(lab)["id"],
        "email": "new@example.org",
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
    over.reveal()
    ok(cast.teacher.send(f"{running.path}/corrections", metric="mae"))
    open_ids["correction_id"] = ok(cast.teacher.get(f"{running.path}/corrections"))["in_hand"]["id"]
    drain(jobs=False)
    draft = cast.draft(title="Draft", data=data.wages(200), seed=1)
    return [common | open_ids, common | revealed_ids, common | open_ids | {"slug": draft.slug}]


def real_path(operation, scene):
    """What differs by route."""
    kind = operation.path.rpartition("/{name}")[0].rpartition("/")[2]
    names = {"files": "train.csv", "starters": "starter.R", "baselines": "linear"}
    is_course = operation.path.startswith("/api/v1/courses/")
    return scene | {"slug": scene["course" if is_course else "slug"], "name": names.get(kind, "none")}
