"""A competition's stored arrays, loaded once for each process. A key's content never changes."""

from functools import lru_cache

import pyarrow as pa
from django.db.models import QuerySet

from competition.core.prepared import prepared
from competition.core.storage import read_stored, store
from competition.hosting.models import Dataset, Scoring
from scoring.limits import OWN_FILE
from scoring.matching import Form
from scoring.reading import Table, read_table
from scoring.solution import Solution
from scoring.task import Task


def with_dataset(scoring: Scoring) -> Scoring:
    """Loads only what taking an upload needs: the preview and check-up of a wide table are large."""
    if not Scoring.dataset.is_cached(scoring):
        scoring.dataset = next(iter(_slim_dataset(scoring.dataset_id)), None) or scoring.dataset
    return scoring


@prepared
def _slim_dataset(dataset_id: int) -> QuerySet[Dataset]:
    return Dataset.objects.filter(pk=dataset_id).only("task_json", "ids")


def solution_of(scoring: Scoring) -> Solution:
    return _solution(scoring.solution)


def form_of(dataset: Dataset) -> Form:
    """What an upload is checked against. It holds no label, so no message about an upload can leak one."""
    return _form(dataset.ids, dataset.task)


def form_under(scoring: Scoring) -> Form:
    """Like `form_of`, for a scoring version that may not be in force."""
    return _form(scoring.dataset.ids, scoring.task)


def handed_out(dataset: Dataset, name: str) -> Table:
    return read_table(read_stored(dataset.files[name]["key"]), OWN_FILE)


def store_ids(test_ids: pa.Array, train_ids: pa.Array | None) -> str:
    parts = [test_ids] if train_ids is None else [test_ids, train_ids]
    schema = pa.schema({"id": pa.string()})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, schema) as writer:
        for ids in parts:
            writer.write_batch(pa.record_batch([ids.cast(pa.string())], schema))
    return store(sink.getvalue().to_pybytes())


@lru_cache(maxsize=8)
def _solution(key: str) -> Solution:
    return Solution.from_bytes(read_stored(key))


@lru_cache(maxsize=8)
def _form(key: str, task: Task) -> Form:
    file = pa.ipc.open_file(read_stored(key))
    return Form(task, *(file.get_batch(number)["id"] for number in range(file.num_record_batches)))
