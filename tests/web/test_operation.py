"""Backups of a changing site, jobs that meet trouble, the health check and the log."""

import errno
import logging
import os
import subprocess
import threading
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from gradecast.messages import InputError
from gradecast.web import chores, health, store
from gradecast.web.accounts.models import Account
from gradecast.web.backups import writing
from gradecast.web.jobs import queue
from gradecast.web.lab import tasks
from gradecast.web.lab.models import Sheet
from gradecast.web.logs import Impersonal
from tests.operation.sites import contents
from tests.web.people import Person, work


@pytest.fixture(autouse=True)
def _folder(office, settings):
    settings.DATA_FOLDER.mkdir()


def sheet(owner):
    store.save(folder := store.new_folder(), "figures", [1, 2])
    return Sheet.objects.create(owner=owner, file="a.csv", upload=folder)


def rows(backup, table):
    found = contents(backup)
    columns = found["manifest.json"]["tables"][table]["columns"]
    return [dict(zip(columns, row, strict=True)) for row in found[f"tables/{table}.jsonl"]]


def once_accounts_are_written(monkeypatch, change):
    """Someone else changes the site in the middle of a backup."""
    write_table, changes = writing.write_table, [change]

    def interrupted(model, file):
        table = write_table(model, file)
        if model._meta.label == "accounts.Account" and changes:
            in_another_worker(changes.pop()).join()
        return table

    monkeypatch.setattr(writing, "write_table", interrupted)


def test_a_backup_holds_one_moment_and_holds_nobody_up(office, monkeypatch):
    first = sheet(office.account)
    once_accounts_are_written(monkeypatch, lambda: sheet(Account.objects.create(username="late", role="teacher")))
    manifest = writing.back_up(Path("b.zip"))
    assert Sheet.objects.count() == 2
    assert [row["id"] for row in rows("b.zip", "lab.sheet")] == [first.pk]
    assert manifest.files == [f"store/{first.upload}/figures.json"]


def test_a_backup_begins_again_if_a_folder_is_removed_under_it(office, monkeypatch):
    first = sheet(office.account)
    once_accounts_are_written(monkeypatch, lambda: (Sheet.objects.all().delete(), store.remove(first.upload)))
    manifest = writing.back_up(Path("b.zip"))
    assert (rows("b.zip", "lab.sheet"), manifest.files, manifest.missing) == ([], [], [])


def test_a_backup_names_a_folder_that_the_site_has_lost(office):
    store.remove(lost := sheet(office.account).upload)
    assert writing.back_up(Path("b.zip")).missing == [lost]


def test_a_backup_has_rows_by_key_and_no_sessions_and_replaces_no_other_file(office):
    for number in (900, 700, 800):
        Account.objects.create(pk=number, username=str(1000 - number), role="teacher")
    writing.back_up(Path("b.zip"))
    assert [row["id"] for row in rows("b.zip", "accounts.account") if row["role"] == "teacher"] == [700, 800, 900]
    assert office.client.session.session_key not in str(contents("b.zip"))
    writing.back_up(Path("b.zip"))
    Path("marks.csv").write_text("mine")
    openpyxl.Workbook().save("marks.xlsx")
    for path in map(Path, ("marks.csv", "marks.xlsx")):
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a backup"):
            writing.back_up(path)
        assert path.read_bytes() == before


def job_that(monkeypatch, error=None, commit=lambda: None):
    def task(attempt):
        store.save(attempt.folder, "figures", [1])
        if error:
            raise error
        return commit

    monkeypatch.setattr(tasks, "drill", task, raising=False)
    job = queue.enqueue("lab.drill", None, "/")
    work()
    job.refresh_from_db()
    return job


def test_a_job_waits_for_room_on_a_full_disk_and_says_so(monkeypatch):
    job = job_that(monkeypatch, OSError(errno.ENOSPC, "full"))
    assert (job.state, job.attempts, job.doing.code) == ("queued", 0, "job.waiting_for_room")
    assert not store.stored_folders()
    type(job).objects.update(heartbeat=timezone.now())
    job_that(monkeypatch)
    job.refresh_from_db()
    assert job.state == "done"


def test_a_job_is_tried_three_times_if_the_database_fails(monkeypatch):
    job = job_that(monkeypatch, OperationalError())
    assert (job.state, job.attempts) == ("failed", 3)


