"""Mail, which is optional. Send it from a worker, so that a slow mail server holds up no page."""

import logging
from contextlib import suppress
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection

from competition.core.leases import TryAgainLater
from competition.core.refusals import Invalid
from scoring.language import _

logger = logging.getLogger(__name__)


def mail_is_configured() -> bool:
    return bool(settings.EMAIL_HOST)


def send(address: str, subject: str, body: str, *, headers: dict[str, str] | None = None) -> None:
    """Sends a message. Raises `Invalid` if it is refused for good, and `TryAgainLater` on other failures."""
    if address.endswith(".invalid"):  # the stand-in for someone whose address isn't known
        return
    connection = get_connection()
    try:
        connection.open()
        connection.send_messages(
            [EmailMessage(" ".join(subject.split()), body, to=[address], headers=headers)]
        )
    except (OSError, ValueError) as error:
        if (code := _refusal_code(error)) is None:
            logger.warning("The mail server can't be used (%r). Mail waits, and will be tried again.", error)
            problem = _("The mail server could not be used. The server's log has the cause.")
            raise TryAgainLater(problem) from error
        logger.warning("The mail server refused a message, with code %d", code)
        problem = _("The mail server refused it, with code {code}.", code=code)
        raise (Invalid(problem) if code >= 500 else TryAgainLater(problem)) from error
    finally:
        with suppress(OSError):  # trouble in saying goodbye doesn't unsend it
            connection.close()


def _refusal_code(error: Exception) -> int | None:
    """SMTP's code, if the fault lies with this one message: 4xx for now, 5xx for good."""
    match error:
        case SMTPRecipientsRefused():
            return next(iter(error.recipients.values()))[0]
        case SMTPDataError():
            return error.smtp_code
        case ValueError():  # Django can't write the address into a message
            return 553
    return None
