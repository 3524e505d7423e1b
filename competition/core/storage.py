"""Stored files. Each is named by its SHA-256, so it never changes and its name proves its content."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage

_BLOCK = 1 << 20

# Hashing and waiting for the disk or the bucket leave Python free, so they can go on beside other work.
meanwhile = ThreadPoolExecutor(4, "store").submit


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store(content: bytes, key: str = "") -> str:
    """Keep the bytes durably, and return their key."""
    key = key or key_of(content)
    default_storage.save(storage_name(key), ContentFile(content))
    return key


def store_file(file: IO[bytes]) -> str:
    """Like `store`, for a whole open file, which is never held in memory."""
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(_BLOCK):
        digest.update(block)
    file.seek(0)
    default_storage.save(storage_name(digest.hexdigest()), File(file))
    return digest.hexdigest()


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
        path = Path(self.path(name))
        if not path.parent.is_dir():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _sync_folder(path.parent.parent)
        if not path.exists():
            _write_whole(path, content)
        _sync_folder(path.parent)
        return name


def _write_whole(path: Path, content: "File[bytes]") -> None:
    descriptor, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            shutil.copyfileobj(content, file, _BLOCK)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows can't open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
