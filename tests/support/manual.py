"""The manual's text, so that tests can run its examples as they stand."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def section(page, heading):
    """From a second-level heading to the next."""
    text = (DOCS / page).read_text("utf-8")
    return text[text.index(f"\n## {heading}\n") + 1 :].split("\n## ")[0]


def blocks(text, language):
    return [code for name, code in FENCE.findall(text) if name == language]


def block(page, heading, language):
    (code,) = blocks(section(page, heading), language)
    return code
