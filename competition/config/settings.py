"""Every setting, read from the environment. docs/deployment.md lists the variables."""

import gc
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from competition.config.secret_key import stored_secret_key
from competition.core.paths import TEMPLATES as TEMPLATE_DIR
from competition.core.paths import data_dir
from scoring.language import CATALOGUES, LANGUAGE
from scoring.limits import Limits

# Every process loads this file first. Modules and cached boards live long, and by default the collector would
# walk them all for a third of start-up, and again during every large page.
gc.set_threshold(50_000, 10, 100)

env = os.environ.get

DATA_DIR = data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = False
SECRET_KEY = env("PODIUM_SECRET_KEY") or stored_secret_key(DATA_DIR)
LIMITS = Limits.from_environment()

# Without an address the site answers to any name, as a laptop in a classroom must. Links in mail are
# never built from a request's Host header, so that is safe.
SITE_URL = env("PODIUM_URL", "").rstrip("/")
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname or "", "localhost", "127.0.0.1", "[::1]"] if SITE_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
BEHIND_HTTPS_PROXY = SITE_URL.startswith("https://")
if BEHIND_HTTPS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    # Browsers' preload list binds a whole domain for good: its owner's decision, not a course's.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "competition.core",
    "competition.accounts",
    "competition.courses",
    "competition.identities",
    "competition.hosting",
    "competition.teams",
    "competition.submissions",
    "competition.leaderboards",
    "competition.baselines",
    "competition.notices",
    "competition.simulations",
    "competition.leagues",
    "competition.handins",
    "competition.handouts",
    "competition.grading",
    "competition.integrity",
    "competition.team_rules",
    "competition.corrections",
    "competition.publishing",
    "competition.people",
    "competition.api.kaggle",
    "competition.lms",
    "competition.web",
    "competition.ops",
]

# Ninja's middleware for this would read every PUT as a form. `reads_put_form` does it for one route.
NINJA_FIX_REQUEST_FILES_METHODS: set[str] = set()
MIDDLEWARE = [
    "competition.web.middleware.ProtectiveHeaders",
    "competition.web.middleware.hold_files",
    "competition.web.middleware.RedirectsAsHeaders",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "competition.api.errors.UniformErrors",
    "competition.web.receipts.RepeatedForms",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "competition.web.middleware.ErrorPages",
]
ROOT_URLCONF = "competition.config.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["competition.web.filters", "django.templatetags.i18n"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "competition.identities.campus.template_context",
            ],
        },
    }
]
FORM_RENDERER = "competition.web.forms.base.FormRenderer"

# Served straight from the packages, so that there is no collecting step to forget.
STATIC_URL = "/static/"
STATICFILES_DIRS = [
    TEMPLATE_DIR / "static",
    # Swagger UI. As an installed app, Django Ninja would slow the start of every job.
    Path(find_spec("ninja").origin).with_name("static"),  # type: ignore[union-attr, arg-type]
]
WHITENOISE_USE_FINDERS = True

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "competition.core.storage.DurableStorage",
        "OPTIONS": {"location": DATA_DIR / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET := env("PODIUM_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "competition.core.s3.BucketStorage",
        "OPTIONS": {"bucket_name": S3_BUCKET, "endpoint_url": env("PODIUM_S3_ENDPOINT") or None},
    }
# Each takes a damaged file's key, and stores the file again if it is one that it can derive.
FILE_REBUILDERS = [
    "competition.submissions.predictions.rebuild_values",
    "competition.hosting.rebuilding.rebuild_data",
    "competition.simulations.rebuilding.rebuild_draws",
]
# An upload is read whole anyway, so a temporary file would only add a copy.
FILE_UPLOAD_MAX_MEMORY_SIZE = 64_000_000
# A form may name each of a table's columns.
DATA_UPLOAD_MAX_NUMBER_FIELDS = LIMITS.columns + 5_000

# The threshold applies only to the queries of core/prepared.py.
POSTGRES_OPTIONS = {"connect_timeout": 5, "prepare_threshold": 1}
DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(url)
    if (url := env("DATABASE_URL"))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "podium.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # IMMEDIATE takes the write lock at BEGIN, which is SQLite's counterpart of SELECT FOR UPDATE.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # FULL: an acknowledged upload survives a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    DATABASES["default"]["OPTIONS"] = POSTGRES_OPTIONS | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env("REDIS_URL", "")

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["competition.accounts.sessions.Backend"]
SESSION_ENGINE = "competition.accounts.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
SESSION_COOKIE_NAME = "podium_session"
CSRF_COOKIE_NAME = "podium_csrf"
CSRF_FAILURE_VIEW = "competition.web.errors.expired_form"

CAMPUS_NAME = env("PODIUM_CAMPUS_NAME") or "Campus ID"
CAMPUS_DOMAINS = env("PODIUM_CAMPUS_DOMAINS", "").lower().split()
OIDC_ISSUER = env("PODIUM_OIDC_ISSUER", "")
OIDC_CLIENT_ID = env("PODIUM_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = env("PODIUM_OIDC_CLIENT_SECRET", "")
SAML_METADATA = env("PODIUM_SAML_METADATA", "")

EMAIL_HOST = env("PODIUM_SMTP_HOST", "")
EMAIL_PORT = int(env("PODIUM_SMTP_PORT") or 587)
EMAIL_HOST_USER = env("PODIUM_SMTP_USER", "")
EMAIL_HOST_PASSWORD = env("PODIUM_SMTP_PASSWORD", "")
EMAIL_USE_SSL = env("PODIUM_SMTP_SECURITY") == "tls"
EMAIL_USE_TLS = env("PODIUM_SMTP_SECURITY") not in ("tls", "none")
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env("PODIUM_MAIL_FROM") or f"podium@{urlsplit(SITE_URL).hostname or 'localhost'}"

LANGUAGE_CODE = LANGUAGE.lower().replace("_", "-")
LOCALE_PATHS = [CATALOGUES] if CATALOGUES else []
TIME_ZONE = "UTC"
USE_TZ = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "competition.core.logs.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # A 4xx answer is routine.
        "django.request": {"level": "ERROR"},
        "django.security.csrf": {"level": "ERROR"},
    },
}
