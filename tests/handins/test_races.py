"""Uploads at the same moment. `--postgres` runs them with real row locks."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from competition.core.uploads import Upload
from competition.handins.intake import hand_in_file
from competition.handins.models import Version
from competition.team_rules.merging import accept_invitation
from tests.handins.desk import Desk
from tests.support.teams import allow_teams, invite


@pytest.mark.django_db(transaction=True)
def test_retries_during_a_merge_make_one_version_each_in_the_merged_team(cast, contest):
    if connection.vendor != "postgresql":
        pytest.skip("threads share no in-memory SQLite database")
    allow_teams(contest)
    desk, invitation, start = Desk(contest), invite(contest, cast.ann, cast.bob), Barrier(7)

    def act(person):
        try:
            access = contest.access(person or cast.bob)
            start.wait(30)
            if person:
                hand_in_file(access, desk.id, Upload("a.pdf", b"work", timezone.now()), "key")
            else:
                accept_invitation(access, invitation)
        finally:
            connection.close()

    with ThreadPoolExecutor(7) as pool:
        list(pool.map(act, [cast.ann, cast.bob, cast.ann, None, cast.bob, cast.ann, cast.bob]))
    assert Version.objects.count() == len(desk.own(cast.ann)["versions"]) == 2
