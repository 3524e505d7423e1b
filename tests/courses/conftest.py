import pytest

from tests.courses.office import Office


@pytest.fixture
def office(cast):
    return Office(cast)


@pytest.fixture
def outbox(settings, mailoutbox):
    settings.EMAIL_HOST = "mail.invalid"  # Django's tests keep mail in memory
    return mailoutbox
