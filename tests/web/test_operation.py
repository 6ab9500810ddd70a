"""Backups of a changing site, jobs that meet trouble, the health check and the log."""

import errno
import logging
import os
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from gradecast.messages import InputError
from gradecast.web import health, store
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

    def elsewhere():
        changes.pop()()
        connection.close()

    def interrupted(model, file):
        table = write_table(model, file)
        if model._meta.label == "accounts.Account" and changes:
            (other := threading.Thread(target=elsewhere)).start()
            other.join()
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
    Path("marks.csv").write_text("mine")
    with pytest.raises(InputError, match="not a backup"):
        writing.back_up(Path("marks.csv"))
    assert Path("marks.csv").read_text() == "mine"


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


def test_an_error_after_the_commit_does_not_take_the_result_away(monkeypatch):
    job = job_that(monkeypatch, commit=lambda: transaction.on_commit(lambda: 1 / 0))
    assert (job.state, store.stored_folders()) == ("done", {job.folder})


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
