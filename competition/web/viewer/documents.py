"""Notebooks, R Markdown, Quarto and Markdown, as blocks."""

import json
import re
from itertools import islice
from typing import Any

from competition.web.viewer.blocks import MAX_BLOCKS, Blocks
from scoring.language import _

_RASTER_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
# Every JSON object or list costs far more memory than its two characters.
_MAX_JSON_CONTAINERS = 200_000
_EMBEDDED_PICTURE = re.compile(r"!\[[^][\n]{0,200}\]\(data:image/(?:png|jpeg|gif|webp);base64,([\w+/=]*+)\)")
_FRONT_MATTER = re.compile(r"---[ \t\r]*\n.{0,5000}?\n---[ \t\r]*\n", re.DOTALL)


def add_markdown(blocks: Blocks, text: str) -> None:
    """A document's YAML head is shown as code, and its chunks are Markdown's own fences."""
    if head := _FRONT_MATTER.match(text):
        blocks.text("code", head[0])
        text = text[head.end() :]
    for index, piece in enumerate(_EMBEDDED_PICTURE.split(text, MAX_BLOCKS)):
        if index % 2:
            blocks.encoded_picture(piece)
        else:
            blocks.markdown(piece)


def add_notebook(blocks: Blocks, text: str) -> None:
    try:
        is_small = text.count("{") + text.count("[") <= _MAX_JSON_CONTAINERS
        notebook = json.loads(text) if is_small else None
    except (ValueError, RecursionError):
        notebook = None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        blocks.text("note", _("This can't be read as a notebook, so it is shown as text."))
        blocks.text("code", text)
        return
    for cell in _objects(notebook["cells"]):
        if blocks.is_full:
            return
        if cell.get("cell_type") == "markdown":
            add_markdown(blocks, _joined(cell.get("source")))
        else:
            blocks.text("code", _joined(cell.get("source")))
        if isinstance(attachments := cell.get("attachments"), dict):
            for data in islice(_objects(list(attachments.values())), MAX_BLOCKS):
                _add_display(blocks, data)
        for output in _objects(cell.get("outputs")):
            if blocks.is_full:
                return
            if isinstance(display := output.get("data"), dict):
                _add_display(blocks, display)
            else:
                blocks.text("output", _joined(output.get("text")) or _joined(output.get("traceback"), "\n"))


def _add_display(blocks: Blocks, data: dict[str, Any]) -> None:
    """Of the forms that an output has, a raster picture or else plain text. Never HTML, SVG or script."""
    if kind := next((kind for kind in _RASTER_TYPES if kind in data), None):
        blocks.encoded_picture(_joined(data[kind]))
        return
    plain = _joined(data.get("text/plain"))
    if "text/markdown" in data and (not plain or plain.startswith("<IPython")):
        blocks.markdown(_joined(data["text/markdown"]))
        return
    blocks.text("output", plain)
    if data and (not plain or plain.startswith("<IPython") or "image/svg+xml" in data):
        blocks.text("note", _("An output in HTML, SVG or script is left out."))


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _joined(lines: object, between: str = "") -> str:
    """A notebook's text is a string or a list of them."""
    if isinstance(lines, list):
        return between.join(line for line in lines if isinstance(line, str))
    return lines if isinstance(lines, str) else ""
