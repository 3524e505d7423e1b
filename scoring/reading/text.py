"""Turns a text file into UTF-8 that the CSV parser can split."""

import codecs
import re

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import CharsetMatch, CharsetMatches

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
    text = _undisputed(found, readings) if may_ask else str(found)
    note = _(
        "The file is not UTF-8, so its letters were guessed, as in {word}. If that is wrong, save it as "
        "UTF-8.",
        word=quote(word[0] if (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)) else ""),
    )
    return text.encode(errors="replace"), [note] if word else []


def _undisputed(found: CharsetMatch | None, readings: CharsetMatches) -> str:
    """The Western reading, unless its words depend on the code page: no byte tells Győr from Gyõr."""
    western, central = (
        next((str(each) for each in readings if name in each.could_be_from_charset), "")
        for name in ("cp1252", "cp1250")
    )
    words = re.finditer(r"[^\W\d]{2,40}", central if western not in ("", central) else "")
    disputed = next((word for word in words if word[0] != western[word.start() : word.end()]), None)
    if western and not disputed and str(found) in (western, central):
        return western
    message = _(
        "The file is not UTF-8, and its encoding is unclear. Choose the encoding, or save it as CSV UTF-8."
    )
    if disputed:
        message += " " + _(
            "Line {line} has {western} in windows-1252 (Western Europe), but {central} in windows-1250 "
            "(Central Europe).",
            line=western.count("\n", 0, disputed.start()) + 1,
            western=quote(western[disputed.start() : disputed.end()]),
            central=quote(disputed[0]),
        )
    raise Refusal(Fault("unclear_encoding", message))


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
