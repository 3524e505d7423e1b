"""Reads a column as numbers, whatever its decimal mark, and never guesses between two readings."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.reading.grid import PROBE, Cells, Grid, blank_out, flags, matches
from scoring.reading.spelling import GROUPING, MISSING, NUMBER, UNIT, is_missing, is_number
from scoring.reading.wording import in_words, quote

_MANY_CELLS = 150_000
_OTHER_MARK = {".": ",", ",": "."}
# 1,234 is a little over one in Berlin and over a thousand in Boston.
_TWO_WAYS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_UNTELLING = re.compile(f"{_TWO_WAYS}|[+-]?[0-9]{{1,3}}|{MISSING}")
_DIGITS = r"[-+−(]?\s*\d[\d.,'’\s]{0,30}\)?"
_FORMATTED = re.compile(rf"[-+−(]?(?:(?:{UNIT})\s*{_DIGITS}|{_DIGITS}(?:{UNIT})\)?)|\(\d[\d.,]*\)")


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Floats  # NaN where a cell is missing or unread
    text: Cells  # with a decimal point and no grouping; null where the value is NaN
    unread: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # rows that are no number and no gap
    repair: str | None = None  # what was read in another spelling, such as "decimal commas"


def read_numbers(cells: Cells, grid: Grid, *, one_locale: bool = False) -> Numbers:
    """Reads one of a grid's columns. Raises Refusal if its numbers could be read two ways.

    With `one_locale`, a decimal comma in another column is enough to make 1.234 a thousand and more.
    """
    numbers = _plain(cells) or _with_decimal_commas(cells)
    return numbers if numbers and not _may_be_grouped(cells) else _by_pattern(cells, grid, one_locale)


def read_amounts(cells: Cells, grid: Grid, start: int = 0) -> Numbers | None:
    """Reads a column such as $1,200, 12% or an accountant's (1,200), if all its cells are of one unit.

    The cells from `start` on show whether it is worth trying.
    """
    head = cells[start : start + 10 * PROBE].drop_null()[:PROBE]
    if not any(map(_FORMATTED.fullmatch, set(head.to_numpy()))):
        return None
    cells = _plain_characters(pc.replace_substring_regex(cells, r"[\x{a0}\x{202f}]", " "))
    found = pc.extract_regex(cells, f"(?P<unit>{UNIT})")
    units = pc.unique(pc.struct_field(found, "unit")).drop_null().to_pylist()
    has_unit = flags(found.is_valid())
    bare = pc.replace_substring_regex(cells, f" *(?:{UNIT}) *", "")
    bare = pc.replace_substring_regex(bare, r"^\( *([0-9].*?) *\)$", r"-\1")
    bare = pc.if_else(pa.array(has_unit & matches(bare, "-")), "0", bare)  # as accounts show it
    if len(units) > 1 or number_share(bare) < 1 or not (units or matches(cells, "[0-9].*").any()):
        return None
    # Beside 12%, a bare 0.3 may be 30% or 0.3%.
    if units == ["%"] and matches(bare.filter(pa.array(~has_unit)), ".*[1-9].*").any():
        return None
    # Money seldom has three decimals, so a mark that is unusual for decimals groups thousands.
    is_english = bool(units) and units[0][-1] in "$£¥₹"
    unusual = "," * (grid.separator != ";" or is_english) + "." * (
        grid.separator == ";" or (grid.separator != "," and not is_english)
    )
    numbers = _by_pattern(bare, grid, True, grouping=unusual if units and units != ["%"] else "")
    how = [_("{unit} left off", unit=quote(units[0])) if units else _("brackets for a minus sign")]
    return (
        None
        if len(numbers.unread)
        else replace(numbers, repair=in_words([*how, *filter(None, [numbers.repair])]))
    )


def is_amount(cell: str) -> bool:
    """Whether it is a number, with or without a unit."""
    return is_number(cell) or _FORMATTED.fullmatch(cell) is not None


def number_share(cells: Cells) -> float:
    """The share of numbers among the first cells that aren't missing; NaN if all are missing."""
    head = _plain_characters(cells[: 10 * PROBE].drop_null()[:PROBE])
    if len(head) and cast_or_none(head, pa.float64()) is not None:
        return 1.0
    given = {cell: count for cell, count in Counter(head.to_numpy()).items() if not is_missing(cell)}
    numbers = sum(count for cell, count in given.items() if is_number(cell))
    return numbers / sum(given.values()) if given else float("nan")


def cast_or_none(cells: Cells, to: pa.DataType) -> Cells | None:
    try:
        if len(cells) > PROBE:  # A cast that fails is slow, so the first cells are tried alone.
            cells[:PROBE].cast(to)
        if len(cells) < _MANY_CELLS or cells.num_chunks < 2:
            return cells.cast(to)
        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow casts chunk after chunk
            return pa.chunked_array(pool.map(lambda chunk: chunk.cast(to), cells.chunks), to)
    except pa.ArrowInvalid:
        return None


