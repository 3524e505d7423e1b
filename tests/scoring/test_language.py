from gettext import NullTranslations

import pytest

from scoring import language


@pytest.mark.parametrize(
    ("translation", "shown"),
    [
        ("{count:,} Zeilen", "1,200 Zeilen"),
        *((slip, "1,200 rows") for slip in ("{zahl}", "{count", "{count.x}", "{count[0]}")),
    ],
)
def test_a_translation_with_a_slip_gives_way_to_english(monkeypatch, translation, shown):
    catalogue = NullTranslations()
    catalogue.gettext = catalogue.ngettext = lambda *_: translation
    monkeypatch.setattr(language, "_catalogue", catalogue)
    assert language._("{count:,} rows", count=1200) == shown
    assert language.ngettext("{count} row", "{count:,} rows", 1200) == shown
