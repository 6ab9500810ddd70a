"""Running independent fits, on one core or several, with the same results."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from gradecast.messages import Message, Progress
from gradecast.nets import one_thread

Result = TypeVar("Result")

# Starting workers takes about a second, which less work than this would not win back.
WORTH_WORKERS = 3.0


def run_all(
    tasks: Sequence[Callable[[], Result]], jobs: int, stage: Message, progress: Progress, long: bool = False
) -> list[Result]:
    """The results in the tasks' order. `jobs` of -1 uses every core.

    Unless the tasks are known to be `long`, workers start only once the first have shown that they would pay.
    """
    progress(stage, 0, len(tasks))
    results = []
    for result in _finished(tasks, jobs, long):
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
