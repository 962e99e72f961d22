"""Seeds as NumPy's and scikit-learn's users give them."""

from typing import Any, TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator


def seed_from(given: Any) -> Any:
    """A generator gives one number, which is what a run keeps. Anything else is left for its own check."""
    is_generator = isinstance(given, np.random.RandomState | np.random.Generator)
    return int.from_bytes(given.bytes(4)) if is_generator else given
