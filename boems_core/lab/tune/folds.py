"""Scores a model on rows that it was not fitted to: by folds while tuning, and once on rows kept apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset

Fold = tuple[Indices, Indices]
"""The rows to fit, and the rows to predict."""


@dataclass(frozen=True, eq=False)
class Folds:
    folds: tuple[Fold, ...]
    final: Fold
    """Every row of the folds, and the rows that none of them has."""
    edges: tuple[int, ...]
    """Where each block of the folds ends, along the rows of `final`."""


def split_rows(dataset: Dataset, folds: int, holdout: float, most_rows: int, seed: int) -> Folds:
    """A table is shuffled. A series is only ever predicted forwards, and rows of one time stay together."""
    if dataset.time_input is None:
        rows = np.random.default_rng(seed).permutation(len(dataset))[:most_rows]
        units = np.arange(len(rows))
    else:
        rows = np.arange(len(dataset))[-most_rows:]
        units = np.unique(dataset.x[rows, dataset.time_input], return_inverse=True)[1]
    count = units[-1] + 1
    tuned = count - int(np.ceil(holdout * count))
    blocks = folds + dataset.is_series
    if tuned < 2 * blocks:
        kind = "different times" if dataset.is_series else "rows"
        raise InputError(
            f"{folds} folds need at least {2 * blocks} {kind} besides those kept for the final score, "
            f"but there are {tuned}. Use fewer folds or more data."
        )
    block = np.where(units < tuned, units * blocks // tuned, blocks)
    if dataset.is_series:
        pairs = [(rows[block < i], rows[block == i]) for i in range(1, blocks)]
    else:
        pairs = [(rows[(block != i) & (block < blocks)], rows[block == i]) for i in range(blocks)]
    edges = tuple(np.searchsorted(block, range(blocks), side="right").tolist())
    return Folds(tuple(pairs), (rows[block < blocks], rows[block == blocks]), edges)


def features(dataset: Dataset) -> Floats:
    """The inputs, with a column of 0 and 1 for each level of a category."""
    columns = zip(dataset.inputs, dataset.x.T, strict=True)
    return np.column_stack([np.eye(len(c.levels))[x.astype(int)] if c.levels else x for c, x in columns])


def squared_error(estimator: Any, x: Floats, y: Floats, folds: tuple[Fold, ...]) -> float:
    """The mean over the folds of the mean squared error."""
    errors = [estimator.fit(x[fit], y[fit]).predict(x[test]) - y[test] for fit, test in folds]
    return float(np.mean([np.mean(error**2) for error in errors]))
