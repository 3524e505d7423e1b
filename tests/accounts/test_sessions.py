from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from competition.accounts.tasks import delete_old_sessions


def test_the_sweep_forgets_expired_sessions_alone(db):
    for key, minutes in (("expired", -1), ("live", 1)):
        Session.objects.create(pk=key, expire_date=timezone.now() + timedelta(minutes=minutes))
    delete_old_sessions()
    assert [session.pk for session in Session.objects.all()] == ["live"]
