"""What a screening found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from boems_core.data.dataset import Dataset

Reason = Literal["outlier", "shock", "odd end", "part period"]
_GAP_WITHIN_A_SHOCK = 3  # rows, such as a closed weekend


class Aside(NamedTuple):
    """A row that no model is fitted to."""

    row: int
    reason: Reason
    expected: float
    """The target that the other rows suggest."""


@dataclass(frozen=True)
class Screening:
    asides: tuple[Aside, ...] = ()
    """In the order of the rows."""
    shifts: tuple[float, ...] = ()
    """Times just before which the level jumps and stays, the clearest first."""
    country: str | None = None
    """One whose holidays the largest errors fall on, if no calendar was given."""

    @classmethod
    def of_part_periods(cls, seen: Dataset) -> "Screening":
        """What is set aside even if no row is judged. The nearest whole periods stand for what was expected."""
        parts, whole = np.flatnonzero(seen.partial_rows), np.flatnonzero(~seen.partial_rows)
        return cls(tuple(Aside(int(row), "part period", float(np.interp(row, whole, seen.y[whole]))) for row in parts))

    @property
    def shocks(self) -> list[list[Aside]]:
        """The rows of each."""
        found: list[list[Aside]] = []
        for aside in (one for one in self.asides if one.reason == "shock"):
            if found and aside.row - found[-1][-1].row <= _GAP_WITHIN_A_SHOCK:
                found[-1].append(aside)
            else:
                found.append([aside])
        return found

    def mask(self, rows: int) -> np.ndarray:
        return np.isin(np.arange(rows), [aside.row for aside in self.asides])
