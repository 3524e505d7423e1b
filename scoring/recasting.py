"""Restates a solution for another task: another positive class, or numbers as classes and the reverse."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats
from scoring.matching import encode_target
from scoring.preparing.writing import label_texts
from scoring.reading import Table
from scoring.solution import Solution
from scoring.task import Kind, Task


def recast(solution: Solution, task: Task) -> Solution:
    """The same labels under `task`. Refuses a label that it can't express."""
    if task == solution.task:
        return solution
    if task.targets:
        labels = [recast(solution.of_target(index), each).y for index, each in enumerate(task.targets)]
        return replace(solution, task=task, y=np.column_stack(labels))
    name = task.target_column
    table = Table(pa.table({name: label_texts(solution)}), frozenset([name]))
    return replace(solution, task=task, y=encode_target(table, name, task), truth=_truth(solution, task))


def _truth(solution: Solution, task: Task) -> Floats | None:
    """The mean of a target of two numbers lies between them as the probability lies between 0 and 1."""
    truth, old = solution.truth, solution.task
    if truth is None or Kind.MULTICLASS in (old.kind, task.kind):
        return None
    if old.kind is task.kind:
        return 1 - truth
    other, positive = map(float, task.classes)
    return np.clip((truth - other) / (positive - other), 0, 1)
