"""A large class, written straight into the database."""

import random
import secrets

from django.utils import timezone

from competition.accounts.models import User
from competition.courses.models import Membership
from competition.handins.models import Folder, Mark, Version
from competition.hosting.locking import mark_changed
from competition.submissions.models import PrivateResult, PublicResult, Submission
from competition.teams.models import Team, TeamMember
from tests.grading import schemes as s
from tests.support.cast import in_days


def every_kind_of_part():
    return [
        s.tiers({"OLS": 1}, board="public"),
        s.line(),
        s.bands({20: 1, 50: 0.8}, in_percent=True, lift_near_ties=False),
        s.line(kind="solo_line", title="Solo"),
        s.taking_part((in_days(1), 1), (in_days(2), 2)),
        s.report(),
    ]


def created(rows):
    rows = list(rows)
    return type(rows[0]).objects.bulk_create(rows)


def enlarge(contest, size, entries=1):
    """Adds students up to this size, each with scored entries and a marked report."""
    competition, now, chance = contest.competition, timezone.now(), random.Random(0)
    scoring, course = competition.scoring, competition.course
    numbers = range(course.memberships.students().count(), size)
    users = created(User(email=f"s{n}@example.org", name=f"Student {n}") for n in numbers)
    created(Membership(course=course, user=user) for user in users)
    teams = created(Team(competition=competition, name=f"Team {n}") for n in numbers)
    pairs = list(zip(teams, users, strict=True))
    created(TeamMember(competition=competition, team=team, user=user) for team, user in pairs)
    alike = {"competition": competition, "dataset": scoring.dataset, "received_at": now, "size": 1}
    alike |= {"purpose": "entry", "status": "done", "sent_alone": True}
    sent = created(
        Submission(team=team, author=user, idempotency_key=secrets.token_hex(), **alike)
        for team, user in pairs * entries
    )
    for result in (PublicResult, PrivateResult):
        created(result(submission=one, scoring=scoring, score=chance.uniform(50, 150)) for one in sent)
    hand_in, _ = competition.hand_ins.get_or_create(title="Report")
    folders = created(Folder(hand_in=hand_in, team=one.team) for one in sent[: len(teams)])
    reports = created(
        Version(folder=folder, submission=one, author=one.author, received_at=now, size=1)
        for folder, one in zip(folders, sent, strict=False)
    )
    created(Mark(folder=report.folder, version=report, share=0.8) for report in reports)
    mark_changed(competition)
