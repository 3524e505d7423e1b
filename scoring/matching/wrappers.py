"""Single values that a program printed with their type around them, such as `tensor(0.3)` or `['cat']`."""

import pyarrow.compute as pc

from scoring.reading.grid import Cells

_VALUE = r"""(?:b?'([^']*)'|b?"([^"]*)"|([\w.+-]+))"""
_TYPE = r"(?:(?:np|numpy|torch|tf)\.\w+|[tT]ensor|[aA]rray|matrix|Decimal|[fF]loat\d*|[iI]nt\d*|c|list)"
_PATTERNS = (
    rf"{_TYPE}\(\[* *{_VALUE} *\]*(?:, *[a-z_]+=.*)?\)",
    rf"(?:Any|Float\d\d|Int\d\d)?\[+ *{_VALUE} *;*\]+",
    rf"\({_VALUE},\)",  # Without the comma it may be an accountant's negative number.
    r"""b?'([^']*)'|="([^"]*)"|np\.(True|False)_""",
)


def unwrap(cells: Cells) -> Cells:
    """The same object if no cell is wrapped."""
    if not pc.any(pc.match_substring_regex(cells, r"""[])'"_]$""")).as_py():
        return cells
    for pattern in _PATTERNS:
        if pc.any(pc.match_substring_regex(cells, f"^(?:{pattern})$")).as_py():
            cells = pc.replace_substring_regex(cells, f"^(?:{pattern})$", r"\1\2\3")
    return cells
