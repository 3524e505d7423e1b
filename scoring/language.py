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
    return translated.format_map(values) if values else translated


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """`ngettext("{count} row", "{count:,} rows", 7)`."""
    return _catalogue.ngettext(one, many, int(count)).format(count=count, **values)
