"""One rule for the value labels of Stata, SPSS and R: labels if every value has one, and otherwise codes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from scoring.language import _
from scoring.limits import Limits
from scoring.reading.grid import Grid, tidy
from scoring.reading.options import Reading
from scoring.reading.sizes import check_unpacked
from scoring.reading.stated import without_missing_codes
from scoring.reading.wording import in_words, quote


def with_labels(
    grid: Grid, labels: Sequence[tuple[str, dict[str, str]]], limits: Limits, reading: Reading
) -> Grid:
    """`labels` has each column's own label, and those of its values. The instructor's types overrule."""
    columns, left_as_codes, examples = grid.columns.copy(), {}, []
    size = sum(cells.nbytes for cells in columns)
    for index, (name, (_label, words)) in enumerate(zip(grid.header, labels, strict=True)):
        if not words:
            continue
        cells = columns[index] = without_missing_codes(columns[index], name, reading)
        codes = pc.unique(cells).drop_null()
        labelled = [code for code in codes.to_pylist() if code in words]
        is_number = reading.lists("number_columns", name)
        is_text = reading.lists("text_columns", name) or reading.options.legacy_reading
        if is_number or (len(labelled) < len(codes) and not is_text):
            left_as_codes[name] = words
            if labelled and not is_number:
                examples.append(
                    _(
                        "{code} in {column} is {label}",
                        code=labelled[0],
                        column=quote(name),
                        label=quote(words[labelled[0]]),
                    )
                )
            continue
        # Codes that share a label stay apart, also in a file that has only one of them.
        times = Counter(words.values())
        distinct = {code: word if times[word] == 1 else f"{word} ({code})" for code, word in words.items()}
        texts = tidy(
            pa.chunked_array([[distinct.get(code, code) for code in codes.to_pylist()]], pa.string())
        )
        places = pc.index_in(cells, codes)
        size += pc.sum(pc.binary_length(texts).take(places), min_count=0).as_py()
        check_unpacked(size, limits)
        columns[index] = texts.take(places)
    own = {name: label for name, (label, _words) in zip(grid.header, labels, strict=True) if label}
    grid = replace(grid, columns=columns, labels=own, value_labels=left_as_codes)
    note = _(
        "Columns in which only some values have a label keep their codes: {examples}.",
        examples=in_words(examples[:5], len(examples)),
    )
    return grid.noting(note) if examples else grid
