"""What is asked of a forecast, and the columns that answer it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_PATH_COLUMNS
from boems_core.base.numerals import numeral
from boems_core.forecast.periods import TOTALS, Total
from boems_core.gp.observations.predictive import Predictive, check_level

CHANCE = "chance_above"


@dataclass(frozen=True)
class Band:
    """What is reported of each predictive distribution."""

    level: float = 95.0
    median: bool = False
    noise: bool = True
    """Without it, the band is of the value to be expected at each row, not of a new observation."""
    total: Total | None = None
    above: float | None = None
    """A value, whose chance of being passed is given."""
    paths: int = 0
    further_levels: tuple[float, ...] = ()
    """Each adds two columns, such as `lower_80` and `upper_80`."""

    @classmethod
    def at(cls, levels: Any, *rest: Any, **named: Any) -> "Band":
        """For one level or several, of which the first is that of `lower` and `upper`."""
        several = isinstance(levels, Iterable) and not isinstance(levels, str)
        first, *further = (list(dict.fromkeys(levels)) or [0.0]) if several else [levels]
        return replace(cls(first, *rest, **named), further_levels=tuple(further))

    def __post_init__(self) -> None:
        for level in (self.level, *self.further_levels):
            check_level(level)
        if self.total is not None and self.total not in TOTALS:
            raise InputError(f"There is no total by '{self.total}'. Choose from {', '.join(TOTALS)}.")
        if self.above is not None and not (isinstance(self.above, Real) and math.isfinite(self.above)):
            raise InputError(f"The value to pass must be a finite number, not '{self.above}'.")
        if not (isinstance(self.paths, Integral) and 0 <= self.paths <= MAX_PATH_COLUMNS):
            raise InputError(f"The number of paths must be from 0 to {MAX_PATH_COLUMNS:,}, not {self.paths}.")

    @property
    def centre(self) -> str:
        return "median" if self.median else "mean"

    @property
    def name(self) -> str:
        return f"{self.level:g}% band, {'noise included' if self.noise else 'without noise'}"

    @property
    def in_words(self) -> str:
        total = {None: "", "all": " of the total"}.get(self.total, f" of each {self.total}'s total")
        return f"the {self.centre}{total} with a {self.level:g}% band{' without noise' * (not self.noise)}"

    @property
    def ends(self) -> dict[float, tuple[str, str]]:
        """The names of each level's two columns."""
        further = {level: (f"lower_{level:g}", f"upper_{level:g}") for level in self.further_levels}
        return {self.level: ("lower", "upper"), **further}

    def spoken(self, row: pd.Series, figures: int) -> str:
        """Such as "95% band: 3 to 9; 80% band: 4 to 8", from a `row` of its columns."""
        return "; ".join(
            f"{level:g}% band: {numeral(row[lower], figures)} to {numeral(row[upper], figures)}"
            for level, (lower, upper) in self.ends.items()
        )

    def stated_in(self, table: pd.DataFrame) -> pd.DataFrame:
        """A forecast's `table` with last columns that say which band it holds, as a file has to by itself."""
        said = {"band (%)": self.level} | ({} if self.noise else {"noise": "left out"})
        said |= {} if self.above is None else {"value to pass": self.above}
        return pd.concat([table, pd.DataFrame(said, table.index)], axis=1)

    def of_distribution(self, predictive: Predictive) -> pd.DataFrame:
        lower, upper = predictive.interval(self.level)
        found = {self.centre: predictive.median if self.median else predictive.mean, "lower": lower, "upper": upper}
        if self.above is not None:
            found[CHANCE] = np.clip(1 - predictive.cdf(np.full(len(lower), float(self.above))), 0, 1)
        for level in self.further_levels:
            found.update(zip(self.ends[level], predictive.interval(level), strict=True))
        return pd.DataFrame(found)

    def of_paths(self, mean: Floats, paths: Floats) -> pd.DataFrame:
        """The mean is known exactly, so that a total's is the sum of its rows'."""
        levels = [0.5, 0.5 - self.level / 200, 0.5 + self.level / 200]
        median, lower, upper = np.quantile(paths, levels, axis=0, method="inverted_cdf")
        found = {self.centre: median if self.median else mean, "lower": lower, "upper": upper}
        if self.above is not None:
            found[CHANCE] = np.mean(paths > self.above, axis=0)
        for level in self.further_levels:
            ends = np.quantile(paths, [0.5 - level / 200, 0.5 + level / 200], axis=0, method="inverted_cdf")
            found.update(zip(self.ends[level], ends, strict=True))
        return pd.DataFrame(found)

    def path_columns(self, paths: Floats) -> pd.DataFrame:
        return pd.DataFrame(paths[: self.paths].T, columns=[f"path_{place + 1}" for place in range(self.paths)])
