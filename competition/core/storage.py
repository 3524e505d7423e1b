"""Stored files. Each is named by its SHA-256, and is checked against its name whenever it is read."""

import errno
import filecmp
import hashlib
import io
import logging
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils.module_loading import import_string

from competition.core.file_usage import hold_file, holding_files
from competition.core.outages import StorageUnavailable
from competition.core.refusals import Denied
from scoring.faults import Refusal
from scoring.language import _

logger = logging.getLogger(__name__)

_BLOCK = 1 << 20
_UNFINISHED = "unfinished"
_ABANDONED_AFTER_SECONDS = 24 * 3600
# A whole class downloads the same table at once, and an analysis reads each file several times. A local file
# of this size or more that has not been written to is hashed once in this time.
_TRUSTED_BYTES, _TRUSTED_SECONDS = 1 << 16, 60
_MAX_VERIFIED = 10_000

# Hashing and waiting for the disk or the bucket leave Python free, so they can go on beside other work.
_in_background = ThreadPoolExecutor(4, "store").submit
_verified: dict[str, tuple[int, ...]] = {}
_rebuilding: ContextVar[frozenset[str]] = ContextVar("rebuilding", default=frozenset())


class DamagedFile(Denied):
    """A stored file is missing or doesn't match its key. No message has the key: it may hash the labels."""

    status, code = 409, "stored_file_damaged"

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or _(
                "A stored file that this needs is damaged or missing. The site's administrator can find it "
                "with “podium doctor”, and put it back from a backup."
            )
        )


class BeingRebuilt(DamagedFile):
    def __init__(self) -> None:
        super().__init__(_("A stored file was damaged, and is being made again. Try again in a few minutes."))


def key_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store(content: bytes) -> str:
    """Keep the bytes durably, and return their key. This mends a damaged copy of the same bytes."""
    key = key_of(content)
    hold_file(key, is_new=True)
    default_storage.save(storage_name(key), ContentFile(content))
    return key


def store_file(file: IO[bytes]) -> str:
    """Like `store`, for an open file of any size."""
    key = _key_of_file(file)
    hold_file(key, is_new=True)
    default_storage.save(storage_name(key), File(file, key))
    return key


def start_storing(file: IO[bytes]) -> Future[str]:
    """Like `store`, in the background, for a whole open file. It closes the file."""
    key = _key_of_file(file)
    hold_file(key, is_new=True)

    def save() -> str:
        with file:
            # With no name a `File` is false, and boto3 would send an empty body.
            default_storage.save(storage_name(key), File(file, key))
        return key

    return _in_background(save)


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
        hold_file(key, is_new=True)
        finish()
        return key

    with ExitStack() as unfinished:
        begun = _in_background(begin)
        try:
            yield keep
        finally:
            wait([begun])  # its thread may still be adding to `unfinished`


def open_stored(key: str) -> IO[bytes]:
    """The file, rebuilt first if it is damaged and can be derived. Otherwise raises `DamagedFile`."""
    if file := open_intact(key):
        return file
    logger.error("The stored file %s is damaged or missing", storage_name(key))
    rebuild(key)
    if file := open_intact(key):
        return file
    raise DamagedFile


def read_stored(key: str) -> bytes:
    with open_stored(key) as file:
        return file.read()


def open_intact(key: str) -> IO[bytes] | None:
    """The file, or None if it is damaged or missing. It rebuilds nothing, and so uses no database."""
    try:
        with ExitStack() as unless_intact:
            file = unless_intact.enter_context(default_storage.open(storage_name(key)))
            if not _matches(file.file or file, key):
                return None
            unless_intact.pop_all()
            return file
    except OSError as error:
        if isinstance(error, FileNotFoundError) or error.errno == errno.EIO:
            return None
        raise


def is_intact(key: str) -> bool:
    if file := open_intact(key):
        file.close()
    return file is not None


def rebuild(key: str) -> None:
    """Have each of `FILE_REBUILDERS` store again what it can derive. Only the same bytes mend the file."""
    if key in _rebuilding.get():  # a clone's source can be the very file that it hands out
        return
    token = _rebuilding.set(_rebuilding.get() | {key})
    try:
        with holding_files():
            for path in settings.FILE_REBUILDERS:
                try:
                    import_string(path)(key)
                except BeingRebuilt:
                    raise
                except Refusal as refusal:  # what it derives from is damaged too, say
                    logger.error("%s could not rebuild it: %s", path, refusal.faults[0].code)
    finally:
        _rebuilding.reset(token)


def _matches(file: IO[bytes], key: str) -> bool:
    if isinstance(file, io.BytesIO) or (stat := os.fstat(file.fileno())).st_size < _TRUSTED_BYTES:
        return _key_of_file(file) == key
    period = int(time.monotonic() / _TRUSTED_SECONDS)
    state = period, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if _verified.get(key) != state:
        if _key_of_file(file) != key:
            return False
        if len(_verified) > _MAX_VERIFIED:
            _verified.clear()
        # File times are coarse, so a write just after another may leave them as they were.
        if time.time() - stat.st_mtime > 2:
            _verified[key] = state
    return True


def _key_of_file(file: IO[bytes]) -> str:
    file.seek(0)
    key: str = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    file.seek(0)
    return key


def delete_stored(key: str) -> None:
    """Deletes a file. For `file_cleanup` alone, which knows that nobody else has the same bytes."""
    default_storage.delete(storage_name(key))


def stored_keys() -> Iterator[str]:
    with suppress(FileNotFoundError):  # nothing has been stored yet
        for folder in sorted(default_storage.listdir("")[0]):
            yield from sorted(
                filter(re.compile("[0-9a-f]{64}").fullmatch, default_storage.listdir(folder)[1])
            )


def storage_name(key: str) -> str:
    return f"{key[:2]}/{key}"


class DurableStorage(FileSystemStorage):
    """Local files that are whole and on disk before `save` returns."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        try:
            return File(Path(self.path(name)).open(mode))
        except FileNotFoundError:
            if not any(Path(self.location).glob("*")):
                raise StorageUnavailable(f"no files in {self.location}: unmounted disk?") from None
            raise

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
            # A sound copy stays, as Windows can't replace a file that is being read.
            if not _has_same_bytes(path, unnamed):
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
    """Deletes what a killed process was writing."""
    if isinstance(default_storage, DurableStorage):
        for path in Path(default_storage.path(_UNFINISHED)).glob("*.partial"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()


def _has_same_bytes(path: Path, other: str) -> bool:
    try:
        return filecmp.cmp(path, other, shallow=False)
    except OSError:
        return False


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
