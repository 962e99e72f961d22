"""The posterior of a model's parameters, around its mode."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.problem import Problem, sites_of
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.model import Model
from boems_core.gp.priors import priors_from
from boems_core.gp.solvers.interface import SolverPoint

Z95 = 1.96  # standard deviations on each side of a 95% band
FAILURES = (NumericalError, OverflowError, ZeroDivisionError, np.linalg.LinAlgError)
_SHORT_ROWS, _MOST_AXES = 400, 20
_FEWEST_DEGREES = 3.0


class Interval(NamedTuple):
    """It holds 95%. For a value that the fit could not move, all three are equal."""

    value: float
    lower: float
    upper: float

    @classmethod
    def normal(cls, value: float, deviation: float) -> "Interval":
        return cls(float(value), float(value - Z95 * deviation), float(value + Z95 * deviation))

    @property
    def reach(self) -> float:
        return (self.upper - self.lower) / 2

    def times(self, factor: float) -> "Interval":
        return self.mapped(lambda one: one * factor)

    def less(self, amount: float) -> "Interval":
        return self.mapped(lambda one: one - amount)

    def spanning(self, other: "Interval") -> "Interval":
        return Interval(self.value, min(self.lower, other.lower), max(self.upper, other.upper))

    def mapped(self, change: Callable[[float], float]) -> "Interval":
        """Through a function that only rises or only falls."""
        return Interval(float(change(self.value)), *sorted(float(change(end)) for end in (self.lower, self.upper)))


@dataclass(frozen=True, eq=False)
class Surface:
    model: Model

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.model.fit.tree)

    @cached_property
    def mode(self) -> Floats:
        return self.layout.theta(self.model.fit.noise.scale)

    @cached_property
    def problem(self) -> Problem:
        return self.model.problem or Problem.of(self.model.dataset, self.model.observations)

    @cached_property
    def prior(self) -> NormalPrior:
        return self.layout.prior(self.model.priors or priors_from("wide"))

    @cached_property
    def likelihood(self) -> Callable[[Floats], SolverPoint]:
        return sites_of(self.problem, self.model.fit.tree, self.model.fit.noise).solver.bind(self.layout)

    @cached_property
    def peak(self) -> tuple[float, Floats]:
        """The log posterior at the mode, and its curvature."""
        point = self.likelihood(self.mode)
        return point.value + self.prior.log_density(self.mode), point.curvature() + self.prior.curvature

    @cached_property
    def covariance(self) -> Floats:
        """Of the layout's vector, by Laplace's approximation."""
        return np.linalg.inv(self.peak[1]).astype(float)

    def model_at(self, theta: Floats) -> Model:
        noise = replace(self.model.fit.noise, scale=self.layout.noise_scale(theta))
        fit = replace(self.model.fit, tree=self.layout.tree_at(theta), noise=noise)
        return replace(self.model, fit=fit)

    def log_posterior(self, theta: Floats) -> float:
        with suppress(*FAILURES), np.errstate(all="ignore"):
            return self.likelihood(theta).value + self.prior.log_density(theta)
        return -math.inf

    @cached_property
    def neighbours(self) -> list[list[tuple[float, Model]]]:
        """For each axis of the posterior: the mode and a model on each side, with weights that sum to 1.

        They are Gauss and Hermite's three points, weighted again by how far the posterior is from normal. Only short
        data has any. There they cost little, and matter most.
        """
        if len(self.model.rows) > _SHORT_ROWS or len(self.mode) > _MOST_AXES:
            return []
        variances, axes = np.linalg.eigh(self.covariance)
        found = []
        for step in (axes * np.sqrt(3 * np.maximum(variances, 0.0))).T:
            sides = [self.mode + step, self.mode - step]
            falls = [self.peak[0] - self.log_posterior(theta) for theta in sides]
            pairs = [(math.exp(min(1.5 - fall, 1.5)) / 4, theta) for fall, theta in zip(falls, sides, strict=True)]
            weighted = [(1.0, self.model), *((weight, self.model_at(at)) for weight, at in pairs if weight > 1e-3)]
            total = sum(weight for weight, _ in weighted)
            found.append([(weight / total, model) for weight, model in weighted])
        return found

    def averaged(self, given: Callable[[Model], tuple[float, float]]) -> Interval:
        """Of something whose mean and variance are known, given a model's parameters.

        Doubt about those moves its mean, and makes its variance uncertain, as it is for Student's t.
        """
        mean, variance = given(self.model)
        growth, of_mean, of_log_variance = 0.0, 0.0, 1e-9
        for axis in self.neighbours:
            shares = np.array([share for share, _ in axis])
            means, variances = np.array([(mean, variance), *(given(model) for _, model in axis[1:])]).T
            logs = np.log(variances / variance)
            growth += shares @ logs
            of_mean += shares @ (means - mean) ** 2
            of_log_variance += shares @ (logs - shares @ logs) ** 2
        student = stdtrit(max(2 / of_log_variance, _FEWEST_DEGREES), 0.975) / Z95
        return Interval.normal(mean, np.sqrt(variance * np.exp(growth) * student**2 + of_mean))
