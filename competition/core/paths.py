"""Where Podium's own files and an installation's data live."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries templates and fixtures inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

IMPORT_ROOT = _PACKAGE.parent
TEMPLATES = _ROOT / "templates"
FIXTURES = _ROOT / "fixtures"


def data_dir() -> Path:
    chosen = os.environ.get("PODIUM_DATA_DIR")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("podium", appauthor=False)
