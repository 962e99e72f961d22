"""Rows that count for little or nothing in a model, and why."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.gp.model import Model
from boems_core.gp.observations.suspects import runs_of

Reason = Literal["outlier", "shock", "odd end", "part period"]
_LONGEST_RUN = 4  # of outliers, past which they are told as one shock


class Aside(NamedTuple):
    row: int
    reason: Reason
    expected: float
    """The target that the other rows suggest."""


def part_periods(seen: Dataset) -> tuple[Aside, ...]:
    """The nearest whole periods stand for what was expected."""
    parts, whole = np.flatnonzero(seen.partial_rows), np.flatnonzero(~seen.partial_rows)
    return tuple(Aside(int(row), "part period", float(np.interp(row, whole, seen.y[whole]))) for row in parts)


def outliers_of(model: Model) -> Iterator[Aside]:
    """By their rows in its dataset."""
    outliers = model.outliers
    for run in runs_of(outliers, model.dataset.is_series):
        is_end = model.dataset.is_series and run.stop == len(outliers)
        reason: Reason = "odd end" if is_end else "shock" if run.stop - run.start > _LONGEST_RUN else "outlier"
        for row in range(run.start, run.stop):
            yield Aside(int(model.rows[row]), reason, float(model.approximation.offsets.scale[0][row]))