def test_a_result_is_on_the_disk_before_its_row_names_it(monkeypatch):
    order = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: order.append(os.fstat(descriptor).st_ino))
    folder = store.place(job_that(monkeypatch, commit=lambda: order.append("commit")).folder)
    assert order == [*(path.stat().st_ino for path in (folder / "figures.json", folder, folder.parent)), "commit"]


def test_an_error_after_the_commit_does_not_take_the_result_away(monkeypatch):
    job = job_that(monkeypatch, commit=lambda: transaction.on_commit(lambda: 1 / 0))
    assert (job.state, store.stored_folders()) == ("done", {job.folder})


def in_another_worker(duty):
    def run():
        duty()
        connection.close()

    (other := threading.Thread(target=run)).start()
    return other


def test_two_jobs_never_commit_at_once(monkeypatch):
    others, order = [], []

    def first():
        others.append(in_another_worker(lambda: queue.run_next("other")))
        others[0].join(0.3)
        order.append("first")

    commits = [lambda: order.append("second"), first]
    monkeypatch.setattr(tasks, "drill", lambda attempt: commits.pop(), raising=False)
    monkeypatch.setattr(queue, "LAB", "none.")
    for _ in range(2):
        queue.enqueue("lab.drill", None, "/")
    queue.run_next("one")
    others[0].join()
    assert order == ["first", "second"]


@pytest.mark.parametrize(("task", "mine"), [("lab.drill", None), ("imports.read", 1)])
def test_a_worker_that_loses_a_job_to_another_takes_the_next_unless_both_are_the_lab_s(task, mine, monkeypatch):
    jobs, new_folder = [queue.enqueue(task, None, "/") for _ in range(2)], store.new_folder

    def overtaken():
        monkeypatch.setattr(store, "new_folder", new_folder)
        assert queue._claim("other") == jobs[0]
        return new_folder()

    monkeypatch.setattr(store, "new_folder", overtaken)
    assert queue._claim("one") == (mine and jobs[mine])


def test_a_deleted_row_soon_leaves_sqlite_s_files():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL clears up for itself")
    Account.objects.create(username="to-be-erased", role="student").delete()
    chores.do_chores()
    for ending in ("", "-wal"):
        # In another process: closing the file here would lift SQLite's locks on it.
        held = subprocess.check_output(["cat", f"{connection.settings_dict['NAME']}{ending}"])
        assert b"to-be-erased" not in held


def test_an_address_with_a_nul_is_a_bad_request(office):
    for path in ("/settings/access-log/?student=a%00", "/lessons/a/%00/"):
        assert office.client.get(path).status_code == 400


@pytest.mark.parametrize(("stopped", "ends"), [(True, "queued"), (False, "failed")])
def test_kills_count_against_a_job_and_orderly_stops_do_not(stopped, ends):
    job = queue.enqueue("lab.drill", None, "/")
    for _ in range(queue.MOST_ATTEMPTS):
        queue._claim("w")
        type(job).objects.update(heartbeat=timezone.now() - timedelta(minutes=2))
        queue.hand_back("w") if stopped else queue.release_silent()
    job.refresh_from_db()
    assert job.state == ends


def test_the_health_check_answers_anyone_and_names_what_is_wrong(settings, monkeypatch):
    def check():
        answer = Person().client.get("/health", headers={"Host": "10.0.0.7"})
        return answer.status_code, [name for name, sound in answer.json().items() if not sound]

    settings.SECURE_SSL_REDIRECT = True
    monkeypatch.setattr(store, "free_bytes", lambda: 10**10)
    assert check() == (503, ["worker"])
    health.note_worker()
    assert check() == (200, [])
    os.utime(settings.DATA_FOLDER / "worker-seen", (0, 0))
    monkeypatch.setattr(store, "free_bytes", lambda: 10**6)
    assert check() == (503, ["disk", "worker"])


def test_the_log_names_no_student(office, monkeypatch, caplog):
    number = str(20230001)

    def broken(snapshot):
        raise KeyError(number)

    monkeypatch.setattr("gradecast.web.pages.visit.records_of", broken)
    office.client.raise_request_exception = False
    assert office.get(f"/students/record/{number}/").status == 500
    logging.getLogger("waitress").error(f"Exception while serving /students/record/{number}/")
    log = "\n".join(map(Impersonal().format, caplog.records))
    assert "/students/record/<path:number>/" in log
    assert "KeyError" in log
    assert "waitress" in log
    assert number not in log
