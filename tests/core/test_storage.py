import os
import time

import pytest

from competition.core import storage


@pytest.fixture
def files(settings, tmp_path):
    backend = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"default": backend}
    return lambda: sorted(path.name for path in tmp_path.rglob("*") if path.is_file())


def test_what_is_begun_is_kept_only_when_asked(files):
    with pytest.raises(ValueError, match="refused"), storage.storing(b"bad"):
        raise ValueError("refused")
    assert files() == []
    with storage.storing(b"good") as keep:
        assert list(storage.stored_keys()) == []
        key = keep()
    assert files() == [key] == [storage.key_of(b"good")]
    assert storage.read_stored(key) == b"good"


def test_a_killed_writers_file_is_dropped_after_a_day(files, tmp_path):
    key, long_ago = storage.store(b"old"), time.time() - 25 * 3600
    (tmp_path / "unfinished" / "killed.partial").touch()
    for path in tmp_path.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    (tmp_path / "unfinished" / "writing.partial").touch()
    storage.drop_abandoned_files()
    assert files() == [key, "writing.partial"]
