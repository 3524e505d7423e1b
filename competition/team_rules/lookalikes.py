"""Whether a reader could take one name for another."""

import re
import unicodedata
from functools import lru_cache

# Cyrillic and Greek letters, and digits, by the Latin letter that they resemble in upper or lower case.
_TWINS = {
    "a": "аα", "b": "вβь", "c": "сϲ", "d": "ԁ", "e": "еε", "h": "нηһ", "j": "јϳ", "k": "кκ", "l": "i1|ӏіι",
    "m": "мμ", "n": "ν", "o": "0оο", "p": "рρ", "q": "ԛ", "s": "ѕ", "t": "тτ", "v": "ѵ", "w": "ԝ",
    "x": "хχ", "y": "уυү", "z": "ζ",
}  # fmt: skip
_TO_LATIN = {ord(twin): latin for latin, twins in _TWINS.items() for twin in twins}
_LATIN_VARIANT = re.compile(r"LATIN .*?LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT )?(\w)(?: WITH .*)?")
_UNSEEN = re.compile("COMBINING|VARIATION SELECTOR|FILLER|BRAILLE PATTERN BLANK")
_JOINERS = "\u200c\u200d"  # Persian and emoji need them
_TITLES = "dr prof professor mr mrs ms ta the staff instructor assistant baseline".translate(
    _TO_LATIN
).split()


def tidy_name(name: str) -> str:
    """With single spaces, and without invisible controls, some of which would write it backwards."""
    kept = (char for char in name if unicodedata.category(char) != "Cf" or char in _JOINERS)
    return " ".join("".join(kept).split())


@lru_cache(maxsize=10_000)
def skeletons(name: str) -> frozenset[str]:
    """What is left of a name without case, accents, spacing, punctuation, titles and the order of its words.

    Names that share a skeleton look alike. A name in which nothing is visible has none.
    """
    plain = _plain(name)
    # Letters, numbers, and the marks that many scripts write vowels with.
    spaced = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in plain)
    words = spaced.split() or plain.split()
    untitled = [word for word in words if word not in _TITLES]
    # Team 1.2 is not Team 12, nor Team 2.1.
    numbers = re.findall(r"\d+(?:\D\d+)+", name)
    forms = ("".join(words), "".join(untitled), "".join(sorted(untitled)))
    return frozenset(" ".join([form, *numbers]) for form in forms if form)


def _plain(text: str) -> str:
    letters = []
    for char in unicodedata.normalize("NFKD", text).casefold():
        called, category = unicodedata.name(char, ""), unicodedata.category(char)
        if variant := _LATIN_VARIANT.fullmatch(called):
            letters.append(variant[1].lower())
        elif category != "Cf" and not _UNSEEN.search(called):
            letters.append(char)
    return "".join(letters).translate(_TO_LATIN)
