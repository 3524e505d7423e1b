"""Parts of schemes, and the API calls that the tests of grading share."""

from tests.support.cast import as_file


def named(title):
    return {"title": title}


def line(baseline="OLS", **fields):
    return {
        "kind": "line",
        "title": "Score",
        "points": 100,
        "baseline": named(baseline),
        "floor": 0.2,
    } | fields


def tiers(shares, **fields):
    steps = [{"baseline": named(title), "share": share} for title, share in shares.items()]
    return {"kind": "tiers", "title": "Tiers", "points": 100, "tiers": steps} | fields


def bands(shares, **fields):
    steps = [{"up_to": limit, "share": share} for limit, share in shares.items()]
    return {"kind": "bands", "title": "Rank", "points": 100, "bands": steps} | fields


def taking_part(*dates, **fields):
    steps = [{"by": by, "submissions": number} for by, number in dates]
    return {"kind": "taking_part", "title": "Taking part", "points": 100, "dates": steps} | fields


def report(**fields):
    return {"kind": "report", "title": "Report", "points": 100} | fields


def succeeded(response):
    assert response.status_code < 300, response.content
    return response


def save(contest, *parts):
    return succeeded(contest.cast.teacher.put(f"{contest.path}/grades/scheme", parts=parts)).json()


def book(contest):
    return succeeded(contest.cast.teacher.get(f"{contest.path}/grades")).json()


def rows(contest):
    return {row["name"]: row for row in book(contest)["rows"]}


def points(contest):
    return {name: row["grade"]["points"] for name, row in rows(contest).items()}


def add_baseline(contest, title="OLS", public=10, private=10, **fields):
    fields = {"description": title, "on_board": True} | fields
    return contest.submit_off_by(contest.cast.teacher, public, private, **fields)


def attach(contest, person, content=b"%PDF", name="report.pdf", **fields):
    return person.send(f"{contest.path}/grade/report", file=as_file(content, name), **fields)


def mark(contest, name, share, **fields):
    team_id = rows(contest)[name]["team_id"]
    return contest.cast.assistant.put(f"{contest.path}/grades/reports/{team_id}/mark", share=share, **fields)


def release(contest):
    return contest.cast.teacher.post(f"{contest.path}/grades/release")


def own(contest, person):
    return succeeded(person.get(f"{contest.path}/grade")).json()
