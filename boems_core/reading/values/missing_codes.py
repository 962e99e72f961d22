"""Numbers that stand for 'missing'. A machine's fill value is left out. A person's code is only pointed out."""

import re

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.reading.values.cells import count_rows, quote

_CODE = re.compile(
    r"-?9{2,}(\.9+)?|-9\.9+|-(1|9|200|888+|777+|1000)|-?(1|9\.9+)e\+[1-3]\d"
    r"|-?(3276[678]|65535|214748364[78]|4294967295|9\.223372037e\+18)"  # the ends of the integer types
)
# netCDF's default, the largest floats of 32 and 64 bits, and the overflow and not-a-number of instruments (SCPI).
_FILL_VALUES = np.array([9.96921e36, np.finfo(np.float32).max, np.finfo(np.float64).max, 9.9e37, 9.91e37])


def without_fill_values(values: pd.Series, notes: list[str]) -> pd.Series:
    """Infinities, and fill values in a column whose other numbers are far smaller, become missing."""
    if values.dtype.kind != "f" or not (is_huge := values.abs() > 1e36).any():
        return values
    if count := int(np.isinf(values).sum()):
        notes.append(f"{count_rows(count, 'has', 'have')} an infinite {quote(values.name)}, which counts as missing.")
    huge = values[is_huge & np.isfinite(values)]
    fills = huge[(np.abs(huge.abs().to_numpy()[:, None] / _FILL_VALUES - 1) < 1e-3).any(axis=1)]
    if fills.empty or values[~is_huge].abs().max() > 1e30:
        return values.mask(np.isinf(values))
    notes.append(
        f"{count_rows(len(fills), 'has', 'have')} the fill value {fills.iloc[0]:g} in {quote(values.name)}, "
        "which counts as missing."
    )
    return values.mask(np.isinf(values) | values.isin(fills))


def likely_missing_code(values: Floats) -> str | None:
    """The lowest or highest value, if it is spelled like a code and stands apart from all the others."""
    if not len(values) or not any(_CODE.fullmatch(f"{end:.10g}") for end in (values.min(), values.max())):
        return None
    distinct = np.unique(values)
    if len(distinct) < 6:
        return None
    for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        gap, span = np.abs(rest - code).min(), rest[-1] - rest[0]
        repeats = np.count_nonzero(values == code) > 1
        stands_apart = gap > (0.5 if repeats else 2) * span or (code < 0 <= rest[0] and (repeats or code < -9))
        if stands_apart and _CODE.fullmatch(f"{code:.10g}"):
            return repr(float(code)).removesuffix(".0")
    return None