def _plain(cells: Cells, repair: str | None = None) -> Numbers | None:
    if (cast := cast_or_none(cells, pa.float64())) is None:
        return None
    values = cast.to_numpy()
    gaps = np.isnan(values)
    text = blank_out(cells, pa.array(gaps)) if np.count_nonzero(gaps) > cells.null_count else cells
    return Numbers(values, text, repair=repair)


def _with_decimal_commas(cells: Cells) -> Numbers | None:
    if _holds(cells, "."):
        return None
    return _plain(pc.replace_substring(cells, ",", "."), _("decimal commas"))


def _holds(cells: Cells, character: str) -> bool:
    return any(pc.any(pc.match_substring(part, character)).as_py() for part in (cells[:PROBE], cells))


def _may_be_grouped(cells: Cells) -> bool:
    if not all(cell is None or _UNTELLING.fullmatch(cell) for cell in cells[:PROBE].to_pylist()):
        return False
    return _holds(cells, ".") or _holds(cells, ",")


def _plain_characters(cells: Cells) -> Cells:
    """Typographic minus signs, no-break spaces and full-width digits, as their ASCII twins."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    # Only these are normalised: a general rule would turn 10² into 102.
    wide = pc.match_substring_regex(cells, "^[ -~０-９．，－＋\u00a0\u2009\u202f−’]*$")
    return pc.replace_substring(pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells), "−", "-")


def _by_pattern(cells: Cells, grid: Grid, one_locale: bool, grouping: str = "") -> Numbers:
    cells = _plain_characters(cells)
    cells = blank_out(cells, pc.match_substring_regex(cells, f"^(?:{MISSING})$"))
    if (numbers := _plain(cells)) and not _may_be_grouped(cells):
        return numbers
    fits = {mark: matches(cells, pattern) for mark, pattern in NUMBER.items()}
    proofs = {mark: int((fits[mark] & ~fits[_OTHER_MARK[mark]]).sum()) for mark in NUMBER}
    mark = max(proofs, key=proofs.__getitem__)
    unread = flags(cells.is_valid()) & ~fits[mark]
    if not proofs[mark] and not unread.any():
        held = [each for each in _OTHER_MARK if _holds(cells, each)]
        is_grouped = len(held) == 1 and held[0] in grouping
        mark = _OTHER_MARK[held[0]] if is_grouped else _mark_from_file(cells, grid, one_locale)
    elif mark == "," and grid.separator is None:
        # A typed number's point is a decimal point, even next to text that has decimal commas.
        unread |= matches(cells, _TWO_WAYS) & fits["."] & flags(pc.match_substring(cells, "."))
    cells = blank_out(cells, pa.array(unread))
    repairs = [_("decimal commas")] if mark == "," and _holds(cells, ",") else []
    for gap in _OTHER_MARK[mark] + GROUPING:
        if _holds(cells, gap):
            cells = pc.replace_substring(cells, gap, "")
            repairs.append(_("thousands separators"))
    cells = pc.replace_substring(cells, ",", ".") if mark == "," else cells
    repair = in_words(list(dict.fromkeys(repairs))) or None
    return Numbers(cells.cast(pa.float64()).to_numpy(), cells, np.flatnonzero(unread), repair)


def _mark_from_file(cells: Cells, grid: Grid, one_locale: bool) -> str:
    """The decimal mark of a column that fits both: as the other columns show it, or the separator."""
    rows = np.flatnonzero(matches(cells, _TWO_WAYS))
    if not len(rows):
        return "."
    written = "," if _holds(cells, ",") else "."
    usual = "," if grid.separator == ";" else "."
    if not _holds(cells, _OTHER_MARK[written]):
        # 850 and 640 among 7.269 and 1.200 are how a spreadsheet groups whole numbers.
        has_hundreds = len(pc.unique(cells.filter(pa.array(matches(cells, "[+-]?[1-9][0-9]{2}"))))) > 1
        if written == "." and (grid.separator is None or (grid.separator == "," and not has_hundreds)):
            return "."
        shown = grid.marks_shown
        if shown == {written} or (one_locale and shown == {usual}):
            return min(shown)
        # So is 1,200 among 950: what writes a decimal's last zeros would have written 950,000.
        is_padded = matches(cells, f".*[{written}]..0").any() and matches(cells, "[+-]?[1-9][0-9]*").any()
        if one_locale and not shown and written != usual and (has_hundreds or is_padded):
            return usual
        # Among numbers with three decimals, whole ones would be rare; among thousands they are common.
        if not shown and written == usual and len(rows) == len(cells) - cells.null_count:
            return written
    example = str(cells[int(rows[0])])
    decimal, thousands = example.replace(",", "."), example.replace(",", "").replace(".", "")
    message = ngettext(
        "{count} number could be read two ways: “{example}” on line {line} may mean {decimal} or "
        "{thousands}. Save the file with commas between cells, a decimal point, no thousands separator, and "
        "as many decimals in every number.",
        "{count:,} numbers could be read two ways: “{example}” on line {line} may mean {decimal} or "
        "{thousands}. Save the file with commas between cells, a decimal point, no thousands separator, and "
        "as many decimals in every number.",
        len(rows),
        example=example,
        line=grid.line(rows[0]),
        decimal=decimal,
        thousands=thousands,
    )
    raise Refusal(Fault("ambiguous_numbers", message))
