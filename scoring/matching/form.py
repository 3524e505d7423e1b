"""What a submission has to fill in: the task and the test ids."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from scoring.matching.index import KnownIds
from scoring.task import Task


@dataclass(frozen=True, eq=False)
class Form:
    """Holds no label."""

    task: Task
    ids: pa.Array
    train_ids: pa.Array | None = None

    @cached_property
    def known(self) -> KnownIds:
        return KnownIds(self.ids)
