import pytest

from competition.hosting import rebuilding, stored
from tests.storage.disk import Disk


@pytest.fixture(autouse=True)
def disk(settings, tmp_path):
    """An empty store of the test's own, and no file remembered from another."""
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    }
    stored._solution.cache_clear(), stored._form.cache_clear(), rebuilding._failed_at.clear()
    return Disk(tmp_path / "files")
