"""Finds a formula's columns in the instructor's own table, whatever is dropped or disguised.

The formula is computed on the values as they were uploaded. Students read it under the names in their
files, and a column that they don't have unchanged is hidden, as weights may be.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.formula import parse_formula, with_columns_renamed
from scoring.language import _
from scoring.metrics.formula import FORMULA
from scoring.metrics.inputs import column_input
from scoring.metrics.metric import SHOWN
from scoring.preparing import Prepared
from scoring.preparing.cells import as_numbers
from scoring.preparing.disguise import disguised_names
from scoring.reading import Table
from scoring.reading.wording import listing, quote


class FormulaColumns(NamedTuple):
    shown: dict[
        str, Any
    ]  # to add to the parameters, if students read the formula otherwise than it was typed
    inputs: dict[str, Floats]
    notes: list[str]  # for staff


def typed_columns(parameters: Mapping[str, Any]) -> list[str]:
    return parse_formula(formula).columns if (formula := parameters.get(FORMULA.name)) else []


def undisguised(prepared: Prepared, parameters: Mapping[str, Any], seed: int) -> Prepared:
    """With the formula's columns under their new names but with their own values, as weights are."""
    if not prepared.disguise_key:
        return prepared
    source = prepared.source
    names = disguised_names(source, seed, prepared.solution.task.id_column)
    found = map(Table(source.cells, source.numeric).find, typed_columns(parameters))
    usable = (source.numeric & names.keys()) - set(source.structure.columns)
    kept = {names[name]: name for name in found if name and name in usable and name in source.test_columns}
    train, test = (
        replace(
            file,
            cells={
                name: source.cells[kept[name]] if name in kept else cells
                for name, cells in file.cells.items()
            },
        )
        for file in (prepared.train_file, prepared.test_file)
    )
    key = {shown: _("{name}, unchanged", name=name) for shown, name in kept.items()}
    return replace(prepared, train_file=train, test_file=test, disguise_key=prepared.disguise_key | key)


def formula_columns(prepared: Prepared, parameters: Mapping[str, Any]) -> FormulaColumns:
    """Raises Refusal for a name that is no column of numbers."""
    source, solution = prepared.source, prepared.solution
    table, handed_out = Table(source.cells, source.numeric), prepared.test_file.cells
    usable = [name for name in table.names if name in source.numeric and name not in source.targets]
    names, inputs, hidden = {}, {}, []
    for typed in typed_columns(parameters):
        if (name := table.find(typed)) is None and column_input(typed) in solution.inputs:
            inputs[column_input(typed)] = solution.inputs[column_input(typed)]  # a clone's solution has it
            continue
        if name not in usable:
            message = _(
                "The formula names {name}, which is no column of numbers that it can use. The outcome is y "
                "and the prediction p. The columns are {names}.",
                name=quote(typed),
                names=listing(usable, 20),
            )
            raise Refusal(Fault("bad_formula", message))
        cells = source.cells[name]
        same = [
            shown
            for shown, values in handed_out.items()
            if cells.type == values.type and values.equals(cells)
        ]
        if not same:
            hidden.append(name)
            same = [f"hidden{table.names.index(name) + 1}" if prepared.disguise_key else name]
        names[typed] = name if name in same else same[0]
        inputs[column_input(names[typed])] = as_numbers(cells.take(source.test_rows))
    note = _(
        "The formula uses {columns}, whose values students don't have. They can't work out their own loss.",
        columns=listing(hidden),
    )
    settled = {}
    if any(typed != shown for typed, shown in names.items()):
        settled[SHOWN] = {FORMULA.name: with_columns_renamed(parameters[FORMULA.name], names)}
    return FormulaColumns(settled, inputs, [note] if hidden else [])
