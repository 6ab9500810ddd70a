"""Running independent fits on one core, on several, or on a Dask cluster, with the same results."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from gradecast.lab.cluster import Cluster, connect
from gradecast.messages import InputError, Message, Progress
from gradecast.nets import one_thread

Result = TypeVar("Result")

# Starting workers takes about a second, which less work than this would not win back.
WORTH_WORKERS = 3.0


@dataclass(frozen=True)
class Sharing:
    jobs: int = 1
    cluster: Cluster | None = None


ALONE = Sharing()
_sharing = ContextVar("sharing", default=ALONE)


@contextmanager
def sharing_work(jobs: int = 1, cluster: str | None = None) -> Iterator[None]:
    """Inside, `run_all` uses this many cores; or, given its scheduler's address, a cluster."""
    if jobs < 1 and jobs != -1:
        raise InputError(Message("lab.bad_jobs"))
    with connect(cluster) if cluster else nullcontext() as connected:
        before = _sharing.set(Sharing(jobs, connected))
        try:
            yield
        finally:
            _sharing.reset(before)


def is_shared() -> bool:
    """Whether a task may be sent to another process, with all that it holds."""
    return _sharing.get() != ALONE


def run_all(
    tasks: Sequence[Callable[[], Result]], jobs: int | None, stage: Message, progress: Progress, long: bool = False
) -> list[Result]:
    """The results in the tasks' order. `jobs` of -1 uses every core, and None as many as `sharing_work` was given.

    Unless the tasks are known to be `long`, workers start only once the first have shown that they would pay.
    """
    sharing, results = _sharing.get(), []
    progress(stage, 0, len(tasks))
    for result in sharing.cluster.run(tasks) if sharing.cluster else _finished(tasks, jobs or sharing.jobs, long):
        results.append(result)
        progress(stage, len(results), len(tasks))
    return results


def _finished(tasks: Sequence[Callable[[], Result]], jobs: int, long: bool) -> Iterator[Result]:
    with one_thread():
        began = time.perf_counter()
    for done, task in enumerate(tasks):
        left = len(tasks) - done
        if jobs != 1 and left > 1 and (long or (time.perf_counter() - began) * left > WORTH_WORKERS * max(done, 1)):
            from joblib import Parallel, delayed, effective_n_jobs

            parallel = Parallel(min(effective_n_jobs(jobs), left), return_as="generator")
            yield from parallel(delayed(_on_one_thread)(task) for task in tasks[done:])
            return
        yield _on_one_thread(task)


def _on_one_thread(task: Callable[[], Result]) -> Result:
    with one_thread():
        return task()
