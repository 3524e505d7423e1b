"""Translation of what Podium says. A site has one language, as its boards, logs and findings are shared.

So a message can be translated wherever it is written, even as a module loads, and is a plain string. This
reads the same catalogue as Django does for the templates.
"""

import gettext
import os

LANGUAGE = os.environ.get("PODIUM_LANGUAGE") or "en_GB"
CATALOGUES = os.environ.get("PODIUM_LOCALE_DIR", "")

_catalogue = (
    gettext.translation("django", CATALOGUES, [LANGUAGE], fallback=True)
    if CATALOGUES
    else gettext.NullTranslations()
)


def _(message: str, /, **values: object) -> str:
    """`_("Line {line:,} is empty.", line=7)`. With no values, braces are left as they are."""
    translated = _catalogue.gettext(message)
    return _filled(translated, message, values) if values else translated


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """`ngettext("{count} row", "{count:,} rows", 7)`."""
    translated = _catalogue.ngettext(one, many, int(count))
    return _filled(translated, one if count == 1 else many, values | {"count": count})


def _filled(translated: str, english: str, values: dict[str, object]) -> str:
    """Fills in the values, falling back on the English.

    msgfmt can't check a name such as `{count:,}`, and a translator's slip must not stop an upload.
    """
    try:
        return translated.format_map(values)
    except (AttributeError, LookupError, TypeError, ValueError):
        return english.format_map(values)
