from competition.core.lanes import add_lane
from competition.core.mail import mail_is_configured
from competition.core.sweep import every
from competition.notices.models import OutgoingMail
from competition.notices.sending import queue_reminders, send_outgoing

# Not in the mail lane, where a whole class's mails would hold up a password link.
add_lane("notices", OutgoingMail, send_outgoing)


@every(seconds=30)
def remind_idle_students() -> None:
    if mail_is_configured():
        queue_reminders()
