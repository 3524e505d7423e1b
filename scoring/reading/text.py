"""Turns a text file into UTF-8 that the CSV parser can split."""

import codecs
import re

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.formats import not_a_table
from scoring.reading.wording import quote

_UNICODE = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_USUAL = [*_UNICODE, "cp1252", "cp1250", "mac-roman"]
_OTHERS = ["cp1251", "cp1253", "cp1254", "cp1257", "cp932", "gb18030", "cp949"]
# Left to itself, the detector takes one short Western table in ten for another code page. So Windows-1252 is
# read with this share of the best guess's confidence, and without a question with the second.
_LIKELY_WESTERN, _SURELY_WESTERN = 0.5, 0.7
_HEAD = 1 << 16
_STEP = 1 << 20


def to_utf8(data: bytes, *, may_ask: bool = False) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding had to be guessed. With `may_ask`, a doubt is a Refusal."""
    if b"\0" not in data[:4] and _is_utf8(data):
        return data, []
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data),
        compat_names=False,
        include_encodings=_USUAL + _OTHERS if may_ask else _USUAL,
    )
    if not (best := guesses[0]["encoding"]):
        raise not_a_table(_("a binary file, or text in an unknown encoding (UTF-8 is safe)"))
    text = data.decode(best, errors="replace")
    if best.startswith("utf"):
        return text.encode(errors="replace"), []
    western = sum(each["confidence"] for each in guesses if each["encoding"] == "cp1252")
    is_likely = western >= _LIKELY_WESTERN * guesses[0]["confidence"]
    is_sure = western >= _SURELY_WESTERN * guesses[0]["confidence"] or (best == "mac-roman" and not is_likely)
    if may_ask and not is_sure and text != data.decode("cp1252", errors="replace"):
        message = _(
            "The file is not UTF-8, and its encoding is unclear. It looks like {encoding}, which gives "
            "{word}. Choose the encoding, or save it as CSV UTF-8.",
            encoding=best.replace("cp125", "windows-125"),
            word=quote(_accented_word(text)),
        )
        raise Refusal(Fault("unclear_encoding", message))
    text = data.decode("cp1252", errors="replace") if is_likely else text
    note = _(
        "The file is not UTF-8, so its letters were guessed, as in {word}. If that is wrong, save it as "
        "UTF-8.",
        word=quote(word := _accented_word(text)),
    )
    return text.encode(errors="replace"), [note] if word else []


def _accented_word(text: str) -> str:
    return found[0] if (found := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)) else ""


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
