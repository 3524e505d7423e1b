"""A course in which every feature has been used, built the same way each time: same ids, clock and chance."""

import random
import secrets
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import time_machine
from cachetools import Cache
from django.core import mail
from django.db import transaction
from django.test import TransactionTestCase, override_settings
from django.utils import timezone

from competition.accounts.links import password_path
from competition.accounts.models import User
from competition.core.storage import store
from competition.courses.models import Membership
from competition.identities.models import Identity
from competition.leagues.models import League
from competition.lms.models import CourseLink, Platform
from competition.notices.preferences import calendar_path, opt_out_path
from competition.notices.tasks import remind_idle_students
from competition.simulations import labs
from scoring.language import _ as translated
from tests.grading import schemes
from tests.grading.schemes import succeeded
from tests.support import data, teams
from tests.support.cast import Cast, Contest, Person, as_file, drain, in_days
from tests.support.handouts import picture
from tests.support.outcomes import later_files, supply
from tests.support.outside import give_site_its_keys

START = datetime(2030, 3, 4, 9, tzinfo=UTC)
# Put in every text that a user can write.
MARKUP = "<img src=x onerror=run()>"
MARKDOWN = f"**Bold** {MARKUP} <script>run()</script> [link](javascript:run()) ![](data:text/html,run)"

chance = random.Random()


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def fresh_world(task):
    """`secrets.randbits` stays random, as caches rely on it to tell one state from another."""
    _empty_caches()
    TransactionTestCase._reset_sequences("default")
    chance.seed(0)
    mail.outbox.clear()
    with (
        undone(),
        time_machine.travel(START, tick=False) as clock,
        patch.multiple(secrets, token_bytes=_some_bytes, choice=chance.choice, randbelow=chance.randrange),
        patch.object(labs, "secret_seed", lambda: 1),
        patch("competition.teams.actions.secrets", secrets),  # and not the stream that runs through the test
        override_settings(EMAIL_HOST="127.0.0.1"),  # pytest-django keeps mail in memory
    ):
        yield World(task, clock)


def _some_bytes(count=None):
    return chance.randbytes(count or 32)


def _empty_caches():
    """Or the second world might be answered with what was worked out for the first."""
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("competition.") else ():
            if isinstance(value, Cache):
                value.clear()
            elif type(value).__module__.startswith("cachetools.") or (
                "cache_clear" in vars(type(value)) and value.cache_info().maxsize
            ):  # a function that it decorates
                value.cache_clear()


