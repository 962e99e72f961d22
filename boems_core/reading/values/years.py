"""Telling a column of calendar years from other numbers."""

import re

import pandas as pd

YEAR_NAME = re.compile(
    r"(?<![a-z])(years?|yr|yy|yyyy|fy|jahr|ann[ée]e|añ[oa]|anio|anno|ano|jaar|år|rok|vuosi|év|yıl|год|рік)(?![a-z])"
    r"|^(年度?|年份|연도|년)$",
    re.I,
)
_VAGUE_NAME = re.compile(r"x?\d*|t|.*(time|date|period).*", re.I)


def holds_years(values: pd.Series) -> bool:
    """Whether a numeric column is calendar years, by its name or, where that says little, by its range."""
    name = str(values.name)
    if YEAR_NAME.search(name):
        return bool(values.dropna().between(0, 3000).all())
    return bool(_VAGUE_NAME.fullmatch(name) and values.count() and values.dropna().between(1500, 2200).all())
