"""An array of numbers: a small one as lists that anyone can read, a large one packed, which is ten times as quick."""

import base64
import math
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.limits import MAX_INPUTS, MAX_ROWS

MOST_AS_LISTS = 100_000


def write_array(array: Floats) -> Any:
    if array.size <= MOST_AS_LISTS:
        return array.tolist()
    import pyarrow

    packed = pyarrow.compress(array.astype("<f8").tobytes(order="F"), "zstd", asbytes=True)
    return {"shape": array.shape, "packed": base64.b64encode(packed).decode()}


def read_array(stored: Any) -> Floats:
    if not isinstance(stored, dict):
        return np.array(stored, dtype=float)
    import pyarrow

    shape = tuple(map(int, stored["shape"]))
    if not 0 < math.prod(shape) <= MAX_ROWS * MAX_INPUTS:
        raise ValueError(f"it is past the limit of {MAX_ROWS:,} rows or {MAX_INPUTS} inputs")
    try:
        content = pyarrow.decompress(base64.b64decode(stored["packed"]), 8 * math.prod(shape), "zstd")
    except OSError:
        raise ValueError("its packed numbers can't be unpacked") from None
    return np.array(np.frombuffer(content, "<f8").reshape(shape, order="F"), dtype=float, order="C")
