"""Spotting a number that probably stands for 'missing'. It is only ever pointed out."""

import re

import numpy as np

from boems_core.arrays import Floats

_CODE = re.compile(r"-?9{2,}(\.9+)?|-9\.9+|-(1|9|200|888+|777+|1000|32768)|-?1e\+[23]\d")


def likely_missing_code(values: Floats) -> str | None:
    """The lowest or highest value, if it is spelled like a code and stands apart from all the others."""
    distinct = np.unique(values)
    if len(distinct) < 6:
        return None
    for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        gap, span = np.abs(rest - code).min(), rest[-1] - rest[0]
        repeats = np.count_nonzero(values == code) > 1
        stands_apart = gap > (0.5 if repeats else 2) * span or (code < 0 <= rest[0] and (repeats or code < -9))
        if stands_apart and _CODE.fullmatch(f"{code:.10g}"):
            return f"{code:.10g}"
    return None
