from datetime import UTC, datetime

import pytest


@pytest.fixture(autouse=True)
def _at_noon(time_machine):
    """So that no test straddles the course's midnight."""
    time_machine.move_to(datetime(2031, 3, 3, 11, tzinfo=UTC))
