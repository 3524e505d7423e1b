"""The site's settings, in a throw-away data folder.

In-process tests use SQLite, or a PostgreSQL that `--postgres` starts or PODIUM_TEST_DATABASE_URL names.
"""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="podium-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["PODIUM_DATA_DIR"] = _folder
for _name in ("DATABASE_URL", "REDIS_URL", "PODIUM_URL", "PODIUM_SMTP_HOST"):
    os.environ.pop(_name, None)
if _url := os.environ.get("PODIUM_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = _url
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_name, "1")

from competition.config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists the static files when it is first used.
WHITENOISE_AUTOREFRESH = True