class World:
    """Ann and Bob are a team, Cy copied Ann, Dee was dropped, and Eve has sent nothing."""

    def __init__(self, task, clock):
        self.task, self.clock, self.cast = task, clock, Cast()
        cast = self.cast
        self.dee, self.eve = cast.student("dee"), cast.student("eve")
        self.admin = Person("admin", is_admin=True)
        self.course_path = f"/courses/{cast.course.slug}"
        self.things = {"course": cast.course.slug, "code": cast.course.join_code}
        self._publish()
        self._compete()
        self._correct()
        self._grade()
        self._talk()
        self._hand_out()
        self._look_as_staff()
        self._add_other_competitions()
        self._add_hand_ins()
        self._add_the_rest()
        self.people = {
            "student": cast.ann,
            "classmate": cast.cy,
            "dropped": self.dee,
            "assistant": cast.assistant,
            "instructor": cast.teacher,
            "colleague": cast.colleague,
            "administrator": self.admin,
            "stranger": None,
        }
        self.credentials = {role: _credentials(person) for role, person in self.people.items()}

    def _publish(self):
        teacher = self.cast.teacher
        fields = {"title": f"Open {MARKUP}", "description": MARKDOWN, "rules": MARKDOWN, "open_board": True}
        contest = self.contest = self.cast.draft(**self.task.fields, **fields, deadline=in_days(0.5))
        kept, *others = [row["name"] for row in teacher.get(f"{contest.path}/baselines").json()["items"]][1:]
        for name in others:
            succeeded(teacher.delete(f"{contest.path}/baselines/{name}"))
        succeeded(teacher.post(f"{contest.path}/publish"))
        drain()
        teams.allow_teams(contest)
        self.things |= {"slug": contest.slug, "fitted": kept}

    def _compete(self):
        cast, contest, guess = self.cast, self.contest, self.task.guess
        test = contest.file("test.csv")
        files = [guess(test, seed) for seed in range(5)]
        uploads = [
            (cast.ann, files[0]),
            (cast.ann, self.task.leaked(files[1], test)),
            (cast.bob, files[2]),
            (cast.cy, files[0]),
            (self.dee, files[3]),
        ]
        ids = []
        for number, (person, file) in enumerate(uploads):
            self.clock.shift(timedelta(minutes=7))
            details = {"description": MARKUP, "parameters": 3 + number}
            ids.append(contest.submit(person, file, **details)["id"])
        benchmark = contest.submit(cast.teacher, files[4], description="Benchmark", on_board=True)
        succeeded(teams.join(contest, cast.ann, cast.bob))
        succeeded(cast.ann.patch(f"{contest.path}/team", name=MARKUP))
        succeeded(cast.ann.put(f"{contest.path}/finals", submissions=ids[:1]))
        succeeded(cast.teacher.post(f"{self.course_path}/people/{self.dee.user.pk}/drop"))
        broken = files[0].astype({files[0].columns[1]: float}).assign(**{files[0].columns[1]: 1e300})
        self.files = {"predictions": data.to_csv(files[4]), "broken": data.to_csv(broken)}
        self.things |= {"submission_id": ids[1], "first": ids[0], "second": ids[1]}
        self.things |= {"benchmark": benchmark["id"], "team_id": teams.team_of(contest, cast.ann)["id"]}
        self.things["invitation_id"] = teams.invite(contest, cast.cy, cast.ann)

    def _correct(self):
        """One correction is in force, and another is in hand."""
        teacher, path = self.cast.teacher, f"{self.contest.path}/corrections"
        solution = as_file(self.task.corrected(self.contest.solution), "solution.csv")
        succeeded(teacher.send(path, solution=solution, note=MARKDOWN, switch=True))
        drain()
        in_hand = succeeded(teacher.send(path, metric=self.task.other_metric)).json()["in_hand"]
        self.things["correction_id"] = in_hand["id"]

    def _grade(self):
        cast, contest = self.cast, self.contest
        schemes.save(
            contest, schemes.line("Benchmark"), schemes.bands({1: 1}, lift_near_ties=True), schemes.report()
        )
        succeeded(schemes.attach(contest, cast.ann, MARKDOWN.encode(), "report.html"))
        succeeded(schemes.mark(contest, "Ann", 0.5, comment=MARKUP))
        override = f"{contest.path}/grades/overrides/{cast.ann.user.pk}"
        succeeded(cast.teacher.put(override, points=1, reason=MARKUP))

    def _talk(self):
        cast, path, words = self.cast, self.contest.path, {"title": MARKUP, "text": MARKDOWN}
        announcement = succeeded(cast.teacher.post(f"{path}/announcements", **words, mail=True)).json()["id"]
        question = succeeded(cast.ann.post(f"{path}/questions", **words)).json()["id"]
        succeeded(cast.assistant.post(f"{path}/questions/{question}/replies", text=MARKDOWN))
        remind_idle_students()
        self.things |= {"announcement_id": announcement, "question_id": question, "post_id": question}

    def _hand_out(self):
        teacher, path = self.cast.teacher, self.contest.path
        self.files |= {"picture": picture(), "side": b"region,rate\nnorth,1.5\nsouth,2.5\n"}
        succeeded(
            teacher.send(f"{path}/files", file=as_file(self.files["side"], "side.csv"), description=MARKUP)
        )
        self.contest.competition.extra_files.create(
            name="held.csv", key=store(b"held"), size=4, changed_at=timezone.now(), came_with="solution"
        )
        succeeded(teacher.get(f"{path}/files"))
        column = teacher.get(f"{path}/dictionary").json()["columns"][0]["name"]
        succeeded(teacher.patch(f"{path}/dictionary", columns=[{"name": column, "description": MARKUP}]))
        self.files["dictionary"] = f"column,description\n{column},A row\n".encode()
        _, shown = (
            succeeded(teacher.send(f"{path}/pictures", file=as_file(picture(), name), alt=MARKUP)).json()
            for name in ("unused.png", "shown.png")
        )
        succeeded(teacher.post(f"{path}/announcements", title="A picture", text=shown["markdown"]))
        self.things["no_columns"] = []

    def _look_as_staff(self):
        """Whatever is worked out from private rows is now stored and cached."""
        teacher, page, things = self.cast.teacher, self.contest.page, self.things
        succeeded(teacher.post(f"{self.contest.path}/integrity"))
        for _ in range(2):
            for path in (
                "leaderboard?",
                "debrief?",
                f"submissions/{things['submission_id']}?",
                f"submissions/compare?first={things['first']}&second={things['second']}&",
                "manage/grades?results&",
            ):
                succeeded(teacher.web.get(f"{page}/{path}board=private"))
            drain()
        findings = teacher.get(f"{self.contest.path}/integrity").json()["result"]["findings"]
        things["key"] = findings[0]["key"]

    def _add_other_competitions(self):
        cast, teacher = self.cast, self.cast.teacher
        fields = {"course": cast.course.slug, "deadline": in_days(7), "generator": "curve", "seed": 1}
        draft, past = (
            Contest(
                cast, succeeded(teacher.send("/simulations", title=title, rows=500, **fields)).json()["slug"]
            )
            for title in ("Draft", "Revealed")
        )
        for row in teacher.get(f"{past.path}/baselines").json()["items"]:
            teacher.delete(f"{past.path}/baselines/{row['name']}")
        succeeded(teacher.post(f"{past.path}/publish"))
        past.submit(cast.ann)
        schemes.save(past, schemes.bands({1: 1}, lift_near_ties=True))
        past.reveal()
        succeeded(schemes.release(past))
        drain()
        self.things |= {"draft": draft.slug, "drafts": [draft.slug], "revealed": past.slug}
        self._add_later()
        self._add_league(past)

    def _add_later(self):
        """Its outcomes come later. In the other world there are fewer so far, and too alike to score."""
        train, test, truth = later_files(data.claims(120), "claim", 20)
        later = self.cast.contest(title="Later", train=train, test=test, metric="auc", outcomes="later")
        succeeded(self.cast.teacher.delete(f"{later.path}/baselines/linear"))
        forecast = later.submit(self.cast.ann, truth.assign(claim=test.age))
        drain()
        succeeded(supply(later, truth[:3].assign(claim=0) if self.task.is_other else truth[:15]))
        self.files["outcomes"] = data.to_csv(truth[15:])
        self.things |= {"later": later.slug, "forecast": forecast["id"]}

    def _add_league(self, past):
        """The revealed competition is its first round, and the open one its second."""
        made = succeeded(self.cast.teacher.post("/leagues", rounds=[past.slug], title=MARKUP)).json()
        league = League.objects.get(slug=made["slug"])
        league.rounds.create(competition=self.contest.competition, number=2)
        parts = [schemes.bands({1: 1}), schemes.line(translated("Constant"))]
        succeeded(self.cast.teacher.put(f"/leagues/{league.slug}/grades/scheme", parts=parts))
        drain()
        self.things |= {"league": league.slug, "number": 2}

    def _add_hand_ins(self):
        """Besides the report: code that is missing, and the league's essay, which Ann has handed in."""
        teacher, path = self.cast.teacher, f"{self.contest.path}/hand-ins"
        (report,) = self.cast.ann.get(path).json()["items"]
        code = succeeded(teacher.post(path, title=MARKUP, instructions=MARKDOWN, for_picks=True)).json()
        path, fields = (
            f"/leagues/{self.things['league']}/hand-ins",
            {"deadline": in_days(9), "by_person": True},
        )
        essay, unused = (
            succeeded(teacher.post(path, title=t, **fields)).json()["id"] for t in (MARKUP, "Spare")
        )
        sent = succeeded(
            self.cast.ann.send(f"{path}/{essay}/file", file=as_file(MARKDOWN.encode(), "a.html"))
        )
        self.things |= {
            "hand_in_id": report["id"],
            "version_id": report["own"]["versions"][0]["id"],
            "unused_code": code["id"],
            "essay": essay,
            "essay_version": sent.json()["id"],
            "unused_essay": unused,
            "work": self._anns_code(f"{self.contest.path}/hand-ins/{report['id']}"),
            "essay_work": self._anns_code(f"{path}/{essay}"),
        }
        # A league that holds work can't be deleted.
        empty = League.objects.create(course=self.cast.course, slug="empty", title="Empty")
        empty.rounds.create(competition=Contest(self.cast, self.things["later"]).competition, number=1)
        self.things["empty_league"] = empty.slug

    def _anns_code(self, hand_in):
        works = self.cast.teacher.get(f"{hand_in}/marks").json()["items"]
        return next(work["code"] for work in works if self.cast.ann.user.pk in work["user_ids"])

    def _add_the_rest(self):
        cast, teacher, ann = self.cast, self.cast.teacher, self.cast.ann
        people = f"{self.course_path}/people"
        place = succeeded(teacher.post(people, name=MARKUP, email="new@example.org")).json()["user_id"]
        link = succeeded(teacher.post(f"{people}/{place}/personal-link")).json()["link"]
        lab = succeeded(teacher.post(f"{self.course_path}/labs", title=MARKUP, rows=50)).json()["id"]
        chosen = teacher.web.post(f"{self.course_path}/new", {"data": as_file(data.wages(100), "wages.csv")})
        give_site_its_keys()
        platform = Platform.objects.create(name=MARKUP, issuer="https://127.0.0.1", client_id="podium")
        CourseLink.objects.create(platform=platform, course=cast.course, title=MARKUP)
        member = Membership.objects.get(user=ann.user)
        start = {"competitionName": self.contest.slug, "contentLength": len(self.files["predictions"])}
        kaggle = "/competitions.CompetitionApiService/StartSubmissionUpload"
        ticket = succeeded(ann.post(kaggle, **start)).json()["token"]
        succeeded(ann.api.put(f"/api/v1/kaggle/uploads/{ticket}", self.files["predictions"]))
        drain()
        *_, uidb64, token = password_path(User.objects.get(pk=self.eve.user.pk)).split("/")
        self.things |= {
            "user_id": ann.user.pk,
            "dropped": self.dee.user.pk,
            "idle": self.eve.user.pk,
            "place": place,
            "place_secret": link.rpartition("/")[2],
            "lab_id": lab,
            "platform_id": platform.pk,
            "identity_id": Identity.objects.create(user=ann.user, provider="campus", label=MARKUP).pk,
            "token_id": ann.user.tokens.get().pk,
            "membership_id": member.pk,
            "calendar_secret": calendar_path(member).split("/")[3],
            "opt_out_secret": opt_out_path(member).split("/")[3],
            "ticket": ticket,
            "sources": chosen["Location"].partition("=")[2],
            "uidb64": uidb64,
            "token": token,
        }


def _credentials(person):
    """For pages and for the API."""
    if person is None:
        return {}, {}
    return {"podium_session": person.web.cookies["podium_session"].value}, person.api.defaults
