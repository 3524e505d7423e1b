"""Stored files. Each is named by its SHA-256, so it never changes and its name proves its content."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage

_BLOCK = 1 << 20
_UNFINISHED = "unfinished"
_ABANDONED_AFTER_SECONDS = 24 * 3600

# Hashing and waiting for the disk or the bucket leave Python free, so they can go on beside other work.
meanwhile = ThreadPoolExecutor(4, "store").submit


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store(content: bytes) -> str:
    """Keep the bytes durably, and return their key."""
    key = key_of(content)
    default_storage.save(storage_name(key), ContentFile(content))
    return key


@contextmanager
def storing(content: bytes) -> Iterator[Callable[[], str]]:
    """Begin `store` while the caller checks the bytes. They are kept only if the function is called."""

    def begin() -> tuple[str, Callable[[], object]]:
        key, file = key_of(content), ContentFile(content)
        if isinstance(default_storage, DurableStorage):
            return key, unfinished.enter_context(default_storage.writing(storage_name(key), file))
        return key, partial(default_storage.save, storage_name(key), file)

    def keep() -> str:
        key, finish = begun.result()
        finish()
        return key

    with ExitStack() as unfinished:
        begun = meanwhile(begin)
        try:
            yield keep
        finally:
            wait([begun])  # its thread may still be adding to `unfinished`


def store_file(file: IO[bytes]) -> str:
    """Like `store`, for a whole open file, which is never held in memory."""
    file.seek(0)
    key: str = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    file.seek(0)
    default_storage.save(storage_name(key), File(file))
    return key


def open_stored(key: str) -> IO[bytes]:
    return default_storage.open(storage_name(key))


def read_stored(key: str) -> bytes:
    with open_stored(key) as file:
        return file.read()


def stored_keys() -> Iterator[str]:
    with suppress(FileNotFoundError):  # nothing has been stored yet
        for folder in sorted(default_storage.listdir("")[0]):
            yield from sorted(name for name in default_storage.listdir(folder)[1] if "." not in name)


def storage_name(key: str) -> str:
    return f"{key[:2]}/{key}"


class DurableStorage(FileSystemStorage):
    """Local files that are whole and on disk before `save` returns."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: "File[bytes]") -> str:
        with self.writing(name, content) as finish:
            finish()
        return name

    @contextmanager
    def writing(self, name: str, content: "File[bytes]") -> Iterator[Callable[[], None]]:
        """The content goes to disk at once, but gets its name only if the function is called."""
        path = Path(self.path(name))
        descriptor, unnamed = tempfile.mkstemp(dir=_folder(Path(self.path(_UNFINISHED))), suffix=".partial")

        def finish() -> None:
            _folder(path.parent)
            if not path.exists():  # Windows can't replace a file that is being read
                Path(unnamed).replace(path)
            _sync_folder(path.parent)

        try:
            with os.fdopen(descriptor, "wb") as file:
                shutil.copyfileobj(content, file, _BLOCK)
                file.flush()
                os.fsync(descriptor)
            yield finish
        finally:
            Path(unnamed).unlink(missing_ok=True)


def drop_abandoned_files() -> None:
    """What a killed process was writing."""
    if isinstance(default_storage, DurableStorage):
        for path in Path(default_storage.path(_UNFINISHED)).glob("*.partial"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()


def _folder(path: Path) -> Path:
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        _sync_folder(path.parent)
    return path


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows can't open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
