"""Finds the trials that went wrong by chance. A region in which they go wrong is worth learning, and stays."""

import math
from dataclasses import replace

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.base.limits import MIN_ROWS
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import LIGHT, FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.observations.suspects import mask_of, wild
from boems_core.gp.priors import Priors, priors_from
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.kernels.tree import Kernel

BESIDE = 0.1  # of each range
_SUSPECT = 3.0  # below the median, in units of the distance from there to the best tenth
_FEWEST_FOR_A_REGION = 3
_PRIORS_OF_A_REGION = priors_from({"variance": (0.5, 1.0), "lengthscale": (2.0, 1.2), "noise": (0.3, 1.0)})


def wild_trials(x: Floats, gains: Floats, tree: Kernel, priors: Priors, seed: tuple[int, ...]) -> Mask:
    """At the standardized places `x`: outliers by the heavy-tailed likelihood, and failures, whose gain is NaN."""
    has_failed = np.isnan(gains)
    values, found = gains[~has_failed], has_failed.copy()
    if len(values) < MIN_ROWS or not np.ptp(np.quantile(values, [0.5, 0.9])):
        return np.zeros_like(found)
    middle, good = np.quantile(values, [0.5, 0.9])
    # A very good result is what the search is for, so only a lone and extreme one is doubted.
    is_too_good = wild(values) & (values > good)
    places = x[~has_failed][is_too_good] / math.sqrt(12)
    is_too_good[is_too_good] = (np.abs(places[:, None] - places).max(axis=2) <= BESIDE).sum(axis=1) == 1
    suspects = (values < middle - _SUSPECT * (good - middle)) | is_too_good
    y = (values - values[~suspects].mean()) / (values[~suspects].std() or 1.0)
    task = FitTask(_problem(x[~has_failed], y, Target(has_outliers=True)), tree, priors, seed, effort=LIGHT)
    starts = sorted({(), tuple(np.flatnonzero(suspects).tolist())})
    best = max((fit(replace(task, noise=Noise(outliers=start))) for start in starts), key=lambda one: one.laplace)
    found[~has_failed] = mask_of(best.noise.outliers, len(y)) & ((values < middle) | is_too_good)
    if found.sum() < _FEWEST_FOR_A_REGION:
        return found & ~has_failed
    marks = _problem(x, (found - found.mean()) / found.std(), Target())
    region = fit(FitTask(marks, tree, _PRIORS_OF_A_REGION, seed))
    if region.laplace < -0.5 * math.log(math.tau * math.e):  # the evidence of marks that fall at random
        return found
    posterior = DenseSolver(marks.rows).posterior(region.tree, marks.rows.variances(region.noise.scale or 1.0))
    return found & (found.mean() + found.std() * posterior.mean(x) < 0.5)


def _problem(x: Floats, y: Floats, target: Target) -> Problem:
    dims = x.shape[1]
    data = Dataset(x, y, tuple(Column(f"x{dim}") for dim in range(dims)))
    return Problem.of(data, Observations(Scaling(np.zeros(dims), np.ones(dims), 0.0, 1.0), target=target))
