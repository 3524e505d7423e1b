"""Reports as they were stored before hand-ins."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from competition.core.storage import store
from competition.grading.models import StoredScheme
from tests.grading import schemes as s


@pytest.mark.django_db(transaction=True)
def test_the_newest_report_still_counts_with_its_id_mark_and_penalty(cast, contest, wait):
    contest.change(late_days=2, late_penalty=0.1)
    sent, competition = contest.submit(cast.ann), contest.competition
    team = competition.teams.get()
    StoredScheme.objects.create(competition=competition, definition={"parts": [s.report(title="Paper")]})
    loader = MigrationLoader(connection)
    old = loader.project_state(
        [("grading", "0006_reports_become_hand_ins"), *loader.graph.leaf_nodes("handins")]
    ).apps
    tables = [old.get_model("grading", name) for name in ("TeamReport", "Mark")]
    with connection.schema_editor() as editor:
        for table in tables:
            editor.create_model(table)
    try:
        for pk, hours in ((7, -1), (9, 1)):
            at = competition.deadline + timedelta(hours=hours)
            fields = {
                "submission_id": sent["id"],
                "author_id": cast.ann.user.pk,
                "filename": "a.pdf",
                "size": 1,
            }
            tables[0].objects.create(pk=pk, received_at=at, file=store(b"%d" % pk), **fields)
        tables[1].objects.create(team_id=team.pk, report_id=9, share=0.8, comment="Good")
        (moving,) = loader.get_migration("grading", "0006_reports_become_hand_ins").operations
        with connection.schema_editor() as editor:
            moving.code(old, editor)
    finally:
        with connection.schema_editor() as editor:
            for table in reversed(tables):
                editor.delete_model(table)
    wait((at - timezone.now()) / timedelta(days=1) + 0.1)
    assert s.own(contest, cast.ann)["report"]["id"] == 9
    assert s.points(contest) == {"Ann": 72, "Bob": 0, "Cy": 0}
    assert s.attach(contest, cast.ann).json()["id"] == 10
    assert s.points(contest)["Ann"] is None
