"""Starting Django on a data folder, which is made and migrated as needed. Import this before any model."""

import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import django
from django.core.management import call_command
from django.db import DatabaseError

from gradecast.messages import InputError, Message
from gradecast.reports.mail import MailServer

IDENTITY = "identity"


def open_site(data: Path, create: bool = False) -> None:
    """Only with `create` may the folder be a new one: a slip in its name must not start an empty site."""
    if not create and not (data / IDENTITY).exists():
        raise InputError(Message("serve.no_site", folder=str(data)))
    _check_environment()
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("secret-key", IDENTITY):
            _write_once(data / name, secrets.token_hex(32 if name == "secret-key" else 16))
    except OSError as error:
        raise InputError(Message("output.cannot_write", file=str(data), why=error.strerror)) from None
    set_up(data)
    try:
        if create:
            call_command("migrate", verbosity=0, interactive=False)
        _check_identity(data)
    except DatabaseError as error:
        raise InputError(Message("serve.database", why=str(error).strip())) from None


def set_up(data: Path) -> None:
    # Whatever the site writes holds students' records, and is for its own user alone.
    os.umask(0o077)
    os.environ |= {"GRADECAST_DATA": str(data.absolute()), "DJANGO_SETTINGS_MODULE": "gradecast.web.settings"}
    django.setup()


def _write_once(path: Path, text: str) -> None:
    if not path.exists():
        draft = path.with_suffix(".part")
        with open(draft, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _check_environment() -> None:
    MailServer.from_environment()
    for name in ("GRADECAST_URL", "GRADECAST_CAS"):
        if url := os.environ.get(name):
            try:
                parts = urlsplit(url)
                sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.query
            except ValueError:
                sound = False
            if not sound or (name == "GRADECAST_URL" and parts.path.strip("/")):
                raise InputError(Message("serve.bad_url", name=name, url=url))


def _check_identity(data: Path) -> None:
    """With another site's database, or a new one, the worker would take every stored file for a leftover."""
    from gradecast.web import store
    from gradecast.web.accounts.models import School

    identity, school = (data / IDENTITY).read_text("ascii"), School.get()
    if not school.identity and not any(store.place("").glob(store.FOLDER_NAME)):
        school.identity = identity
        school.save()
    if school.identity != identity:
        raise InputError(Message("serve.other_site", folder=str(data)))
