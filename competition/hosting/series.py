"""A competition's target over time, from the files that students have and from nothing else."""

from contextlib import suppress
from threading import Condition

import pyarrow as pa
from cachetools import LRUCache, cached

from competition.core.storage import DamagedFile
from competition.hosting.access import Access
from competition.hosting.queries import ready_dataset
from competition.hosting.stored import read_columns
from scoring.faults import Refusal
from scoring.matching import encode_target
from scoring.reading import Table
from scoring.series import SeriesSummary, summarise_series
from scoring.structure import Structure
from scoring.task import TEST_FILE, TRAIN_FILE, Task


def charted_target(task: Task) -> Task:
    """Of several, the first that has a mean."""
    return next((each for each in task.each if not each.is_multiclass), task.each[0])


def series_of(access: Access) -> SeriesSummary | None:
    """None without a time column, or for a target that has no mean."""
    access.require_data()
    dataset = ready_dataset(access.competition)
    structure, task = dataset.structure, charted_target(dataset.task)
    if not structure.time_columns or task.is_multiclass:
        return None
    numeric = frozenset(column["name"] for column in dataset.columns if column["type"] == "number")
    train_key, test_key = (dataset.files[name]["key"] for name in (TRAIN_FILE, TEST_FILE))
    with suppress(DamagedFile, OSError):  # the page does without, until the file is back
        return _series(train_key, test_key, numeric, structure, task)
    return None


# The condition makes a class that arrives together wait for one reading of the files.
@cached(LRUCache(64), condition=Condition())
def _series(
    train_key: str, test_key: str, numeric: frozenset[str], structure: Structure, task: Task
) -> SeriesSummary | None:
    try:
        train = read_columns(
            train_key, (*structure.time_columns, *structure.unit_columns, task.target_column)
        )
        test = read_columns(test_key, structure.time_columns)
        y = encode_target(Table(train, numeric), task.target_column, task)
        both = pa.concat_tables([train, test], promote_options="default")
        return summarise_series(Table(both, numeric), y, structure)
    except DamagedFile:
        raise
    except (
        Refusal,
        pa.ArrowException,
    ):  # an instructor's own files may lack times, or spell them in two ways
        return None
