"""How sure a model is of its parameters, from the posterior's shape around its mode."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from boems_core.arrays import Floats
from boems_core.errors import NumericalError
from boems_core.gp.fitting.harmonics import harmonics
from boems_core.gp.fitting.newton import Climber
from boems_core.gp.fitting.problem import Problem, solver_of
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.model import Model
from boems_core.gp.priors import priors_from
from boems_core.gp.solvers.interface import Point
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.tree import Parametrized, leaves, walk

Z95 = 1.96
NEARLY_AS_LIKELY = math.log(10)
SAME_PERIOD = 0.02
"""Two cycles of one model whose periods differ by less than this share are told as one."""
# The fall in log posterior at the ends of an interval: 1.92 for a smooth peak, and 3.68 for the place of a sudden step.
_FALLS = {"period": 1.92, "location": 3.0}
# Any cycle also repeats after twice its period, so a multiple must come closer to count as a rival.
_AS_LIKELY = math.log(2)
_FURTHEST = 4.0  # in standardized units, or in logs
_WIDEST = 80.0  # in logs
_SHORT_ROWS, _MOST_AXES = 400, 20
_FEWEST_DEGREES = 3.0
_BISECTIONS = 4
_WORTH_A_CLIMB = 15.0  # in log posterior
_CLIMBING_STEPS = 6
_FAILURES = (NumericalError, OverflowError, ZeroDivisionError, np.linalg.LinAlgError)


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

    def mapped(self, change: Callable[[float], float]) -> "Interval":
        """Through a function that only rises or only falls."""
        return Interval(float(change(self.value)), *sorted(float(change(end)) for end in (self.lower, self.upper)))


class RivalPeriod(NamedTuple):
    period: Interval
    """In its input's coordinates."""
    odds: float
    """For the rival."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    model: Model

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.model.fit.tree)

    @cached_property
    def mode(self) -> Floats:
        return self.layout.theta(self.model.fit.noise)

    @cached_property
    def _problem(self) -> Problem:
        return self.model.problem or Problem.of(self.model.dataset, self.model.observations)

    @cached_property
    def _prior(self) -> NormalPrior:
        return self.layout.prior(self.model.priors or priors_from("wide"))

    @cached_property
    def _likelihood(self) -> Callable[[Floats], Point]:
        return solver_of(self._problem).bind(self.layout)

    @cached_property
    def _peak(self) -> tuple[float, Floats]:
        """The log posterior at the mode, and its curvature."""
        point = self._likelihood(self.mode)
        return point.value + self._prior.log_density(self.mode), point.curvature() + self._prior.curvature

    @cached_property
    def covariance(self) -> Floats:
        """Of the layout's vector, by Laplace's approximation."""
        return np.linalg.inv(self._peak[1])

    def model_at(self, theta: Floats) -> Model:
        fit = replace(self.model.fit, tree=self.layout.tree_at(theta), noise=self.layout.noise(theta))
        return replace(self.model, fit=fit)

    @cached_property
    def parameters(self) -> dict[str, tuple[Parametrized, Parameter]]:
        """The kernel's, in the user's units, by the names that the model gives them."""
        nodes = [node for _, node in walk(self.model.tree) if isinstance(node, Parametrized)]
        pairs = [(node, parameter) for node in nodes for parameter in node.parameters]
        return dict(zip(self.model.parameters, pairs, strict=False))

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """For each of the model's `parameters`. A period's spans its rival's too."""
        found = dict(self.around_mode)
        for name, rival in self.rival_periods.items():
            value, lower, upper = found[name]
            found[name] = Interval(value, min(lower, rival.period.lower), max(upper, rival.period.upper))
        return found

    @cached_property
    def around_mode(self) -> dict[str, Interval]:
        """The same, as if the posterior had no other peak. A positive value is normal in its logarithm."""
        values = np.array(list(self.model.parameters.values()))
        is_log = np.array([parameter.role != "position" for _, parameter in self.parameters.values()] + [True])

        def levelled(theta: Floats) -> Floats:
            found = np.array(list(self.model_at(theta).parameters.values()))
            return np.where(is_log, np.log(np.where(is_log, found, 1.0)), found)

        # The user's units are linear in the layout's, so a step of any size gives the exact slopes.
        slopes = np.array([levelled(self.mode + step) for step in np.eye(len(self.mode))]) - levelled(self.mode)
        slopes[np.abs(slopes) < 1e-9] = 0.0
        reach = Z95 * np.sqrt(np.maximum(np.einsum("ip,ij,jp->p", slopes, self.covariance, slopes), 0.0))
        sides = np.array([-reach, reach])
        for column, (name, (_, parameter)) in enumerate(self.parameters.items()):
            if (place := self._places.get(name)) is not None and parameter.name in _FALLS:
                scale = slopes[place, column] * (self._widening(place) if parameter.name == "period" else 1.0)
                sides[:, column] = [way * scale * self._reach(place, way) for way in (-1, 1)]
        noise, deviation = self.layout.noise_place, np.sqrt(np.diag(self.covariance))
        for side, way in zip(sides, (-1, 1), strict=True):
            moved = self.mode + way * min(Z95 * deviation[noise], _WIDEST)
            side[-1] = math.log(self.layout.noise(moved) / self.model.fit.noise)
        lower, upper = np.where(is_log, values * np.exp(np.clip(sides, -_WIDEST, _WIDEST)), values + sides).tolist()
        return dict(zip(self.model.parameters, map(Interval, values.tolist(), lower, upper), strict=True))

    @cached_property
    def _places(self) -> dict[str, int]:
        """In the layout's vector, of the parameters that are free."""
        nodes = [(path, node) for path, node in walk(self.layout.tree) if isinstance(node, Parametrized)]
        keys = [(path, parameter.name) for path, node in nodes for parameter in node.parameters]
        return {
            name: self.layout.index[key]
            for name, key in zip(self.parameters, keys, strict=True)
            if key in self.layout.index
        }

    def name_of(self, node: Parametrized, parameter: str) -> str:
        """For a period or a location of the model's tree, or of one of its components, in the user's units."""
        return next(
            name
            for name, (own, its) in self.parameters.items()
            if (own.name, own.dim, its.name) == (node.name, node.dim, parameter) and own[parameter] == node[parameter]
        )

    def log_posterior(self, theta: Floats) -> float:
        with suppress(*_FAILURES), np.errstate(all="ignore"):
            return self._likelihood(theta).value + self._prior.log_density(theta)
        return -math.inf

    def _reach(self, place: int, way: int) -> float:
        """How far one entry can move before the log posterior has fallen, where curvature is a poor guide."""
        name, variance = self.layout.slots[place].parameter.name, self.covariance[place, place]
        if name == "period":
            # The others follow it, as far as the curvature knows how.
            direction, outside = self.covariance[place] / variance, Z95 * math.sqrt(variance)
        else:
            direction, outside = np.eye(len(self.mode))[place], 4 / self._problem.size

        def holds(distance: float) -> bool:
            return self.log_posterior(self.mode + way * distance * direction) > self._peak[0] - _FALLS[name]

        inside = 0.0
        while outside < _FURTHEST and holds(outside):
            inside, outside = outside, 2 * outside
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return outside

    @cached_property
    def _neighbours(self) -> list[list[tuple[float, Model]]]:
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
            falls = [self._peak[0] - self.log_posterior(theta) for theta in sides]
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
        for axis in self._neighbours:
            shares = np.array([share for share, _ in axis])
            means, variances = np.array([(mean, variance), *(given(model) for _, model in axis[1:])]).T
            logs = np.log(variances / variance)
            growth += shares @ logs
            of_mean += shares @ (means - mean) ** 2
            of_log_variance += shares @ (logs - shares @ logs) ** 2
        student = stdtrit(max(2 / of_log_variance, _FEWEST_DEGREES), 0.975) / Z95
        return Interval.normal(mean, np.sqrt(variance * np.exp(growth) * student**2 + of_mean))

    def _widening(self, place: int) -> float:
        """A period is sharp only if the cycle's fine detail is real, which is in doubt too."""

        def given(model: Model) -> tuple[float, float]:
            point = self._likelihood(theta := Layout(model.fit.tree).theta(model.fit.noise))
            precision = (point.curvature() + self._prior.curvature)[place, place]
            return theta[place] + (point.gradient() + self._prior.gradient(theta))[place] / precision, 1 / precision

        if not self._neighbours:
            return 1.0
        return max(self.averaged(given).reach / (Z95 * math.sqrt(self.covariance[place, place])), 1.0)

    @cached_property
    def rival_periods(self) -> dict[str, RivalPeriod]:
        """By the name of a fitted period: the best other peak of the posterior, if it is nearly as likely."""
        periods = [name for name in self._places if self.parameters[name][1].name == "period"]
        return {name: rival for name in periods if (rival := self._rival(self._places[name]))}

    def _rival(self, place: int) -> RivalPeriod | None:
        dim, own = self.layout.slots[place].node.dim or 0, self.mode[place]
        longest = math.log(np.ptp(self._problem.rows.x[:, dim]) / 1.3)
        cycles = [leaf["period"] for leaf in leaves(self.layout.tree) if leaf.definition.is_cycle and leaf.dim == dim]
        if own > longest or np.isclose(cycles, math.exp(own), rtol=SAME_PERIOD).sum() > 1:
            return None
        apart, peaks = 3 * math.sqrt(self.covariance[place, place]), {}
        for start in self._other_periods(place, dim):
            is_new = abs(start[place] - own) > apart and not np.isclose(cycles, math.exp(start[place]), 1e-3).any()
            if is_new and start[place] < longest and self.log_posterior(start) > self._peak[0] - _WORTH_A_CLIMB:
                with suppress(*_FAILURES), np.errstate(all="ignore"):
                    theta, gain, covariance = self._climbed(start)
                    ratio = math.exp(theta[place] - own)
                    is_multiple = ratio > 1.5 and math.isclose(ratio, round(ratio), rel_tol=SAME_PERIOD)
                    is_apart = abs(theta[place] - own) > apart and abs(theta[place] - start[place]) < 0.1
                    if is_apart and gain > -(_AS_LIKELY if is_multiple else NEARLY_AS_LIKELY):
                        peaks[gain] = Interval.normal(theta[place], math.sqrt(covariance[place, place]))
        if not peaks:
            return None
        period = peaks[max(peaks)].mapped(math.exp).times(float(self.model.scaling.x_scale[dim]))
        return RivalPeriod(period, math.exp(min(max(peaks), 30)))

    def _climbed(self, start: Floats) -> tuple[Floats, float, Floats]:
        """The nearest peak, the log of its odds against the mode's, and its covariance."""
        climber = Climber(self._likelihood, self._prior, start)
        for _ in range(_CLIMBING_STEPS):
            if climber.promise > 0.05:
                climber.step()
        curvatures = (climber.point.curvature() + self._prior.curvature, self._peak[1])
        theirs, ours = (np.linalg.slogdet(curvature)[1] for curvature in curvatures)
        return climber.theta, climber.value - self._peak[0] - 0.5 * (theirs - ours), np.linalg.inv(curvatures[0])

    def _other_periods(self, place: int, dim: int) -> list[Floats]:
        """The mode with a harmonic, a peak of the periodogram, or what the rows' own rhythm confuses it with."""
        problem, period = self._problem, math.exp(self.mode[place])
        periods, shortest = list(problem.clues[dim].periods), 0.0
        if dim == problem.time_input and problem.is_irregular:
            periods += [1 / abs(1 / period + way * beat) for beat in _beats(problem.rows.x[:, dim]) for way in (-1, 1)]
        elif dim == problem.time_input:
            shortest = 2 * problem.finest_step
        moved = [np.where(np.arange(len(self.mode)) == place, math.log(one), self.mode) for one in periods]
        return [one for one in moved + harmonics(self.layout, self.mode, place) if math.exp(one[place]) >= shortest]


def _beats(times: Floats) -> list[float]:
    """The strongest frequencies of the times themselves, such as a telescope's nights and seasons."""
    span = np.ptp(times)
    frequencies = np.arange(6, 6 * 4_000) / (6 * span)
    edges = np.linspace(times.min(), times.min() + 6 * span, 2**18 + 1)
    power = np.abs(np.fft.rfft(np.histogram(times, edges)[0]))[6 : 6 * 4_000] / len(times)
    tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]) & (power[1:-1] > 0.5))
    return frequencies[tops[np.argsort(-power[tops])[:3]]].tolist()


@lru_cache(maxsize=4)
def uncertainty_of(model: Model) -> Uncertainty:
    return Uncertainty(model)
