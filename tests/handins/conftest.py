from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone


@pytest.fixture
def wait():
    """Moves the clock on by so many days."""
    with time_machine.travel(timezone.now()) as clock:
        yield lambda days: clock.shift(timedelta(days=days))
