"""Mail, which is optional. Send it from a job, so that a slow mail server holds up no page."""

from django.conf import settings
from django.core.mail import send_mail


def mail_is_configured() -> bool:
    return bool(settings.EMAIL_HOST)


def send(address: str, subject: str, body: str) -> None:
    send_mail(" ".join(subject.split()), body, None, [address])
