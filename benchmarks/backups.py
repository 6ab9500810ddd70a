"""Backing up and restoring a simulated site on SQLite, with an account and two letters for each student."""

import os
import resource
import tempfile
from pathlib import Path

from benchmarks.timing import best_of, print_table
from gradecast.web.launch import open_site

STUDENTS, STORED_MEGABYTES = 50_000, 200


def main(folder: Path) -> None:
    os.environ.pop("DATABASE_URL", None)
    open_site(folder / "site", create=True)
    from gradecast.web import store
    from gradecast.web.accounts.models import Account
    from gradecast.web.backups.archive import read_archive
    from gradecast.web.backups.restoring import put_site
    from gradecast.web.backups.writing import back_up
    from gradecast.web.imports.models import Snapshot
    from gradecast.web.outbox.models import Letter

    for first in range(1, STUDENTS, 1000):
        numbers = range(first, first + 1000)
        Account.objects.bulk_create(Account(pk=n, username=str(n), name="模拟学生", role="student") for n in numbers)
        Letter.objects.bulk_create(Letter(to_id=n, key=key, message={"a": [n]}) for n in numbers for key in "ab")
    stored = store.place(Snapshot.objects.create(follows=0, folder=store.new_folder()).folder)
    stored.mkdir(parents=True)
    for number in range(STORED_MEGABYTES):
        (stored / f"{number}.parquet").write_bytes(os.urandom(10**6))

    def restore() -> None:
        with read_archive(folder / "backup.zip") as (archive, manifest):
            put_site(archive, manifest, folder / "site")

    seconds = [best_of(1, call) for call in (lambda: back_up(folder / "backup.zip"), restore)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print_table(["Backup, CPU seconds", "Restore, CPU seconds", "Peak MB"], [[*(f"{s:.1f}" for s in seconds), peak]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
