"""Keeping BLAS to one thread."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """Small products are quicker on one thread, and their sums then do not depend on the number of cores."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


@cache
def _controller() -> Any:
    # SciPy ships a BLAS of its own, and only a loaded library can be limited.
    import_module("scipy.linalg")
    return ThreadpoolController()
