"""Text as a constant in generated code. Whatever a column or a class is called, it stays text."""

import re
from collections.abc import Callable, Iterable

Literal = Callable[[str], str]
_LINE = 90
# Stata has no escapes, and expands $ and ` even between quotes.
_STATA_PLAIN = re.compile(r"[\w .,:()+=%-]{1,200}")


def python(text: str) -> str:
    written = repr(text)
    return written if '"' in text else f'"{written[1:-1]}"'


def r(text: str) -> str:
    """In ASCII, so that it means the same in every locale."""
    return '"' + re.sub(r'[^ -~]|["\\]', _r_escape, text) + '"'


def _r_escape(match: re.Match[str]) -> str:
    char = match[0]
    return f"\\{char}" if char in '"\\' else f"\\U{{{ord(char):04x}}}"


def stata(text: str) -> str:
    """A string expression."""
    parts = re.findall(f"({_STATA_PLAIN.pattern})|(.)", text, re.DOTALL)
    return " + ".join(f'"{plain}"' if plain else f"uchar({ord(other)})" for plain, other in parts) or '""'


def stata_comment(text: str) -> str:
    return "".join(char if _STATA_PLAIN.match(char) else "?" for char in text[:80])


def markdown(text: str) -> str:
    return re.sub(r"[^\w ,.:-]|_", lambda match: f"&#{ord(match[0])};", text)


def listed(constants: Iterable[str]) -> str:
    """What goes between the brackets of a list, in lines short enough for R's console."""
    lines = [""]
    for constant in constants:
        if lines[-1] and len(lines[-1]) + len(constant) > _LINE:
            lines.append("")
        lines[-1] += f"{constant}, "
    return "\n    ".join(line.rstrip() for line in lines).removesuffix(",")
