"""Refusing a mistyped variable before Django meets it."""

import os
from importlib.util import find_spec
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dj_database_url

from gradecast.messages import InputError, Message
from gradecast.reports.mail import MailServer

CAS_VERSIONS = ("1", "2", "3")


def check_environment() -> None:
    MailServer.from_environment()
    for name in ("GRADECAST_URL", "GRADECAST_CAS"):
        if url := os.environ.get(name):
            _check_url(name, url)
    if (version := os.environ.get("GRADECAST_CAS_VERSION")) and version not in CAS_VERSIONS:
        raise InputError(Message("serve.bad_cas_version", value=version, choices=CAS_VERSIONS))
    if zone := os.environ.get("GRADECAST_TIME_ZONE"):
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(Message("serve.bad_time_zone", zone=zone)) from None
    if url := os.environ.get("DATABASE_URL"):
        _check_database(url)


def _check_url(name: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not {*url} & {*"?# "}
    except ValueError:
        sound = False
    if not sound or (name == "GRADECAST_URL" and parts.path.strip("/")):
        raise InputError(Message("serve.bad_url", name=name, url=url))


def _check_database(url: str) -> None:
    """No error repeats the URL, for its password."""
    try:
        named = url.startswith(("postgres://", "postgresql://")) and dj_database_url.parse(url)["NAME"]
    except ValueError:
        named = False
    if not named:
        raise InputError(Message("serve.bad_database_url"))
    if not find_spec("psycopg"):
        raise InputError(Message("serve.needs_psycopg"))
