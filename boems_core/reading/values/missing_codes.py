"""Numbers that stand for 'missing', such as -9999. They are told from real values by weighing the signs of a code."""

import math
import re

import numpy as np
import pandas as pd

from boems_core.reading.options import KEEP_CODES, AmbiguousError
from boems_core.reading.values.cells import count_rows, quote

# Weights of evidence, in powers of ten. Lower ones would take a price of 99.99 for a code, or ask about a bulk order.
_SURE, _DOUBTFUL = 6, 4


def without_codes(values: pd.Series, notes: list[str], keep: bool = False) -> pd.Series:
    """The values with NaN for infinities and, unless told to `keep` them, for what is surely a code. Adds `notes`."""
    if values.dtype.kind != "f":
        return values
    if count := int((is_infinite := np.isinf(values)).sum()):
        notes.append(f"{count_rows(count, 'has', 'have')} an infinite {quote(values.name)}, which counts as missing.")
        values = values.mask(is_infinite)
    for code, evidence in ({} if keep else _evidence(values)).items():
        if evidence >= _SURE and _spelling(code):
            notes.append(
                f"{count_rows(int((values == code).sum()), 'has', 'have')} the code {code:g} in {quote(values.name)}, "
                f"which counts as missing. If it is a number like any other, give --missing {KEEP_CODES}."
            )
            values = values.mask(values == code)
    return values


def ask_about_code(values: pd.Series) -> AmbiguousError | None:
    """The question, if one of the values may be a code and may as well be real."""
    doubtful = [code for code, evidence in _evidence(values).items() if evidence >= _DOUBTFUL]
    if not doubtful:
        return None
    code = repr(doubtful[0]).removesuffix(".0")
    return AmbiguousError(
        f"{code} in {quote(values.name)} looks like a code for a missing value. If it is, give --missing={code}. If it "
        f"is a number like any other, give --missing {KEEP_CODES}.",
        "missing",
        (code, KEEP_CODES),
    )


def _evidence(values: pd.Series) -> dict[float, float]:
    """For each value that stands apart from the rest, and repeats or is spelled like a code. 0 is never one."""
    distinct, counts = np.unique(values.dropna().to_numpy(), return_counts=True)
    ends = [at for at in {*range(len(distinct))[:3], *range(len(distinct))[-3:]} if distinct[at]]
    spelled, found = [at for at in ends if _spelling(distinct[at])], {}
    for at in sorted(ends):
        code, repeats, rest = float(distinct[at]), counts[at] > 1, np.delete(distinct, [at, *spelled])
        if not (len(rest) if at in spelled else repeats and len(rest) >= 5):
            continue
        low, high = float(rest[0]), float(rest[-1])
        gap, span = max(low - code, code - high), high - low or abs(low) or 1
        # A -1 next to 0, 1 and 2 is a frost or a return.
        is_only_negative = code < 0 <= low and gap > 2 * np.median(np.diff(rest[:10]) if high > low else 0)
        if is_only_negative or gap > (0.5 if repeats else 2) * span:
            distance = max(0, math.log10(gap) - math.log10(span))
            found[code] = _spelling(code) + distance + repeats + (code < 0) + 2 * is_only_negative
    return found


def _spelling(code: float) -> int:
    """How many of its digits show a code: one high key held down, or the end of a machine's type of number."""
    size, digits = abs(code), f"{abs(code):.9e}".partition("e")[0].replace(".", "").rstrip("0")
    if 9 < size < 10 ** len(digits) and (held := re.match(r"([789])\1(\1+|$)", digits)):  # 9900 is a round number
        return len(held[0])
    if any(abs(size - 2.0**bits) <= 2 for bits in (15, 16, 31, 32, 63)) and size % 1 == 0:
        return 5
    return int(size >= 1e20)
