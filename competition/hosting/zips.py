"""An instructor's zip: which of its files is the table, and which are the others."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from django.conf import settings

from competition.core.storage import open_stored
from competition.hosting.plan import Plan, Source
from competition.hosting.reading import leading_role
from scoring.faults import Refusal
from scoring.preparing.recipe import Recipe
from scoring.reading import peek_table
from scoring.reading.archives import is_clutter, table_names
from scoring.reading.contents import may_be_archive, members_of

_SOLUTION_WIDTH = 3  # an id, the target and Usage


def with_evident_table(plan: Plan) -> Plan:
    """Chooses among a zip's several tables, if one has the zip's own name or alone has the target."""
    if not plan.sources or (plan.recipe.sheet and "sheet" not in plan.carried_over):
        return plan
    source = plan.sources[role := leading_role(plan.sources)]
    members = _members(source)
    tables = table_names(list(members))
    if len(tables) < 2 or plan.recipe.sheet in tables:
        return plan
    found = [path for path in tables if _stem(path) in (role, _stem(source["filename"]))]
    if len(found) != 1:
        widths = {path: _width_with(members[path], plan.recipe.target) for path in tables}
        found = [path for path in tables if widths[path] > _SOLUTION_WIDTH]
        found = found or [path for path in tables if widths[path]]
    return replace(plan, recipe=replace(plan.recipe, sheet=found[0])) if len(found) == 1 else plan


def other_members(source: Source, recipe: Recipe) -> list[tuple[str, bytes]]:
    """The path and content of each file beside the table. There are none if the source is no archive."""
    members = _members(source)
    tables = table_names(list(members))
    read = [path for path in tables if path.casefold() == recipe.sheet.casefold()] or tables[:1] or members
    return [(path, content) for path, content in members.items() if path not in read]


def _members(source: Source) -> dict[str, bytes]:
    # Reading the table says what is wrong with an archive, in the words of its other refusals.
    with suppress(Refusal), open_stored(source["key"]) as file:
        if may_be_archive(head := file.read(512)):
            members = members_of(head + file.read(), settings.LIMITS)
            return {path: content for path, content in members if not is_clutter(path)}
    return {}


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0].casefold()


def _width_with(content: bytes, target: str) -> int:
    """How many columns a table has, if the target is among them."""
    with suppress(Refusal):
        if target and (table := peek_table(content, settings.LIMITS)).find(target):
            return len(table.names)
    return 0
