"""Fills a site's database with a class and its past submissions, far faster than uploading them would.

Run with the site's environment. It reads a request as JSON, and prints each student's token and session.
"""

import json
import os
import secrets
import sys
from datetime import timedelta

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
django.setup()

import numpy as np  # noqa: E402
from django.db import transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.utils import timezone  # noqa: E402

from competition.accounts.actions import issue_token  # noqa: E402
from competition.accounts.models import User  # noqa: E402
from competition.core.models import Status  # noqa: E402
from competition.courses.models import Membership  # noqa: E402
from competition.hosting.models import Competition  # noqa: E402
from competition.hosting.stored import solution_of  # noqa: E402
from competition.submissions.models import Purpose, Submission  # noqa: E402
from competition.submissions.predictions import store_values  # noqa: E402
from competition.submissions.results import evaluate, save_results  # noqa: E402
from competition.teams.actions import mark_teams_changed  # noqa: E402
from competition.teams.models import Team, TeamMember  # noqa: E402


@transaction.atomic
def seed(slug: str, teams: int, each: int, distinct: int, pending: bool = False) -> dict[str, object]:
    competition = Competition.objects.get(slug=slug)
    users = User.objects.bulk_create(
        User(email=f"{secrets.token_hex(8)}@example.org", name=f"Student {n}") for n in range(teams)
    )
    Membership.objects.bulk_create(Membership(course=competition.course, user=user) for user in users)
    made = Team.objects.bulk_create(
        Team(competition=competition, name=f"Team {n} of {teams}") for n in range(teams)
    )
    members = TeamMember.objects.bulk_create(
        TeamMember(competition=competition, team=team, user=user)
        for team, user in zip(made, users, strict=True)
    )
    files = [_stored_predictions(competition, number) for number in range(distinct)]
    start = timezone.now() - timedelta(days=2)
    submissions = Submission.objects.bulk_create(
        Submission(
            competition=competition,
            dataset=competition.scoring.dataset,
            team=member.team,
            author=member.user,
            purpose=Purpose.ENTRY,
            status=Status.PENDING if pending else Status.DONE,
            received_at=start + timedelta(seconds=number),
            idempotency_key=secrets.token_hex(32),
            filename="predictions.csv",
            size=1,
            original=files[number % distinct],
            predictions=files[number % distinct],
            read_as=competition.scoring.shape.needs,
        )
        for number, member in enumerate(members * each)
    )
    if not pending:
        save_results([evaluate(submission, competition.scoring) for submission in submissions])
    mark_teams_changed(competition, [team.pk for team in made])
    staff = competition.course.memberships.earliest("pk").user
    return {"students": [_credentials(user) for user in users], "staff": _credentials(staff)}


def _stored_predictions(competition: Competition, number: int) -> str:
    y, rng = solution_of(competition.scoring).y, np.random.default_rng(number)
    return store_values(1 / (1 + np.exp(1.2 - y * rng.uniform(0.8, 1.2) - rng.normal(size=len(y)))))


def _credentials(user: User) -> list[str]:
    browser = Client()
    browser.force_login(user)
    cookies = f"podium_session={browser.cookies['podium_session'].value}; podium_csrf={'x' * 32}"
    return [f"Authorization: Bearer {issue_token(user, 'benchmark')}", f"Cookie: {cookies}"]


if __name__ == "__main__":
    print(json.dumps(seed(**json.loads(sys.argv[1]))))
