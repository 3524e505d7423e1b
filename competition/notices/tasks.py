import time

from competition.core.jobs import start_job
from competition.core.mail import mail_is_configured
from competition.core.models import Job, Status
from competition.core.sweep import on_every_sweep
from competition.notices.letters import due_letters, send_letters
from competition.notices.reminders import queue_reminders

SECONDS_BETWEEN_ROUNDS = 30
_TIME_LIMIT = 5 * 60

_next_round = 0.0


@on_every_sweep
def mail_now_and_then() -> None:
    global _next_round
    if time.monotonic() >= _next_round:
        _next_round = time.monotonic() + SECONDS_BETWEEN_ROUNDS
        mail_what_is_due()


def mail_what_is_due() -> None:
    if not mail_is_configured():
        return
    queue_reminders()
    under_way = Job.objects.filter(status=Status.PENDING, handler__endswith=f".{send_letters.__name__}")
    if due_letters().exists() and not under_way.exists():
        start_job(send_letters, time_limit=_TIME_LIMIT)
