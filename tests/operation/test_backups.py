"""`backup` and `restore` as commands, between the two databases, and upgrades."""

import lzma
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from gradecast.messages import InputError
from gradecast.web.backups.archive import read_archive
from tests.operation.sites import STORED, Server, contents, latest_backup, refusal, succeed, until


def sql(site, statement):
    with closing(sqlite3.connect(Path(site, "gradecast.sqlite3"))) as database, database:
        return database.execute(statement).fetchall()


def test_a_site_goes_to_postgresql_and_back_with_every_table_and_file_equal(postgresql):
    url = postgresql.new_database()
    succeed("restore", latest_backup(), "--data", "first")
    succeed("backup", "-o", "1.zip", "--data", "first")
    assert "does not belong" in refusal("serve", "--port", 0, "--data", "first", DATABASE_URL=url)
    shutil.copytree("first", "second")
    succeed("restore", "1.zip", "--data", "second", "--replace", DATABASE_URL=url)
    assert not Path("second/gradecast.sqlite3").exists()
    succeed("backup", "-o", "2.zip", "--data", "second", DATABASE_URL=url)
    with psycopg.connect(url) as database:
        assert database.execute("SELECT nextval('accounts_account_id_seq') > max(id) FROM accounts_account").fetchone()[
            0
        ]
    assert "--replace" in refusal("restore", "1.zip", "--data", "elsewhere", DATABASE_URL=url)
    succeed("restore", "2.zip", "--data", "third")
    assert contents("1.zip") == contents("2.zip")
    # SQLite's own tables are a witness that owes nothing to the backup's code.
    for (table,) in sql("first", "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'accounts%'"):
        assert sql("first", f"SELECT * FROM {table}") == sql("third", f"SELECT * FROM {table}")
    assert sql("third", "SELECT count(*) FROM accounts_account")[0][0] > 50
    first, third = ({p.relative_to(s): p.read_bytes() for p in Path(s).glob("store/*/*")} for s in ("first", "third"))
    assert first == third != {}


@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_database_is_backed_up_and_then_upgraded_and_a_newer_one_is_refused(stored):
    site, manifest = Path("site"), contents(stored / "backup.zip")["manifest.json"]
    with zipfile.ZipFile(stored / "backup.zip") as archive:
        archive.extractall(site, manifest["files"])
    (site / "gradecast.sqlite3").write_bytes(lzma.decompress((stored / "gradecast.sqlite3.xz").read_bytes()))
    (site / "identity").write_text(manifest["identity"])
    # Even this version's own database then has a step to go.
    sql(site, "DROP TABLE django_session")
    sql(site, "DELETE FROM django_migrations WHERE app = 'sessions'")
    accounts = sql(site, "SELECT username, password FROM accounts_account")
    assert "older Gradecast" in refusal("user", "office", "--data", site)
    with Server(site, "log", workers=0) as server:
        assert until(server.health)["database"]
        assert "is running" in refusal("restore", stored / "backup.zip", "--data", site, "--replace")
    (before,) = site.glob("backups/before-upgrade-*.zip")
    assert before.name in server.log.read_text()
    kept = contents(before)
    assert ["sessions", "0001_initial"] not in kept["manifest.json"]["steps"]
    assert all(kept[name] == value for name, value in contents(stored / "backup.zip").items() if "/" in name)
    assert sql(site, "SELECT count(*) FROM django_session") == [(0,)]

    sql(site, "INSERT INTO django_migrations (app, name, applied) VALUES ('accounts', '9999_later', '2099-01-01')")
    sql(site, "DELETE FROM accounts_account WHERE role = 'student'")
    assert "newer Gradecast" in refusal("serve", "--port", 0, "--data", site)
    succeed("restore", before, "--data", site, "--replace")
    assert sql(site, "SELECT username, password FROM accounts_account") == accounts
    assert sql(site, "SELECT name FROM django_migrations WHERE app = 'sessions' OR name LIKE '9%'") == [
        ("0001_initial",)
    ]


def test_a_changed_byte_or_a_cut_file_is_refused_or_does_no_harm():
    whole, rng, right, refused = latest_backup().read_bytes(), random.Random(0), contents(latest_backup()), 0
    for trial in range(60):
        # The last part of the file is its list of contents.
        at = rng.randrange(0 if trial % 3 else len(whole) - 10_000, len(whole))
        Path("x.zip").write_bytes(whole[:at] + (bytes([whole[at] ^ 0x55]) + whole[at + 1 :] if trial % 5 else b""))
        try:
            with read_archive(Path("x.zip")):
                assert contents("x.zip") == right
        except InputError as error:
            refused += "damaged" in error.text("en")
    assert refused > 35


def test_a_damaged_backup_makes_no_site():
    Path("cut.zip").write_bytes(latest_backup().read_bytes()[:-100])
    assert "damaged" in refusal("restore", "cut.zip", "--data", "site")
    assert not Path("site").exists()
    assert "is whole" in succeed("restore", latest_backup(), "--check")
