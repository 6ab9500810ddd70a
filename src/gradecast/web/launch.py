"""Starting Django on a data folder, which is made and upgraded as needed. Import this before any model."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Literal

import django
from django.conf import settings
from django.db import Error

from gradecast.messages import InputError, Message
from gradecast.reports.files import flush_names, flushed
from gradecast.web import locks, schema
from gradecast.web.environment import check_environment

# The folder's half of what ties it to one database. It has its name only once the database holds the other half.
IDENTITY, NEW_IDENTITY, KEY = "identity", "identity.new", "secret-key"
Tell = Callable[[Message], None]


def open_site(
    data: Path, create: bool = False, if_older: Literal["refuse", "leave"] = "refuse", tell: Tell = lambda _: None
) -> None:
    """Only with `create` may the folder be a new one: a slip in its name must not start an empty site.

    With it, an older version's site is also backed up and upgraded.
    """
    with _refusing_failures(data):
        if not create and not (data / IDENTITY).exists():
            raise InputError(Message("serve.no_site", folder=str(data)))
    with opening(data):
        if not (data / IDENTITY).exists():
            _start(data)
        applied, known = _steps_of_own_database(data), schema.known_steps()
        if applied - known:
            raise InputError(Message("serve.newer", folder=str(data)))
        if applied != known and create:
            _upgrade(data, len(applied), tell)
        elif applied != known and if_older == "refuse":
            raise InputError(Message("serve.older", folder=str(data)))
        locks.keep_using(data)


@contextmanager
def opening(data: Path) -> Iterator[None]:
    """Django is set up on the folder, which is made if need be, and nobody else opens it meanwhile."""
    check_environment()
    os.umask(0o077)
    with _refusing_failures(data):
        # On Windows every file's owner is 0.
        if (data / KEY).exists() and (data / KEY).stat().st_uid != 0 and os.geteuid() == 0:
            raise InputError(Message("serve.not_as_root", folder=str(data)))
        # Made now, its name reaches the disk with the key's.
        (data / "store").mkdir(parents=True, exist_ok=True)
        with locks.alone(data, locks.OPENING, Message("serve.busy", folder=str(data)), locks.PATIENCE_SECONDS):
            if not (data / KEY).exists():
                write_whole(data / KEY, secrets.token_hex(32))
            set_up(data)
            yield


def set_up(data: Path) -> None:
    # Whatever the site writes holds students' records, and is for its own user alone.
    os.umask(0o077)
    os.environ |= {"GRADECAST_DATA": str(data.absolute()), "DJANGO_SETTINGS_MODULE": "gradecast.web.settings"}
    django.setup()


def write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(".part")
    with flushed(draft) as file:
        file.write(text.encode("ascii"))
    draft.replace(path)
    flush_names(path.parent)


@contextmanager
def _refusing_failures(data: Path) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise InputError(Message("serve.database", why=" ".join(str(error).split()))) from None
    except OSError as error:
        raise InputError(Message("serve.folder", folder=str(data), why=error.strerror or str(error))) from None


def _start(data: Path) -> None:
    """A new site. Whatever step this is killed at, the next start finishes it."""
    from gradecast.web import store
    from gradecast.web.accounts.models import School

    if not (data / NEW_IDENTITY).exists():
        write_whole(data / NEW_IDENTITY, secrets.token_hex(16))
    identity = (data / NEW_IDENTITY).read_text("ascii")
    if not schema.applied_steps() and not store.stored_folders():
        with schema.all_or_nothing():
            schema.migrate()
            School(pk=1, identity=identity).save()
    _steps_of_own_database(data, NEW_IDENTITY)
    (data / NEW_IDENTITY).replace(data / IDENTITY)


def _steps_of_own_database(data: Path, identity: str = IDENTITY) -> set[schema.Step]:
    """With another site's database, or a new one, the worker would take every stored file for a leftover."""
    from gradecast.web.accounts.models import School

    # Merely asking would make an empty SQLite file.
    there = settings.DATABASE_URL or settings.SQLITE_FILE.exists()
    applied = schema.applied_steps() if there else set()
    if not applied or not School.objects.filter(identity=(data / identity).read_text("ascii")).exists():
        raise InputError(Message("serve.other_site", folder=str(data)))
    return applied


def _upgrade(data: Path, steps: int, tell: Tell) -> None:
    from gradecast.web.backups.writing import back_up

    with locks.alone(data, locks.USING, Message("serve.upgrade_in_use", folder=str(data))):
        # A failed upgrade that is tried again and again writes the same file, and does not fill the disk.
        target = data / "backups" / f"before-upgrade-{date.today()}-{steps}.zip"
        target.parent.mkdir(exist_ok=True)
        back_up(target)
        tell(Message("serve.upgrading", file=str(target)))
        with schema.all_or_nothing():
            schema.migrate()
