"""What a submission has to fill in."""

from dataclasses import dataclass

import pyarrow as pa

from scoring.task import Task


@dataclass(frozen=True, eq=False)
class Form:
    task: Task
    ids: pa.Array
    train_ids: pa.Array | None = None
