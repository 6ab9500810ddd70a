"""Locks between the processes that share a data folder. The system lifts one when its holder dies.

Each is an empty SQLite file, whose locks can be shared or exclusive on every platform.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gradecast.messages import InputError, Message

# Whoever opens or restores the site has the first to themselves. Whoever uses the site shares the second.
OPENING, USING, BACKING_UP = "opening", "using", "backing-up"
# Long enough for another server's upgrade.
PATIENCE_SECONDS = 3600

_kept: list[sqlite3.Connection] = []


@contextmanager
def alone(data: Path, name: str, refusal: Message, seconds: float = 2) -> Iterator[None]:
    with closing(_take(data, name, "BEGIN EXCLUSIVE", refusal, seconds)):
        yield


def keep_using(data: Path) -> None:
    """Until this process ends, the site is neither upgraded nor restored."""
    busy = Message("serve.busy", folder=str(data))
    _kept.append(_take(data, USING, "BEGIN; SELECT count(*) FROM sqlite_master", busy, PATIENCE_SECONDS))


def _take(data: Path, name: str, statements: str, refusal: Message, seconds: float) -> sqlite3.Connection:
    try:
        lock = sqlite3.connect(data / f"{name}.lock", timeout=seconds, isolation_level=None)
        lock.executescript(f"PRAGMA journal_mode=OFF; {statements}")
    except sqlite3.OperationalError as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise InputError(refusal if busy else Message("serve.folder", folder=str(data), why=str(error))) from None
    return lock
