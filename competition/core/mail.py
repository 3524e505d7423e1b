"""Mail, which is optional. Send it from a job, so that a slow mail server holds up no page."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend


def mail_is_configured() -> bool:
    return bool(settings.EMAIL_HOST)


def send(
    address: str,
    subject: str,
    body: str,
    *,
    headers: dict[str, str] | None = None,
    connection: BaseEmailBackend | None = None,
) -> None:
    if address.endswith(".invalid"):  # the stand-in for someone whose address isn't known
        return
    EmailMessage(" ".join(subject.split()), body, to=[address], headers=headers, connection=connection).send()


@contextmanager
def connected() -> Iterator[BaseEmailBackend]:
    """One connection for many messages. Trouble in saying goodbye doesn't unsend them."""
    connection = get_connection()
    connection.open()
    try:
        yield connection
    finally:
        with suppress(OSError):
            connection.close()


def refusal_code(error: Exception) -> int | None:
    """SMTP's code, if the fault lies with this one message: 4xx for now, 5xx for good."""
    match error:
        case SMTPRecipientsRefused():
            return next(iter(error.recipients.values()))[0]
        case SMTPDataError():
            return error.smtp_code
        case ValueError():  # Django can't write the address into a message
            return 553
    return None
