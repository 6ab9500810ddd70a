"""Django's settings, from the environment. `docs/operation.md` lists the variables."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from tzlocal import get_localzone_name

from gradecast.web import APPS

DATA_FOLDER = Path(os.environ.get("GRADECAST_DATA") or "gradecast-data").absolute()
PUBLIC_URL = (os.environ.get("GRADECAST_URL") or "http://127.0.0.1:8000").rstrip("/").lower()
CAS_URL = os.environ.get("GRADECAST_CAS", "")
CAS_VERSION = os.environ.get("GRADECAST_CAS_VERSION") or "2"
# Set by `gradecast demo --serve` alone.
DEMO = bool(os.environ.get("GRADECAST_DEMO"))

KEY_FILE = DATA_FOLDER / "secret-key"
SECRET_KEY = KEY_FILE.read_text("ascii") if KEY_FILE.exists() else ""
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).netloc.removesuffix(f":{urlsplit(PUBLIC_URL).port}"), "127.0.0.1", "localhost"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
HTTPS = PUBLIC_URL.startswith("https:")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# Browsers share cookies between ports, and the demo must not sign anyone out of a real site.
SESSION_COOKIE_NAME = "gradecast_demo" if DEMO else "gradecast"
# Offices share their computers: a session lasts a working day at most.
SESSION_COOKIE_AGE, SESSION_EXPIRE_AT_BROWSER_CLOSE = 10 * 3600, True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "axes",
    *(f"gradecast.web.{app}" for app in APPS),
]
MIDDLEWARE = [
    "gradecast.web.health.answer_checks",
    "django.middleware.security.SecurityMiddleware",
    "gradecast.web.pages.headers.protect",
    "gradecast.web.addresses.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "gradecast.web.urls"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_FAILURE_VIEW = "gradecast.web.pages.errors.expired"
# A term's class sheets may come as a file each.
DATA_UPLOAD_MAX_NUMBER_FILES = DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
# In a larger request Django keeps a temporary file open for each, and a process may have as few as 256 open.
FILE_UPLOAD_MAX_MEMORY_SIZE = 128 << 20
# The API's 10,000 rows of JSON, with a registrar's columns in escaped Chinese.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 << 20

SQLITE_FILE = DATA_FOLDER / "gradecast.sqlite3"
SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": SQLITE_FILE,
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        "timeout": 30,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
DATABASE_URL = os.environ.get("DATABASE_URL")
DATABASES = {"default": SQLITE}
if DATABASE_URL:
    POSTGRESQL = dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
    DATABASES["default"] = {**POSTGRESQL, "OPTIONS": {"connect_timeout": 10, **POSTGRESQL.get("OPTIONS", {})}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.Account"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "gradecast.web.accounts.codes.CodeBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 3600
# A campus shares one address, so failures count against the account, and no address is kept.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_CLIENT_IP_CALLABLE = "gradecast.web.accounts.throttle.no_address"
AXES_LOCKOUT_CALLABLE = "gradecast.web.accounts.throttle.locked_out"
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_SENSITIVE_PARAMETERS = ["username", "code", "password", "repeated"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]

LANGUAGES = [("zh-hans", "中文"), ("en", "English")]
LANGUAGE_CODE, LANGUAGE_COOKIE_AGE = "zh-hans", 365 * 24 * 3600
TIME_ZONE = os.environ.get("GRADECAST_TIME_ZONE") or get_localzone_name() or "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "gradecast.web.logs.Impersonal"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "gradecast": {"level": "WARNING" if DEMO else "INFO"},
        # Their warnings are about single requests: a wrong password, a page that is not there.
        **{name: {"level": "ERROR"} for name in ("axes", "django", "waitress")},
    },
}
