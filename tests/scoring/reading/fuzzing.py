"""Damages valid files at random and reads them: `python -m tests.scoring.reading.fuzzing ROUNDS [SEED]`.

Anything but a result or a refusal ends the process with an error, as does passing the cap on memory or time.
"""

import gzip
import random
import resource
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from scoring.faults import Refusal
from scoring.limits import MEGABYTE, Limits
from scoring.matching import SubmissionSpec
from scoring.predictions import read_predictions
from scoring.reading import read_table
from scoring.shapes import shape_for
from scoring.task import Kind, Needs, Task
from tests.scoring.reading.files import written, zipped

LIMITS = Limits(upload_bytes=MEGABYTE, unpacked_bytes=20 * MEGABYTE, rows=50_000, columns=200)
MEMORY = 2000 * MEGABYTE
CPU_SECONDS_A_ROUND = 0.05
PIECES = [
    *(bytes([byte]) for byte in b"\",;\t|\n\r .-e0\x00\xff\xe9[]'%#"),
    *b"NA 1e999 1,234 0x1F id y sep=; TRUE 2024-02-30 tensor( \xef\xbb\xbf \xe2\x88\x92 Total".split(),
    b"9" * 30,
]
IDS = [
    [str(100_000 + row) for row in range(8)],
    [f"2024-03-{day:02d}" for day in range(9, 17)],
    ["007", "7", "NA", "Zürich", "a b", "0013_01", "1234567890123456789", "x"],
]
TASKS = [
    (Task(Kind.REGRESSION, "id", "y", train_range=(0, 5000)), Needs.NUMBER),
    (Task(Kind.BINARY, "id", "y", ("0", "1")), Needs.PROBABILITY),
    (Task(Kind.BINARY, "id", "y", ("no", "yes")), Needs.LABEL),
]


def samples():
    """Valid files, each with a way to read it as a submission."""
    for ids in IDS:
        for task, needs in TASKS:
            values = np.arange(8) % 2 if needs is Needs.LABEL else np.arange(8) / 9
            table = pd.DataFrame({"id": ids, "y": values})[::-1]
            text = table.to_csv(index=False).encode()
            read = partial(
                read_predictions,
                form=SubmissionSpec(task, pa.array(ids)),
                shape=shape_for(needs, task),
                limits=LIMITS,
            )
            for file in (
                text,
                b"Results\r\n\r\n" + table.to_csv(sep=";", decimal=",", quoting=1).encode("cp1252"),
                table.to_csv(sep=" ", header=False, index=False).encode(),
                table.to_csv(sep="\t").encode("utf-16"),
                gzip.compress(text, mtime=0),
                zipped({"a/b.csv": text}),
                written(table.to_parquet),
                written(table.to_stata, version=118, time_stamp=pd.Timestamp("2024-01-01")),
            ):
                yield file, read


def damaged(file, chance):
    data = bytearray(file)
    for _ in range(chance.randint(1, 4)):
        at, length = chance.randrange(len(data) + 1), chance.choice([0, 0, 1, 1, 2, 9])
        piece = chance.choice([chance.choice(PIECES), chance.randbytes(length), b"", data[at : at + 30] * 2])
        data[at : at + length] = piece
    return bytes(data)


def outcomes(file, read):
    """For a submission and for an instructor's table, whether the file was read."""
    try:
        assert np.isfinite(read(file).values).all()
        yield True
    except Refusal:
        yield False
    try:
        table = read_table(file, LIMITS)
        table.cells.validate(full=True)
        assert all(len(table.numbers(name)) == len(table.cells) for name in table.numeric)
        yield True
    except Refusal:
        yield False


def main(rounds, seed=0):
    warnings.simplefilter("error", RuntimeWarning)
    chance, files, were_read = random.Random(seed), list(samples()), []
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (10 + int(rounds * CPU_SECONDS_A_ROUND),) * 2)
    for _ in range(rounds):
        file, read = chance.choice(files)
        file = damaged(file, chance)
        try:
            were_read += outcomes(file, read)
        except Exception as error:
            error.add_note(f"The file: {file!r}")
            raise
    print(were_read.count(True), were_read.count(False))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
