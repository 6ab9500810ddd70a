"""A worker process: jobs in its main thread, and beside them its heartbeat, the mail and the chores."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

from django.db import connection
from django.utils import timezone

from gradecast.web import store
from gradecast.web.chores import do_chores
from gradecast.web.health import note_worker
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import RUNNING, release, release_silent, run_next
from gradecast.web.outbox.sending import send_due

IDLE_SECONDS, BEAT_SECONDS = 0.1, 5


def work(name: str) -> None:
    def beat() -> None:
        _keep_hold(name)
        note_worker()

    def next_job() -> bool:
        # Between jobs, one that runs under this name was left by a killed worker, or its end could not be recorded.
        release(Job.objects.filter(worker=name))
        return run_next(name)

    for duty, seconds in ((beat, BEAT_SECONDS), (send_due, 1), (do_chores, 30)):
        threading.Thread(target=_repeat, args=(duty, seconds), daemon=True).start()
    # The first job should not have to wait for the numerics.
    import_module("gradecast.web.forecasts.tasks")
    _repeat(next_job, IDLE_SECONDS)


def see_through(job: Job) -> None:
    """Do this one job here, unless a worker takes it first, and return when it has ended."""
    name = store.new_folder()
    threading.Thread(target=_repeat, args=(partial(_keep_hold, name), BEAT_SECONDS), daemon=True).start()
    while job.active:
        if not run_next(name, pk=job.pk):
            time.sleep(IDLE_SECONDS)
        job.refresh_from_db()


def _keep_hold(name: str) -> None:
    Job.objects.filter(state=RUNNING, worker=name).update(heartbeat=timezone.now())
    release_silent()


def _repeat(duty: Callable[[], bool | None], seconds: float) -> None:
    """A duty that returns true has more to do at once."""
    while True:
        try:
            if not duty():
                time.sleep(seconds)
        except Exception:
            # The database may be back, or the disk have room, by the next try.
            logging.getLogger(__name__).exception("a worker's duty failed")
            connection.close()
            time.sleep(max(seconds, 2))
