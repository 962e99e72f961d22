"""What the solvers ask of the allocator."""

import numpy as np


def keep_freed_memory() -> None:
    """glibc returns big arrays to the system when they are freed, and page faults then cost as much as the arithmetic.

    Freeing one larger array raises its threshold for good.
    """
    np.empty(4_000_000)
