from competition.core.jobs import start_job
from competition.core.mail import mail_is_configured
from competition.core.models import Job, Status
from competition.core.sweep import every
from competition.notices.letters import due_letters, send_letters
from competition.notices.reminders import queue_reminders

_TIME_LIMIT = 5 * 60


@every(seconds=30)
def mail_what_is_due() -> None:
    if not mail_is_configured():
        return
    queue_reminders()
    under_way = Job.objects.filter(status=Status.PENDING, handler="send_letters")
    if due_letters().exists() and not under_way.exists():
        start_job(send_letters, time_limit=_TIME_LIMIT)
