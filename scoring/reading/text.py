"""Turns a text file into UTF-8 that the CSV parser can split."""

import codecs
import re

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.formats import not_a_table
from scoring.reading.wording import quote

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS = [*_UNICODE, "cp1252", "cp1250", "mac_roman"]
# Left to itself, the detector takes short Western files for other code pages.
_WESTERN_HEAD_START = 0.4
_HEAD = 1 << 16
_STEP = 1 << 20
_WORD = re.compile(r"[^\0-@\[-`{-\x7f\xa0]{2,40}")
# What the letters of other code pages become when they are read as Western ones.
_ODD = re.compile(
    r"""[^\0-\x7f]{4} | [^\W\0-\xffœšž] | (?-i:Ÿ|[a-z][À-ÞŠŽŒ])  # another script, or a capital within a word
    | [a-z][¹³¼¾±¶¥¦¿º][a-z] | [a-z]{3}[³¿] | ^[£¯ª][aeiouyóê][a-z] | £ó  # signs for ą, ł, ż and ş
    | ñ(?![aeiouáéíóú]) | ã(?![oes]|$) | õ(?!e) | [^o]û(?![clnrt]) | [ìù][a-z] | œ(?![uidnt])
    | ç[b-df-hj-np-tv-z] | [io]æ$ | [jwz]ê | âj | [dgj-nprs]ë
    | è[aeiouáíý] | [aeáíý]è(?!l|ix) | [aeiouáí]ø | ø[oáíéý] | ^[pt]ø[ei] | [a-z][‰ˆ‡˜] | [‰ˆ‡˜][a-z]""",
    re.I | re.X,
)


def to_utf8(data: bytes, *, may_ask: bool = False) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding had to be guessed. With `may_ask`, a doubt is a Refusal."""
    if b"\0" not in data[:4] and _is_utf8(data):
        return data, []
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    )
    found = min(
        readings,
        key=lambda r: r.chaos - _WESTERN_HEAD_START * ("cp1252" in r.could_be_from_charset),
        default=None,
    )
    if found and found.encoding.startswith("utf"):
        return str(found).encode(errors="replace"), []
    if not found and (not may_ask or b"\0" in data[:_HEAD]):
        raise not_a_table(_("a binary file, or text in an unknown encoding (UTF-8 is safe)"))
    text = str(found or "")
    if may_ask and (not text or _odd_word(text)):
        # The detector counts the accents of Finnish as chaos, and then prefers Mac Roman's p‰‰sy.
        western = next((str(each) for each in readings if "cp1252" in each.could_be_from_charset), "")
        if not western or _odd_word(western):
            raise _unclear(western or text)
        text = western
    note = _(
        "The file is not UTF-8, so its letters were guessed, as in {word}. If that is wrong, save it as "
        "UTF-8.",
        word=quote(word[0] if (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)) else ""),
    )
    return text.encode(errors="replace"), [note] if word else []


def _odd_word(text: str) -> str:
    """The first accented word that is spelled as no Western word is, if over one in 25 is like that.

    The detector can't settle it: Győr and Gyõr, like Genève and Genčve, have the same chaos, and the
    coherence of a table's few words follows their plain letters.
    """
    start = max(first.start() - 40, 0) if (first := re.search(r"[^\0-\x7f]", text)) else 0
    words = [word for word in dict.fromkeys(_WORD.findall(text, start, start + _STEP)) if not word.isascii()]
    # Icelandic has the bytes of Turkish ğ, ş and ı, but hardly goes without these vowels.
    is_icelandic = any(re.search("[áíóú]", word, re.I) for word in words)
    odd = [w for w in words if _ODD.search(w) or (not is_icelandic and re.search("[ðþý]", w, re.I))]
    return odd[0] if 25 * len(odd) > len(words) else ""


def _unclear(text: str) -> Refusal:
    message = _(
        "The file is not UTF-8, and its encoding is unclear. Choose the encoding, or save it as CSV UTF-8."
    )
    if word := _odd_word(text):
        line = text.count("\n", 0, text.find(word)) + 1
        message += " " + _("Line {line} would be read as {word}.", line=line, word=quote(word))
    return Refusal(Fault("unclear_encoding", message))


def even_lines(text: bytes) -> bytes:
    """Leaves lines that end in LF or CRLF, and drops a byte-order mark or a code fence around them."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text[:_HEAD] and re.search(rb"\r[^\n]", text[:_HEAD]):
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text.startswith(b"```"):
        text = text[max(text.find(b"\n"), 0) :].rstrip().removesuffix(b"```")
    return text.removesuffix(b"\x1a")


def close_up(text: bytes, separator: str) -> bytes:
    """Drops spaces that would hide an opening quote from the parser, or count as empty cells."""
    if separator == " " and any(gap in text for gap in (b"  ", b"\n ", b" \n", b" \r")):
        pattern = r'("[^"]*")|(?m:^ +)| +(\r?\n)| +$|( ) +'
    elif f'{separator} "'.encode() in text[:_HEAD] and separator != " ":
        pattern = rf'((?m:^)"(?:[^"]|"")*")|(\x{ord(separator):02x}) *("(?:[^"]|"")*")'
    else:
        return text
    closed: bytes = pc.replace_substring_regex(_as_one_cell(text), pattern, r"\1\2\3")[0].as_py()
    return closed


def count_byte(text: bytes, byte: bytes) -> int:
    """Counts a byte, several times quicker than `bytes.count`."""
    codes = np.frombuffer(text, np.uint8)
    return sum(
        int(np.count_nonzero(codes[at : at + _STEP] == ord(byte))) for at in range(0, len(codes), _STEP)
    )


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or _as_one_cell(data).cast(pa.large_string()) is not None
    except pa.ArrowInvalid:
        return False


def _as_one_cell(data: bytes) -> pa.Array:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
