"""The drill's four kinds of work, done as a person would: only what got no answer is asked for again."""

import secrets
import subprocess
import time
from collections import Counter

import polars as pl
import requests
from django.conf import settings
from django.db import DatabaseError, transaction
from django.test import Client

from gradecast.messages import Message
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.backups.archive import read_archive
from gradecast.web.forecasts.kept import kept_of
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.models import Import, Snapshot
from gradecast.web.imports.records import holdings_of, records_of
from gradecast.web.jobs.models import Job
from gradecast.web.outbox.models import Letter
from gradecast.web.outbox.sending import Note, write
from tests.operation.sites import contents, until

MARKS, LETTERS = 20, 40


class Site:
    def __init__(self, server, inbox, target, backing_up):
        self.server, self.inbox, self.target, self.backup_line = server, inbox, target, [*backing_up, "-o", target]
        self.office, client, token = Account.objects.get(username="office"), Client(), secrets.token_hex(16)
        client.force_login(self.office, "django.contrib.auth.backends.ModelBackend")
        session = client.cookies[settings.SESSION_COOKIE_NAME].value
        self.sent_along = {
            "cookies": {settings.SESSION_COOKIE_NAME: session, "csrftoken": token},
            "headers": {"X-CSRFToken": token},
        }
        self.earlier, self.forecast, self.letters = len(Snapshot.latest().imports), None, []
        self.begun = self.ended = self.backup = None

    def settle(self):
        until(lambda: self.server.health() and not Job.objects.filter(state__in=["queued", "running"]).exists())
        self.begun = self.ended = self.backup = None

    def do(self, work):
        """The seconds from its beginning to its end."""
        until(self.server.health if self.begun is None else lambda: True)
        getattr(self, work)()
        self.ended = time.monotonic()
        return self.ended - self.begun

    def importing(self):
        # A new course for students who have left, so that each import can be told by its marks.
        course, marks = f"X{secrets.token_hex(3).upper()}", holdings_of(Snapshot.latest()).read.marks
        students = marks.filter(term=marks["term"].min())["student"].unique().sort()[:MARKS]
        rows = "".join(f"{student},{course},{marks['term'].min()},75\n" for student in students)
        upload = {"uploads": ("drill.csv", f"student,course,term,grade\n{rows}")}
        self._wake_worker()
        number = self._post("/imports/", {"kind": "marks"}, upload)
        self._finish(Import, number)
        self._post(f"/imports/{number}/", {"action": "corrections"})
        assert self._finish(Import, number).state == "applied"
        assert records_of(Snapshot.latest()).sittings(course=course)["grade"].to_list() == [75] * MARKS
        self.forecast = None

    def forecasting(self):
        def run():
            return kept_of(self._finish(Run, self._post("/forecasts/new/", {"method": "pooled", "seed": 0}))).forecast

        self.forecast = self.forecast or run()
        self._wake_worker()
        assert run().rows.equals(self.forecast.rows)

    def mailing(self):
        self._wake_worker(begin=False)
        keys, news = [secrets.token_hex(8) for _ in range(LETTERS)], Message("letter.forecast", term="drill")
        with transaction.atomic():
            write(Note(self.office, key, news, f"/{key}") for key in keys)
        self.letters += keys
        waiting = Letter.objects.filter(key__in=keys, state="waiting")
        until(lambda: waiting.count() < LETTERS)
        self.begun = time.monotonic()
        until(lambda: not waiting.exists())

    def backing_up(self):
        before, drafts = set(self.target.parent.glob(".*.part")), self.target.parent
        started = time.time()
        self.backup = process = subprocess.Popen(self.backup_line, stderr=subprocess.PIPE, text=True)
        until(lambda: process.poll() is not None or any(_newer(path, started) for path in drafts.glob(".*.part")))
        self.begun = time.monotonic()
        said = process.communicate()[1]
        assert process.returncode in (0, -9) or "No backup was written" in said, said
        assert len(before | set(drafts.glob(".*.part"))) <= 1
        with read_archive(self.target) as (_, manifest):
            assert not manifest.missing
        assert len(contents(self.target)["tables/accounts.account.jsonl"]) == Account.objects.count()

    def check_whole(self):
        """The records hold all the marks of each applied import and none of any other, and every named file reads."""

        def steady():
            snapshot, applied = (
                Snapshot.latest(),
                {*Import.objects.filter(state="applied").values_list("pk", flat=True)},
            )
            return snapshot == Snapshot.latest() and (snapshot, applied)

        snapshot, applied = until(steady)
        assert sorted(applied) == sorted(snapshot.imports)
        added = records_of(snapshot).sittings(pl.col("course").str.contains("^X[0-9A-F]{6}$"))
        assert added.height == MARKS * (len(applied) - self.earlier)
        for run in Run.objects.exclude(folder=""):
            assert store.scan_table(run.folder, "marks").collect().height

    def check_end(self):
        self.settle()
        assert not Job.objects.filter(state="failed").exists()
        assert store.named_folders() <= store.stored_folders()
        received = Counter(key for mail in self.inbox.mails for key in self.letters if key in mail.get_content())
        states = dict(Letter.objects.filter(key__in=self.letters).values_list("key", "state"))
        assert len(states) == len(self.letters)
        assert max(received.values(), default=1) == 1
        assert all(
            received[key] if state == "sent" else state in ("sending", "unsure") for key, state in states.items()
        )
        self.in_doubt = sum(state != "sent" for state in states.values())

    def _wake_worker(self, begin=True):
        """So that the trouble meets work, and not a worker that is still starting."""
        since = time.time()
        until(lambda: self.server.workers and all(worker.num_threads() > 4 for worker in self.server.workers))
        until(lambda: _idle(self.server.workers[0]) or time.time() > since + 10)
        self.begun = time.monotonic() if begin else None

    def _post(self, path, fields, files=None):
        """The number of the page that the answer leads to."""

        def answered():
            try:
                given = {"files": files, "allow_redirects": False, "timeout": 90, **self.sent_along}
                answer = requests.post(self.server.url + path, fields, **given)
            except requests.ConnectionError:
                return None
            assert answer.status_code in (302, 500), (answer.status_code, answer.text)
            return answer.headers.get("Location") or time.sleep(0.5)

        return int(until(answered).split("/")[2])

    def _finish(self, model, number):
        def finished():
            try:
                row = model.objects.select_related("job").get(pk=number)
            except DatabaseError:
                return None
            assert row.job.state != "failed", row.job.problems
            return row.job.state == "done" and row

        return until(finished)


def _idle(process):
    before = sum(process.cpu_times()[:2])
    time.sleep(0.25)
    return sum(process.cpu_times()[:2]) - before < 0.03


def _newer(path, moment):
    try:
        return path.stat().st_mtime >= moment
    except FileNotFoundError:
        return False
