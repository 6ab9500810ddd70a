"""Running independent fits, on one core or several, with the same results."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gradecast.messages import Message, Progress
from gradecast.nets import one_thread

Result = TypeVar("Result")


def run_all(tasks: Sequence[Callable[[], Result]], jobs: int, stage: Message, progress: Progress) -> list[Result]:
    """The results in the tasks' order. `jobs` of -1 uses every core."""
    progress(stage, 0, len(tasks))
    if jobs == 1 or len(tasks) == 1:
        finished = map(_on_one_thread, tasks)
    else:
        from joblib import Parallel, delayed

        parallel = Parallel(min(jobs, len(tasks)), return_as="generator")
        finished = parallel(delayed(_on_one_thread)(task) for task in tasks)
    results = []
    for result in finished:
        results.append(result)
        progress(stage, len(results), len(tasks))
    return results


def _on_one_thread(task: Callable[[], Result]) -> Result:
    with one_thread():
        return task()
