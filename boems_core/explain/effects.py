"""For a table: how much each input matters, and how the target moves with it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.model import Model
from boems_core.kernels.tree import parametrized

_GRID = 20
_BACKGROUND_ROWS = 30
_SHUFFLED_ROWS = 200


class Effect(NamedTuple):
    """The fit with one input set to each of `grid`, averaged over the others as they occur in the data."""

    grid: Floats
    mean: Floats
    std: Floats


def inputs_used(model: Model) -> list[int]:
    """The places among the dataset's inputs of those that the model's kernel reads, in order."""
    return sorted({node.dim for node in parametrized(model.fit.tree) if node.dim is not None})


@lru_cache(maxsize=2)
def importances(model: Model) -> dict[int, float]:
    """By input, the most important first: the share of the variance that involves it, alone or with others.

    This is Sobol's total index by Jansen's formula, so shares may sum to more than 1.
    """
    posterior, rng = model.posterior, np.random.default_rng(0)
    rows = posterior.rows
    x, donors = (rows.x[rng.integers(len(rows), size=_SHUFFLED_ROWS)] for _ in range(2))
    before, shares = posterior.mean(x), {}
    for dim in inputs_used(model):
        after = posterior.mean(np.where(np.arange(x.shape[1]) == dim, donors, x))
        shares[dim] = float(np.mean((after - before) ** 2) / (2 * rows.y.var()))
    return dict(sorted(shares.items(), key=lambda pair: -pair[1]))


def grid_along(model: Model, dim: int, points: int) -> Floats:
    """Coordinates across an input's range, or each of its categories."""
    values = model.dataset.x[:, dim]
    if model.dataset.inputs[dim].levels:
        return np.unique(values)
    return np.linspace(values.min(), values.max(), points)


def effect_of(model: Model, dim: int) -> Effect:
    """How the fit moves along the input `dim`, in the units of the transformed target."""
    posterior, scaling, grid = model.posterior, model.scaling, grid_along(model, dim, _GRID)
    background = posterior.rows.x[np.random.default_rng(0).permutation(len(posterior.rows))[:_BACKGROUND_ROWS]]
    is_varied, values = np.arange(background.shape[1]) == dim, np.outer(grid, np.ones(background.shape[1]))
    mean, variance = posterior.averages([np.where(is_varied, value, background) for value in scaling.inputs(values)])
    return Effect(grid, scaling.y_mean + scaling.y_scale * mean, scaling.y_scale * np.sqrt(variance))


def slice_along(model: Model, dim: int) -> Floats:
    """Coordinates along one input, with the others at their medians or commonest categories."""
    x, inputs = model.dataset.x, model.dataset.inputs
    typical = [
        np.bincount(values.astype(int)).argmax() if column.levels else np.median(values)
        for column, values in zip(inputs, x.T, strict=True)
    ]
    return np.where(np.arange(len(inputs)) == dim, grid_along(model, dim, 80)[:, None], typical)
