"""A submission's aligned predictions, in and out of storage."""

import io
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
from django.conf import settings

from competition.core.storage import DamagedFile, key_of, open_stored, read_stored, start_storing, store
from competition.hosting.models import Dataset, Scoring
from competition.hosting.stored import form_of, form_under
from competition.submissions.models import Submission
from scoring.arrays import Floats
from scoring.language import _
from scoring.limits import OWN_FILE
from scoring.matching.row_keys import RowKeys
from scoring.predictions import Predictions, read_predictions
from scoring.reading import read_table
from scoring.shapes import Shape, shape_for
from scoring.structure import Structure
from scoring.task import TEST_FILE, Needs, Task


class LostFile(DamagedFile):
    """A submission's own file is damaged beyond rebuilding. It harms no other submission."""

    def __init__(self) -> None:
        super().__init__(
            _(
                "Podium's copy of this submission's file is damaged or missing, through no fault of its "
                "sender's. Staff can put it back on the submission's page."
            )
        )


def read_upload(content: bytes, scoring: Scoring) -> Predictions:
    load_keys = partial(keys_of, scoring.dataset)
    return read_predictions(content, form_under(scoring), scoring.shape, settings.LIMITS, load_keys)


def keys_of(dataset: Dataset, header: Sequence[str]) -> RowKeys | None:
    """None, with no need to read the test file, where a file with this header can have no key."""
    structure, task = dataset.structure, dataset.task
    own = (task.id_column, *task.target_columns)
    features = {column["name"].casefold() for column in dataset.columns if column["name"] not in own}
    if not structure.time_columns and features.isdisjoint(map(str.casefold, header)):
        return None
    return _row_keys(dataset.files[TEST_FILE]["key"], structure, own)


@lru_cache(maxsize=8)
def _row_keys(test_key: str, structure: Structure, skip: tuple[str, ...]) -> RowKeys:
    return RowKeys.of(read_table(read_stored(test_key), OWN_FILE), structure, skip)


def store_values(values: Floats) -> str:
    return store(_array_file(values).getvalue())


def start_storing_values(values: Floats) -> Future[str]:
    return start_storing(_array_file(values))


def values_for(submission: Submission, scoring: Scoring) -> Floats:
    """The aligned predictions. Raises `LostFile`, or a refusal if a new metric can't take the file."""
    if _array_suits(submission, scoring):
        with suppress(DamagedFile), open_stored(submission.predictions) as file:
            values: Floats = np.load(io.BytesIO(file.read()), allow_pickle=False)
            return values
    return read_upload(original_of(submission), scoring).values


def original_of(submission: Submission) -> bytes:
    if submission.original:  # an analysis leaves it out
        with suppress(DamagedFile):
            return read_stored(submission.original)
    raise LostFile


def is_lost(submission: Submission, scoring: Scoring) -> bool:
    """Whether `values_for` would raise `LostFile`."""
    array = [submission.predictions] if _array_suits(submission, scoring) else []
    for key in [*array, submission.original]:
        with suppress(DamagedFile), open_stored(key):
            return False
    return True


def rebuild_values(key: str) -> None:
    """Align a damaged array again, from any upload that gave it."""
    for submission in Submission.objects.filter(predictions=key).exclude(read_as=""):
        with suppress(LostFile):
            form = form_of(submission.dataset)
            shape = _shape_read_as(submission, form.task)
            load_keys = partial(keys_of, submission.dataset)
            values = read_predictions(original_of(submission), form, shape, settings.LIMITS, load_keys).values
            if key_of(content := _array_file(values).getvalue()) == key:
                store(content)
                return


def _shape_read_as(submission: Submission, task: Task) -> Shape:
    """A key that is more than the needs is that of one of the scoring versions."""
    if submission.read_as in set(Needs):
        return shape_for(Needs(submission.read_as), task)
    for scoring in submission.dataset.scorings.all():
        if scoring.shape.key == submission.read_as:
            return scoring.shape
    raise LostFile


def _array_suits(submission: Submission, scoring: Scoring) -> bool:
    return submission.read_as == scoring.shape.key and scoring.task == scoring.dataset.task


def _array_file(values: Floats) -> io.BytesIO:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(values), allow_pickle=False)
    return file
