import re
from html.parser import HTMLParser

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.grading.queries import scheme_of
from tests.grading import schemes as s
from tests.grading.crowd import enlarge, every_kind_of_part
from tests.support.cast import drain, in_days


class Typed(HTMLParser):
    """What a browser would send of the scheme's form."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select = {"part": []}, None
        self.feed(page.text[page.text.index('<form id="scheme"') :])

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "select":
            self.select = found["name"]
        elif tag == "option" and ("selected" in found or self.select not in self.values):
            self.values[self.select] = found["value"]
        elif tag == "input" and found["name"] == "part":
            self.values["part"].append(found["value"])
        elif tag == "input" and (found["type"] != "checkbox" or "checked" in found):
            self.values[found["name"]] = found.get("value", "on" if found["type"] == "checkbox" else "")


def editor(contest, page=None, **pressed):
    web, url = contest.cast.teacher.web, f"{contest.page}/manage/grades/scheme"
    return web.post(url, Typed(page).values | pressed) if page else web.get(url)


def test_each_grading_route_admits_only_its_roles(cast, contest):
    s.save(contest, s.report())
    contest.submit(cast.ann)
    s.attach(contest, cast.ann)
    s.mark(contest, "Ann", 1)
    contest.reveal()
    team, user = s.rows(contest)["Ann"]["team_id"], cast.ann.user.pk
    api, web = contest.path, f"{contest.page}/manage/grades"
    for_staff = [
        *(
            lambda p, path=path: p.get(f"{api}/grades{path}")
            for path in (
                "",
                "/scheme",
                "/baselines",
                ".csv",
                "/finals.zip",
                "/reports",
                f"/reports/{team}/file",
            )
        ),
        *(
            lambda p, path=path: p.web.get(web + path)
            for path in (
                "",
                "/canvas.csv",
                "/finals.zip",
                f"/students/{user}",
            )
        ),
        lambda p: p.post(f"{api}/grades/preview", parts=[s.line()]),
        lambda p: p.delete(f"{api}/grades/reports/{team}/mark"),
        lambda p: p.put(f"{api}/grades/reports/{team}/mark", share=1),
    ]
    for_instructors = [
        lambda p: p.put(f"{api}/grades/scheme", parts=[s.report()]),
        lambda p: p.web.get(f"{web}/scheme"),
        lambda p: p.put(f"{api}/grades/overrides/{user}", points=1, reason="x"),
        lambda p: p.web.post(f"{web}/students/{user}", {"points": 1, "reason": "x"}),
        lambda p: p.delete(f"{api}/grades/overrides/{user}"),
        lambda p: p.web.post(f"{web}/students/{user}/remove-override"),
        lambda p: p.post(f"{api}/grades/release"),
        lambda p: p.delete(f"{api}/grades/release"),
        *(
            lambda p, method=method, path=path: getattr(p.web, method)(f"{web}/{path}")
            for path in ("release", "withdraw")
            for method in ("get", "post")
        ),
    ]
    people = (cast.outsider, cast.colleague, cast.ann, cast.assistant, cast.teacher)
    for calls, assistant in [(for_staff, "ok"), (for_instructors, 403)]:
        for number, call in enumerate(calls):
            statuses = [call(person).status_code for person in people]
            seen = ["ok" if status < 400 else status for status in statuses]
            assert seen == [404, 404, 403, assistant, "ok"], number


def test_another_competition_s_ids_are_unknown(cast, contest):
    other = cast.contest(title="Other")
    baseline = s.add_baseline(other)
    other.submit(cast.ann)
    s.save(contest, s.report())
    for team in (s.rows(other)["Ann"]["team_id"], 10**30):
        assert cast.teacher.put(f"{contest.path}/grades/reports/{team}/mark", share=1).status_code == 404
    assert cast.teacher.delete(f"{contest.path}/grades/overrides/{10**30}").status_code == 404
    part = s.line() | {"baseline": {"submission": baseline["id"]}}
    assert cast.teacher.put(f"{contest.path}/grades/scheme", parts=[part]).status_code == 422


def test_a_malformed_scheme_is_refused(cast, contest):
    for parts in [
        [s.line(points=0)],
        [s.line(points=float("inf"))],
        [s.line(title="\0")],
        [s.line(title="\ud800")],
        [s.line("")],
        [s.line(floor=0.9)],
        [s.line(kind="curve")],
        [s.line(until=in_days(1))],
        [s.line(), s.line()],
        [s.report(), s.report(title="Notebook", hand_in="Report")],
        [s.tiers({})],
        [s.tiers({"OLS": 1.5})],
        [s.bands({5: 1, 3: 0.8})],
        [s.bands({1: 0.6, 3: 0.8})],
        [s.bands({1.5: 1})],
        [s.bands({150: 1}, in_percent=True)],
        [s.taking_part(("2027-01-01T10:00", 1))],
        [s.taking_part(("0001-01-01T00:00+10:00", 1))],
        [s.taking_part((in_days(2), 1), (in_days(1), 1))],
        [s.line(title=str(number)) for number in range(13)],
    ]:
        assert cast.teacher.put(f"{contest.path}/grades/scheme", parts=parts).status_code == 422, parts


def test_the_editor_works_without_scripts(cast, contest):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 9, 9)
    page = editor(contest)
    for kind in ("tiers", "line", "bands", "solo_line", "solo_tiers", "taking_part", "report", "tiers"):
        page = editor(contest, page, add="", kind=kind)
    page = editor(contest, page, remove="p0")
    assert "Ann" not in page.text
    page = editor(contest, page, results="on", **{"p1-points": "12.5"})
    assert 'Ann</td><td class="number">112.50</td><td class="number">12.50<' in page.text
    assert not scheme_of(contest.competition).parts
    refused = editor(contest, page, save="", **{"p2-share_1": "100.1", "p1-floor": "90", "p7-share_1": "5"})
    assert refused.status_code == 422
    for words in ("The floor is above", "less than or equal to 100", "baseline or a score", 'value="12.5"'):
        assert words in refused.text
    assert editor(contest, page, save="").status_code == 302
    assert s.points(contest)["Ann"] == 112.5


def test_saving_an_untouched_form_changes_nothing(cast, contest):
    baseline = {"submission": s.add_baseline(contest, "OLS: <b>")["id"]}
    parts = [
        s.tiers({"Gone": 0.07, "Random forest": 0.29}),
        s.line() | {"baseline": baseline, "floor": 0.333},
    ]
    saved = s.save(contest, *parts, s.taking_part((in_days(1), 2), own_only=True), s.bands({3: 1}))
    assert editor(contest, editor(contest), save="").status_code == 302
    assert cast.teacher.get(f"{contest.path}/grades/scheme").json() == saved


@pytest.mark.parametrize("value", ["\0", "nan", "1e999", "9" * 30, "0001-01-01T00:00", "2027-03-28T02:30"])
def test_nonsense_in_the_editor_is_refused(contest, value):
    s.save(contest, *every_kind_of_part())
    page = editor(contest)
    typed = {name: value for name in Typed(page).values if re.match(r"p\d+-(?!title)", name)}
    assert editor(contest, page, save="", **typed).status_code == 422
    assert editor(contest, page, part=value).status_code == 422


def test_staff_must_ask_for_private_results_before_the_reveal(cast, contest):
    s.add_baseline(contest)
    contest.submit_off_by(cast.ann, 9, 7)
    s.save(contest, s.line())
    for path in ("", f"/students/{cast.ann.user.pk}"):
        url = f"{contest.page}/manage/grades{path}"
        assert "scored 49" not in cast.teacher.web.get(url).text
        assert "scored 49" in cast.teacher.web.get(f"{url}?results").text
    assert "How it is graded" in cast.teacher.web.get(f"{contest.page}/grade?preview").text


def test_a_draft_can_be_given_a_scheme_and_deleted(cast):
    draft = cast.draft()
    page = editor(draft, editor(draft), add="", kind="line", results="on")
    assert editor(draft, page, save="").status_code == 302
    assert cast.teacher.web.get(f"{draft.page}/manage/grades?results").status_code == 200
    s.succeeded(cast.teacher.delete(draft.path))


@pytest.mark.thorough
def test_as_many_queries_for_1000_students_as_for_30(cast, contest):
    s.add_baseline(contest)
    s.save(contest, *every_kind_of_part())
    contest.change(late_days=1)
    pages = ["?results", "/scheme?results", "/full.csv", f"/students/{cast.ann.user.pk}"]
    web, counts = cast.teacher.web, []
    for size in (30, 1000):
        enlarge(contest, size)
        with CaptureQueriesContext(connection) as queries:
            assert {web.get(f"{contest.page}/manage/grades{page}").status_code for page in pages} == {200}
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_baseline_that_is_fitted_while_the_editor_is_open_stays_chosen(contest):
    page = editor(contest, editor(contest), kind="line", add="")
    assert "constant" in Typed(page).values.values()
    drain()
    fitted = contest.competition.submissions.get(description="Constant")
    assert "constant" in Typed(editor(contest, page, kind="report", add="")).values.values()
    assert editor(contest, page, save="").status_code == 302
    assert scheme_of(contest.competition).parts[0].baseline.submission == fitted.pk


def test_a_baseline_that_is_uploaded_while_the_editor_is_open_stays_chosen(contest):
    s.save(contest, s.line("Mine"))
    page, uploaded = editor(contest), s.add_baseline(contest, "Mine")
    assert editor(contest, page, save="", **{"p0-points": "5"}).status_code == 302
    assert scheme_of(contest.competition).parts[0].baseline.submission == uploaded["id"]
