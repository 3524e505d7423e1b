"""LaTeX as the MathML that browsers draw. Students write it too, so its cost is bounded."""

import html
import re
import unicodedata
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

MAX_LENGTH = 2_000
MAX_DEPTH = 40

# Each repeats its argument, so a few nested ones would fill the memory.
_MULTIPLYING = re.compile(r"\\(def|newcommand|newenvironment|DeclareMathOperator|sideset)(?![a-zA-Z])")
# The converter knows only some environments, and would number each formula's lines from 1.
_RESPELLINGS = {
    r"\\label\{[^{}]*\}|\\(nonumber|notag)(?![a-zA-Z])|\\(begin|end)\{equation\*?\}": " ",
    r"(?<=\\\\)\[[0-9.]+(pt|em|ex|mm)\]": "",
    r"\\(begin|end)\{(?:align|aligned|flalign|split)\*?\}": r"\\\1{align*}",
    r"\\(begin|end)\{align(?:ed)?at\*?\}(?:\{[0-9]\})?": r"\\\1{align*}",
    r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}": r"\\\1{displaylines}",
    r"\\(begin|end)\{dcases\}": r"\\\1{cases}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
    r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
    r"\\[lr]?Vert(?![a-zA-Z])": r"\\|",
    r"\\[lr]?vert(?![a-zA-Z])": "|",
    r"\\arg(?![a-zA-Z])": r"\\operatorname{arg}",
    r"\\tag\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
}
_CHILDREN = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | dict.fromkeys(
    ("msubsup", "munderover"), 3
)
_HATS = {"^": "\u02c6", "~": "\u02dc"}
_OPERATORS = {"~": "∼", ":": ":", ";": ";", "±": "±"}
_TAKES_LIMITS = re.compile(r"(arg\s?)?(min|max)|p?lim|sup|inf")
_LETTER = re.compile(r"(?:LATIN |GREEK )?(?:(SMALL |CAPITAL )LETTER |(DIGIT ))(\w+)")


def mathml(latex: str, *, is_block: bool) -> str | None:
    """Converts LaTeX to MathML that still has to be sanitised. None if it can't be drawn."""
    if len(latex) > MAX_LENGTH or not _is_balanced(latex):
        return None
    for pattern, replacement in _RESPELLINGS.items():
        latex = re.sub(pattern, replacement, latex)
    if _MULTIPLYING.search(latex):
        return None
    try:
        formula = convert_to_element(latex, display="block" if is_block else "inline")
        _adapt(formula, MAX_DEPTH)
    except Exception:  # Besides its own, the converter lets out IndexError, StopIteration and others.
        return None
    return tostring(formula, encoding="unicode", short_empty_elements=False)


def _is_balanced(latex: str) -> bool:
    bare = re.sub(r"\\.", "", latex)
    return bare.count("{") == bare.count("}") and latex.count(r"\begin") == latex.count(r"\end")


def _adapt(element: Element, depth_left: int) -> None:
    """Rewrites the tree as MathML Core, which is all that Chromium has."""
    text = element.text = html.unescape(element.text or "")
    is_unknown = element.tag != "mtext" and len(text) > 1 and text.startswith("\\")
    if is_unknown or not depth_left or len(element) != _CHILDREN.get(element.tag, len(element)):
        raise ValueError("Not a formula")
    if (variant := element.get("mathvariant", "normal")) != "normal":
        element.text = "".join(_in_alphabet(letter, variant) for letter in text)
    elif element.tag == "mi" and text in _OPERATORS:
        element.tag, element.text = "mo", _OPERATORS[text]
    elif element.tag == "mi" and "Γ" <= text <= "Ω":
        element.set("mathvariant", "normal")
    for child in element:
        _adapt(child, depth_left - 1)
    _arrange(element)


def _arrange(element: Element) -> None:
    if element.tag == "msub" and _TAKES_LIMITS.fullmatch(element[0].text or ""):
        element.tag = "munder"
        element[0].set("movablelimits", "true")
    if element.tag == "mover" and element[1].tag == "mo":
        element.set("accent", "true")
        element[1].text = _HATS.get(element[1].text or "", element[1].text)
    if element.tag == "msup" and element[1].text in ("′", "″"):  # The sign is raised already.
        element.tag = "mrow"
    if element.tag in ("mrow", "mtd", "mstyle"):
        _space_functions(element)


def _in_alphabet(letter: str, variant: str) -> str:
    """The letter's bold, script or other variant in Unicode, where a few lack the usual prefix."""
    if not (name := _LETTER.fullmatch(unicodedata.name(letter, ""))):
        return letter
    alphabet = variant.upper().replace("-ITALIC", " ITALIC").replace("BOLD-", "BOLD ")
    for prefix in ("MATHEMATICAL ", ""):
        try:
            return unicodedata.lookup(f"{prefix}{alphabet} {name[1] or name[2]}{name[3]}")
        except KeyError:
            continue
    return letter


def _space_functions(row: Element) -> None:
    r"""Puts thin spaces around functions' names, as TeX does, so that `a \log x` doesn't read "alogx"."""
    spaced = list(row[:1])
    for before, after in pairwise(row):
        is_apart = (_is_function(before) and after.tag != "mo") or (
            _is_function(after) and before.tag != "mo"
        )
        spaced += [Element("mspace", width="0.17em"), after] if is_apart else [after]
    row[:] = spaced


def _is_function(element: Element) -> bool:
    name = element[0] if element.tag in ("msub", "msup") else element
    return name.tag == "mi" and len(name.text or "") > 1
