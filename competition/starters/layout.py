"""What a program must know to read a competition's files without changing the meaning of a value."""

import csv
import io
from dataclasses import dataclass

from competition.handouts.queries import handed_out_files
from competition.hosting.access import Access
from competition.hosting.queries import data_file, data_files
from scoring.task import SAMPLE_FILE, SOLUTION_FILE


@dataclass(frozen=True)
class FileLayout:
    id_column: str
    target: str
    files: list[str]  # those that students get
    numeric: dict[str, list[str]]  # by file of the data; its other columns are text
    quantile_columns: list[str]  # a submission's, if they are quantiles or an interval
    targets: list[str]
    columns: list[str]  # a submission's, after the id


def layout_of(access: Access) -> FileLayout:
    names, scoring = [file.name for file in data_files(access)], access.competition.scoring
    task, columns = scoring.task, scoring.dataset.columns
    numeric = [column["name"] for column in columns if column["type"] == "number" and column["role"] != "id"]
    as_text = {shape.task.target_column for shape in scoring.shape.each if shape.is_label} - set(numeric)
    predicted = [name for name in scoring.shape.columns if name not in as_text]
    by_file = {name: predicted if name == SAMPLE_FILE else numeric for name in names}
    if access.can_see_solution:
        by_file[SOLUTION_FILE] = [*numeric, "Weight", "Truth"]
    quantiles = list(scoring.shape.columns) if scoring.shape.levels else []
    return FileLayout(
        task.id_column,
        task.target_columns[0],
        [file.name for file in handed_out_files(access)],
        by_file,
        quantiles,
        list(task.target_columns),
        list(scoring.shape.columns),
    )


def header_of(access: Access, name: str) -> list[str]:
    with io.TextIOWrapper(data_file(access, name).file, "utf-8", newline="") as text:
        return next(csv.reader(text))
