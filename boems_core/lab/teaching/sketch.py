"""A kernel that is built and tuned by hand, and what it makes of a canvas."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.observations.observations import Observations
from boems_core.gp.priors import priors_from
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.posterior import Posterior
from boems_core.kernels.covariance import covariance, variance
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.tree import Kernel, leaves, terms
from boems_core.kernels.units import to_user_units
from boems_core.lab.teaching.canvas import Canvas

FEWEST_TO_FIT = 3
_DRAWS = 3
_PRIOR_POINTS = 200
_CYCLES_SHOWN = 12
_TOO_EXTREME = "These values are too extreme to compute with. Raise the noise, or lower a variance."


class Evidence(NamedTuple):
    """The terms of the log marginal likelihood of the standardized target."""

    fit: float
    complexity: float
    constant: float

    @property
    def in_two(self) -> tuple[float, float]:
        """The fit, and the reward for simplicity, −½ log |2πK|."""
        return self.fit, self.complexity + self.constant


def _finite_covariance(kernel: Kernel, x: Floats) -> Floats:
    with np.errstate(all="ignore"):
        matrix = covariance(kernel, x)
    if not np.isfinite(matrix).all():
        raise InputError(_TOO_EXTREME)
    return matrix


@lru_cache(64)  # a term shows in several pictures, and a slider changes only one term
def _term_draws(term: Kernel, seed: int, rows: tuple[tuple[float, ...], ...]) -> Floats:
    # The symmetric square root changes smoothly with the matrix, and so then do the draws.
    spreads, axes = np.linalg.eigh(_finite_covariance(term, np.array(rows)))
    normal = np.random.default_rng(seed).standard_normal((_DRAWS, len(rows)))
    return (normal @ axes * np.sqrt(np.maximum(spreads, 0.0))) @ axes.T


@dataclass(frozen=True, eq=False)
class Sketch:
    """`tree`, which has all its values, and the variance `noise` are in the canvas's standardized units."""

    canvas: Canvas
    tree: Kernel
    noise: float = 0.04

    @cached_property
    def user_tree(self) -> Kernel:
        return to_user_units(self.tree, self.canvas.scaling)

    @property
    def noise_std(self) -> float:
        return self.noise**0.5 * self.canvas.scaling.y_scale

    def text(self, values: bool = False) -> str:
        return kernel_text(self.user_tree, self.canvas.data.inputs, values)

    def with_noise_std(self, std: float) -> "Sketch":
        return replace(self, noise=(std / self.canvas.scaling.y_scale) ** 2)

    @cached_property
    def prior_grid(self) -> Floats:
        """Short enough for its points to resolve every cycle."""
        periods = [leaf.get("period") for leaf in leaves(self.user_tree) if leaf.dim == self.canvas.dim]
        return self.canvas.grid(_PRIOR_POINTS, _CYCLES_SHOWN * min(filter(None, periods), default=np.inf))

    def covariance(self, x: Floats) -> Floats:
        scaling = self.canvas.scaling
        return scaling.y_scale**2 * _finite_covariance(self.tree, scaling.inputs(x))

    def draws(self, x: Floats, part: Kernel | None = None, first_term: int = 0) -> Floats:
        """(draws, rows) from the prior, about zero.

        Each term has its own fixed random numbers, so a sum's draws are the sums of its terms' draws.
        """
        scaling = self.canvas.scaling
        rows = tuple(map(tuple, scaling.inputs(x).tolist()))
        numbered = enumerate(terms(part or self.tree), first_term)
        return scaling.y_scale * np.sum([_term_draws(term, seed, rows) for seed, term in numbered], axis=0)

    @cached_property
    def _posterior(self) -> Posterior:
        rows = Observations(self.canvas.scaling).rows(self.canvas.data)
        try:
            return DenseSolver(rows).posterior(self.tree, rows.variances(self.noise))
        except NumericalError:
            raise InputError(_TOO_EXTREME) from None

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation, noise included."""
        scaling = self.canvas.scaling
        if len(self.canvas.data):
            mean, spread = self._posterior.latent(scaling.inputs(x))
            spread += self._posterior.white_at(scaling.inputs(x)) + self.noise
        else:
            mean, spread = np.zeros(len(x)), variance(self.tree, scaling.inputs(x)) + self.noise
        return scaling.y_mean + scaling.y_scale * mean, scaling.y_scale * np.sqrt(spread)

    @property
    def evidence(self) -> Evidence:
        return Evidence(*self._posterior.likelihood_terms)

    def fitted(self) -> "Sketch":
        if len(self.canvas.data) < FEWEST_TO_FIT:
            raise InputError(f"Fitting needs at least {FEWEST_TO_FIT} observations. Add some first.")
        problem = Problem.of(self.canvas.data, Observations(self.canvas.scaling))
        try:
            found = fit(FitTask(problem, self.tree, priors_from("wide"), (0,), noise=Noise(scale=self.noise)))
        except NumericalError as error:
            raise InputError(f"The fit failed: {error}. Try other values to start from.") from None
        return replace(self, tree=found.tree, noise=found.noise.scale or self.noise)
