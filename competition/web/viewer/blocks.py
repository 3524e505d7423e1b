"""The pieces that a shown file is made of, and the bounds on how much of them one page takes."""

import io
import re
from base64 import b64decode, b64encode
from typing import Literal, NamedTuple

from django.utils.safestring import mark_safe

from competition.web.prose import as_html
from scoring.language import _

MAX_BLOCKS = 1_000
MAX_CHARACTERS = 400_000
MAX_OUTPUT_CHARACTERS = 8_000
# Markdown is slow to render, so any more is shown as typed.
MAX_MARKDOWN_CHARACTERS = 40_000
MAX_PICTURE_BYTES = 8_000_000
MAX_PIXELS = 100_000_000
MAX_READ_BYTES = 30_000_000

# A terminal's colours, and what a page can't hold: control characters and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")

TextKind = Literal["heading", "code", "output", "note"]


class Block(NamedTuple):
    kind: TextKind | Literal["prose", "picture"]
    content: str  # text; for prose, sanitised HTML; for a picture, a data address


class Blocks:
    """Collects blocks, of one file or several, until its budget is spent."""

    def __init__(self) -> None:
        self.items: list[Block] = []
        self.is_full = False
        self.bytes_left = MAX_READ_BYTES
        self._characters = self._markdown = self._picture_bytes = self._pixels = 0

    def text(self, kind: TextKind, text: str) -> None:
        room = MAX_CHARACTERS - self._characters
        if kind == "output" and len(text) > MAX_OUTPUT_CHARACTERS:
            half = MAX_OUTPUT_CHARACTERS // 2
            gap = _("[{count:,} characters are left out]", count=len(text) - 2 * half)
            text = f"{text[:half]}\n{gap}\n{text[-half:]}"
        self._characters += min(len(text), room)
        if shown := _printable(text[:room]):
            self._add(Block(kind, shown))
        if len(text) > room:
            self._stop()

    def markdown(self, text: str) -> None:
        if self._markdown + len(text) > MAX_MARKDOWN_CHARACTERS:
            self.text("code", text)
        elif text.strip():
            self._markdown += len(text)
            self._add(Block("prose", mark_safe(as_html(_printable(text)))))

    def encoded_picture(self, text: str) -> None:
        try:
            self.picture(b64decode(text))
        except ValueError:
            self.text("note", _("A damaged picture is left out."))

    def picture(self, content: bytes) -> None:
        """Takes the kind from the bytes, and only those kinds that can hold no script or address."""
        from PIL import Image

        try:
            with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
                kind, pixels = str(image.format).lower().replace("mpo", "jpeg"), image.width * image.height
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            kind, pixels = "", MAX_PIXELS + 1
        except (OSError, ValueError, SyntaxError, EOFError):
            self.text("note", _("A damaged picture is left out."))
            return
        if self._pixels + pixels > MAX_PIXELS or self._picture_bytes + len(content) > MAX_PICTURE_BYTES:
            self.text("note", _("A picture is left out, as the page has no room for it."))
            return
        self._pixels += pixels
        self._picture_bytes += len(content)
        self._add(Block("picture", f"data:image/{kind};base64,{b64encode(content).decode()}"))

    def _add(self, block: Block) -> None:
        if len(self.items) >= MAX_BLOCKS:
            self._stop()
        if not self.is_full:
            self.items.append(block)

    def _stop(self) -> None:
        if not self.is_full:
            self.items.append(Block("note", _("The rest is too long to show. Download the file to read it.")))
        self.is_full = True


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", re.sub(r"\r\n?", "\n", text)).strip("\n")
