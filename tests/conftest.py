import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("PODIUM_REFERENCE_DATA")
    if not folder:
        pytest.skip("PODIUM_REFERENCE_DATA does not name a folder of reference data sets")
    return Path(folder)
