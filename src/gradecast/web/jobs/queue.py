"""The queue is the table of jobs.

A task does its long work outside any transaction, and returns the few writes that make the result visible. Those
commit together with the end of the job, and only while this attempt still holds it. So a worker may be killed at
any moment: its job starts again, and its folder is thrown away.
"""

import errno
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import Exists, F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from gradecast.messages import InputError, Message
from gradecast.web import store
from gradecast.web.accounts.models import Account, School
from gradecast.web.jobs.models import Job

Commit = Callable[[], object]
QUEUED, RUNNING, DONE, FAILED = Job.State.QUEUED, Job.State.RUNNING, Job.State.DONE, Job.State.FAILED
MOST_ATTEMPTS = 3
# A job whose worker has been silent for this long has lost it.
SILENCE = timedelta(seconds=60)
# After a failure, a disk with less room than this counts as full, and the job waits before it tries again.
FULL_BYTES, WAIT_FOR_ROOM = 1 << 20, timedelta(seconds=10)
REPORT_SECONDS, MOST_LOSSES = 0.25, 400
# Only one job of the lab runs at a time, so that a long training never holds up the school's own work.
LAB = "lab."

log = logging.getLogger(__name__)


class OvertakenError(Exception):
    """What the work was based on has changed meanwhile, and it must be done again."""


class LostError(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass
class Work:
    """One attempt at a job."""

    job: Job
    reported: float = 0
    losses: list[tuple[int, float]] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return self.job.folder

    @property
    def held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=RUNNING, folder=self.folder)

    def progress(self, stage: Message, done: int, total: int) -> None:
        loss = stage.params.get("loss")
        if (done and time.monotonic() - self.reported < REPORT_SECONDS) or not math.isfinite(loss or 0):
            return
        if loss:
            self.losses = [*self.losses[:: 1 + (len(self.losses) >= MOST_LOSSES)], (done, loss)]
        self.reported = time.monotonic()
        if not self.held.update(stage=store.to_json(stage), done=done, total=total, losses=self.losses):
            raise LostError


def enqueue(task: str, owner: Account | None, back: str, **params: Any) -> Job:
    """The task `imports.read` is the function `read` of `imports/tasks.py`."""
    return Job.objects.create(task=task, owner=owner, back=back, params=params)


def run_next(worker: str, **only: int) -> bool:
    """False if nothing was waiting."""
    job = _claim(worker, **only)
    if job is None:
        return False
    work, (app, name), began = Work(job), job.task.split("."), time.monotonic()
    try:
        commit: Commit = import_string(f"gradecast.web.{app}.tasks.{name}")(work, **job.params)
        store.flush(work.folder)
        with transaction.atomic():
            # Jobs end one at a time, on PostgreSQL as on SQLite: what a commit checks then holds until it is done.
            School.objects.select_for_update().first()
            if not work.held.update(state=DONE):
                raise LostError
            commit()
    except Exception as error:
        _give_up(work, error)
    else:
        log.info(f"job {job.pk} ({job.task}) was done in {time.monotonic() - began:.1f} s")
    return True


def release(jobs: QuerySet[Job]) -> None:
    """Take running jobs from a worker that is gone."""
    for job in jobs.filter(state=RUNNING):
        log.warning(f"job {job.pk} ({job.task}) was interrupted in attempt {job.attempts}")
        if job.attempts < MOST_ATTEMPTS:
            _end(Work(job), state=QUEUED, stage=None)
        else:
            _end(Work(job), state=FAILED, failure=store.to_json([Message("job.killed", count=job.attempts)]))


def hand_back(worker: str) -> None:
    """The worker was told to stop, which is no fault of its job's."""
    for job in Job.objects.filter(state=RUNNING, worker=worker):
        _start_again(Work(job))


def release_silent() -> None:
    release(Job.objects.filter(heartbeat__lt=timezone.now() - SILENCE))


def cancel(job: Job) -> None:
    failure = store.to_json([Message("job.cancelled")])
    Job.objects.filter(pk=job.pk, state__in=[QUEUED, RUNNING]).update(state=FAILED, failure=failure)


def _claim(worker: str, **only: int) -> Job | None:
    waiting = Job.objects.filter(state=QUEUED, heartbeat__lte=timezone.now(), **only).order_by("pk")
    lab = Q(task__startswith=LAB)
    # Workers all go for the same job, and one that loses looks afresh: two cannot each start one of the lab's.
    while job := waiting.filter(~lab | ~Exists(Job.objects.filter(lab, state=RUNNING))).first():
        attempt = {"attempts": job.attempts + 1, "folder": store.new_folder(), "stage": None, "losses": []}
        mine = Job.objects.filter(pk=job.pk, state=QUEUED, folder=job.folder)
        if mine.update(state=RUNNING, worker=worker, heartbeat=timezone.now(), done=0, total=0, **attempt):
            # Not whatever the row holds by now, which may be another worker's attempt.
            return Job.objects.filter(pk=job.pk, folder=attempt["folder"]).first()
    return None


def _give_up(work: Work, error: Exception) -> None:
    if isinstance(error, OvertakenError):
        _end(work, state=QUEUED, attempts=0, stage=None)
    elif isinstance(error, InputError):
        _end(work, state=FAILED, failure=store.to_json(error.problems))
    elif isinstance(error, LostError):
        store.remove(work.folder)
    else:
        log.error(f"job {work.job.pk} ({work.job.task}) failed", exc_info=error)
        # The error may have come after the commit, and the folder is then the result.
        if Job.objects.filter(pk=work.job.pk, state=DONE, folder=work.folder).exists():
            return
        # Polars and SQLite each have an error of their own for a full disk.
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or store.free_bytes() < FULL_BYTES
        # On a full disk, this is what makes room to record the failure.
        store.remove(work.folder)
        if full:
            _start_again(work, Message("job.waiting_for_room"), WAIT_FOR_ROOM)
        elif isinstance(error, OperationalError):
            release(work.held)
        else:
            code = "job.disk" if isinstance(error, OSError) else "job.crashed"
            _end(work, state=FAILED, failure=store.to_json([Message(code, number=str(work.job.pk))]))


def _start_again(work: Work, why: Message | None = None, wait: timedelta = timedelta()) -> None:
    """This attempt does not count."""
    _end(work, state=QUEUED, attempts=F("attempts") - 1, stage=store.to_json(why), heartbeat=timezone.now() + wait)


def _end(work: Work, **fields: Any) -> None:
    if work.held.update(**fields):
        store.remove(work.folder)
