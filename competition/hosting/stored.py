"""A competition's stored arrays, loaded once for each process. A key's content never changes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import pyarrow as pa
from django.db.models import QuerySet
from pyarrow import csv

from competition.core.prepared import prepared
from competition.core.storage import open_stored, read_stored, store
from competition.hosting.models import Dataset, Scoring
from scoring.arrays import Floats
from scoring.inputs import Columns, StudentFiles
from scoring.limits import OWN_FILE
from scoring.matching import SubmissionSpec, encode_target
from scoring.preparing import Recipe
from scoring.reading import Reading, ReadOptions, Table, read_table
from scoring.solution import Solution
from scoring.structure import Split
from scoring.task import TEST_FILE, TRAIN_FILE, Task

_LONG_ROWS = csv.ReadOptions(block_size=1 << 22, use_threads=False)
_QUOTED_LINES = csv.ParseOptions(newlines_in_values=True)


def with_dataset(scoring: Scoring) -> Scoring:
    """Loads only what taking an upload needs: the preview and check-up of a wide table are large."""
    if not Scoring.dataset.is_cached(scoring):
        scoring.dataset = next(iter(_slim_dataset(scoring.dataset_id)), None) or scoring.dataset
    return scoring


@prepared
def _slim_dataset(dataset_id: int) -> QuerySet[Dataset]:
    return Dataset.objects.filter(pk=dataset_id).only("task_json", "ids")


def solution_of(scoring: Scoring) -> Solution:
    return _solution(scoring.solution, scoring.dataset_id)


def form_of(dataset: Dataset) -> SubmissionSpec:
    """What an upload is checked against. It holds no label, so no message about an upload can leak one."""
    return _form(dataset.ids, dataset.task)


def form_under(scoring: Scoring) -> SubmissionSpec:
    """Like `form_of`, for a scoring version that may not be in force."""
    return _form(scoring.dataset.ids, scoring.task)


def handed_out(dataset: Dataset, name: str) -> Table:
    return read_table(read_stored(dataset.files[name]["key"]), OWN_FILE, Reading(stated_types(dataset)))


def stated_types(dataset: Dataset) -> ReadOptions:
    """The types that the instructor gave to columns which students have under the same names."""
    names = set() if dataset.disguise_key else {column["name"].casefold() for column in dataset.columns}
    text, numbers = (
        tuple(name for name in dataset.recipe.get(option, ()) if name.casefold() in names)
        for option in ("text_columns", "number_columns")
    )
    is_legacy = Recipe.from_json(dataset.recipe).legacy_reading
    return ReadOptions(text_columns=text, number_columns=numbers, legacy_reading=is_legacy)


def student_files(dataset: Dataset, task: Task) -> StudentFiles:
    def columns(file: str) -> Columns:
        key = dataset.files[file]["key"]

        def read(names: Sequence[str]) -> pa.Table:
            known = [name for name in names if name in read_first_rows(key).column_names]
            return read_columns(key, known) if known else pa.table({})

        return read

    def train_y() -> Floats:
        return encode_target(handed_out(dataset, TRAIN_FILE), task.target_column, task)

    numeric = frozenset(column["name"] for column in dataset.columns if column["type"] == "number")
    return StudentFiles(columns(TRAIN_FILE), columns(TEST_FILE), train_y, numeric, dataset.structure)


def read_columns(key: str, names: Iterable[str]) -> pa.Table:
    """These columns of a handed-out file, as text. The others are never held in memory."""
    types = dict.fromkeys(names, pa.string())
    options = csv.ConvertOptions(
        include_columns=list(types), column_types=types, null_values=[""], strings_can_be_null=True
    )
    with open_stored(key) as file:
        return csv.open_csv(file, _LONG_ROWS, _QUOTED_LINES, options).read_all()


def read_first_rows(key: str) -> pa.RecordBatch:
    """The start of a handed-out file, with the types that its values suggest."""
    with open_stored(key) as file:
        return csv.open_csv(file, _LONG_ROWS, _QUOTED_LINES).read_next_batch()


def store_ids(test_ids: pa.Array, train_ids: pa.Array | None) -> str:
    parts = [test_ids] if train_ids is None else [test_ids, train_ids]
    schema = pa.schema({"id": pa.string()})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, schema) as writer:
        for ids in parts:
            writer.write_batch(pa.record_batch([ids.cast(pa.string())], schema))
    return store(sink.getvalue().to_pybytes())


@lru_cache(maxsize=8)
def _solution(key: str, dataset_id: int) -> Solution:
    split_by_time = Dataset.objects.filter(pk=dataset_id, recipe__split=Split.TIME)
    return Solution.from_bytes(read_stored(key), split_by_time.exists)


@lru_cache(maxsize=8)
def _form(key: str, task: Task) -> SubmissionSpec:
    file = pa.ipc.open_file(read_stored(key))
    return SubmissionSpec(task, *(file.get_batch(number)["id"] for number in range(file.num_record_batches)))
