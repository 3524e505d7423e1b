"""A real SMTP server on loopback."""

from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.services import free_port


class Inbox:
    def __init__(self):
        self.messages, self.refusals, self.hang_up_on = [], {}, None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == self.hang_up_on:
            server.transport.close()
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if refusal := self.refusals.get(f"text to {envelope.rcpt_tos[0]}"):
            return refusal
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def names(self):
        return sorted(message["To"].partition("@")[0] for message in self.messages)


@contextmanager
def mail_server():
    """Gives its inbox, whose `environment` points a site at it."""
    server = Controller(inbox := Inbox(), hostname="127.0.0.1", port=(port := free_port()))
    inbox.environment = {
        "PODIUM_SMTP_HOST": "127.0.0.1",
        "PODIUM_SMTP_PORT": str(port),
        "PODIUM_SMTP_SECURITY": "none",
    }
    server.start()
    try:
        yield inbox
    finally:
        server.stop()


@pytest.fixture
def inbox(settings):
    with mail_server() as inbox:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_USE_TLS = "127.0.0.1", False
        settings.EMAIL_PORT = int(inbox.environment["PODIUM_SMTP_PORT"])
        yield inbox
