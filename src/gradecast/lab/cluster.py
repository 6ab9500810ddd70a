"""Fits on a Dask cluster. Its scheduler keeps each task, and hands it out again if a worker is lost."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from gradecast.messages import InputError, Message
from gradecast.nets import one_thread

Result = TypeVar("Result")
WAIT_SECONDS = 10


@dataclass(frozen=True)
class Cluster:
    address: str
    client: Any

    def run(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """Not through joblib's Dask backend, which waits for ever on a task that the scheduler has given up."""
        from distributed import KilledWorker

        with warnings.catch_warnings():
            # Data scattered beforehand, as Dask advises, would be lost with the worker that held it.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = self.client.map(_on_a_worker, tasks, pure=False)
        try:
            yield from (future.result() for future in futures)
        except (KilledWorker, CancelledError):
            raise InputError(Message("cluster.lost", address=self.address)) from None


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(Message("cluster.needs_dask")) from None
    try:
        client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(Message("cluster.unreachable", address=address, why=str(error))) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(Message("cluster.no_workers", address=address)) from None
        own = version("gradecast")
        if others := [
            name for name, theirs in client.run(version, "gradecast", on_error="return").items() if theirs != own
        ]:
            raise InputError(Message("cluster.other_version", workers=others, version=own))
        yield Cluster(address, client)


def _on_a_worker(task: Callable[[], Result]) -> Result:
    # The limit holds for the whole process. It is never lifted, since another thread's task may still count on it.
    one_thread()
    return task()
