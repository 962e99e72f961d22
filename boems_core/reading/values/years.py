"""Telling a column of calendar years from other numbers."""

import re

import pandas as pd

YEAR_NAME = re.compile(
    r"(?<![a-z])(years?|yr|yy|yyyy|fy|jahr|ann[ée]e|añ[oa]|anio|anno|ano|jaar|år|rok|vuosi|év|yıl|год|рік)(?![a-z])"
    r"|^(年度?|年份|연도|년)$",
    re.I,
)
_DATE_NAME = re.compile(r".*(date|period)s?", re.I)
_VAGUE_NAME = re.compile(r"x?\d*|t|time", re.I)


def holds_years(values: pd.Series) -> bool:
    """Whether a numeric column is calendar years, by its name or, where that says little, by its range."""
    name, first, last = str(values.name), values.min(), values.max()
    if YEAR_NAME.search(name):
        return not (first < 0 or last > 3000)
    if _DATE_NAME.fullmatch(name):
        return bool(1500 <= first <= last <= 2200)
    # Seconds and wavelengths lie anywhere, but a record of years ends near the present.
    return bool(_VAGUE_NAME.fullmatch(name) and first >= 1500 and 1900 <= last <= 2100)
