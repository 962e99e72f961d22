"""Linear algebra on one thread: more would change the order of sums, and with it a run."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401 (its own BLAS must be loaded before the pools are listed)
from threadpoolctl import ThreadpoolController


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    return _pools().limit(limits=1)
