"""Names or disguises the columns, and puts the prepared data together."""

from dataclasses import replace

import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.preparing.disguise import disguised_cells, disguised_names
from scoring.preparing.handout import Handout
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe
from scoring.preparing.source import SourceRows
from scoring.reading.wording import quote
from scoring.solution import Solution


def assemble(
    source: SourceRows,
    solution: Solution,
    train_ids: pa.Array | None,
    train_y: Floats,
    notes: list[str],
    recipe: Recipe,
    progress: Progress,
) -> Prepared:
    id_column = solution.task.id_column
    names = disguised_names(source, recipe.seed, id_column) if recipe.disguise else _names(source, id_column)
    columns, numeric, key = {}, set(), {}
    for done, (name, shown) in enumerate(names.items()):
        progress(0.2 + 0.8 * done / len(names), _("Building the training and test files"))
        cells, is_numeric = source.cells[name], name in source.numeric
        if recipe.disguise:
            cells, is_numeric, key[shown] = disguised_cells(source, name, recipe.seed)
        elif shown != name:
            note = _(
                "The column {name} is handed out as {shown}, beside the new ids.",
                name=quote(name),
                shown=quote(shown),
            )
            notes = [*notes, note]
        if is_numeric:
            numeric.add(shown)
        columns[name] = cells

    def handout(ids: pa.Array | None, wanted: tuple[str, ...], rows: Ints) -> Handout:
        order = [name for name in names if name in wanted] if recipe.disguise else wanted
        return Handout(id_column, ids, {names[name]: columns[name] for name in order}, rows)

    progress(1.0, _("The data is prepared"))
    return Prepared(
        solution=replace(
            solution, task=solution.task.renamed(targets=[names[name] for name in source.targets])
        ),
        train_file=handout(train_ids, source.train_columns, source.train_rows),
        test_file=handout(solution.ids, source.test_columns, source.test_rows),
        train_y=train_y,
        numeric=frozenset(numeric),
        notes=tuple(notes),
        source=source,
        disguise_key=key,
    )


def _names(source: SourceRows, id_column: str) -> dict[str, str]:
    """Each column keeps its name, unless the ids have taken it."""
    names = {name: name for name in (*source.train_columns, *source.test_columns)}
    for name, shown in names.items():
        if name.casefold() == id_column.casefold():
            while shown in names.values():
                shown = f"source_{shown}"
            names[name] = shown
    return names
