from competition.core.lanes import add_lane
from competition.core.mail import mail_is_configured
from competition.core.sweep import every
from competition.notices.letters import send_letter
from competition.notices.models import Letter
from competition.notices.reminders import queue_reminders

# Not in the mail lane, where a whole class's letters would hold up a password link.
add_lane("letters", Letter, send_letter)


@every(seconds=30)
def remind_idle_students() -> None:
    if mail_is_configured():
        queue_reminders()
