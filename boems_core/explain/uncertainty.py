"""How sure a model is of its parameters, from the posterior's shape around its mode."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.arrays import Floats
from boems_core.errors import NumericalError
from boems_core.gp.fitting.newton import Climber
from boems_core.gp.fitting.problem import Problem, solver_of
from boems_core.gp.layout import Layout, NormalPrior
from boems_core.gp.model import Model
from boems_core.gp.priors import priors_from
from boems_core.gp.solvers.interface import Point
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.tree import ChangePoint, Parametrized, leaves, walk

Z95 = 1.96
NEARLY_AS_LIKELY = math.log(10)
SAME_PERIOD = 0.02
"""Two cycles of one model whose periods differ by less than this share are told as one."""
# The fall in log posterior at the ends of a changepoint's interval. It lies between a smooth peak's 1.92, and
# the 3.68 of a sudden step.
_FALL = 3.0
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
        return Interval(change(self.value), *sorted([change(self.lower), change(self.upper)]))


class RivalPeriod(NamedTuple):
    """Both in the coordinates of the input `dim`."""

    dim: int
    period: float
    rival: float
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

    def _likelihood(self) -> Callable[[Floats], Point]:
        return solver_of(self._problem).bind(self.layout)

    @cached_property
    def _peak(self) -> tuple[float, Floats]:
        """The log posterior at the mode, and its curvature."""
        point = self._likelihood()(self.mode)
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
        """For each of the model's `parameters`. A positive one is normal in its logarithm."""
        names, values = list(self.model.parameters), np.array(list(self.model.parameters.values()))
        is_log = np.array([parameter.role != "position" for _, parameter in self.parameters.values()] + [True])

        def levelled(theta: Floats) -> Floats:
            found = np.array(list(self.model_at(theta).parameters.values()))
            return np.where(is_log, np.log(np.where(is_log, found, 1.0)), found)

        # The user's units are linear in the layout's, so a step of any size gives the exact slopes.
        slopes = np.array([levelled(self.mode + step) for step in np.eye(len(self.mode))]) - levelled(self.mode)
        reach = Z95 * np.sqrt(np.maximum(np.einsum("ip,ij,jp->p", slopes, self.covariance, slopes), 0.0))
        reach[np.abs(slopes).max(axis=0) < 1e-9] = 0.0
        ends = [np.where(is_log, values * np.exp(np.clip(side, -80, 80)), values + side) for side in (-reach, reach)]
        found = dict(zip(names, map(Interval, values.tolist(), ends[0].tolist(), ends[1].tolist()), strict=True))
        noise, place = self.model.fit.noise, self.layout.noise_place
        step = np.eye(len(self.mode))[place] * min(Z95 * math.sqrt(self.covariance[place, place]), 80)
        ratios = Interval(noise, self.layout.noise(self.mode - step), self.layout.noise(self.mode + step))
        found[names[-1]] = ratios.times(self.model.scaling.y_scale**2)
        return found | self._locations()

    def of(self, node: Parametrized, name: str) -> Interval:
        """For a node of the model's tree or of one of its components, in the user's units."""
        for key, (own, parameter) in self.parameters.items():
            if (own.name, own.dim, parameter.name) == (node.name, node.dim, name) and own[name] == node[name]:
                return self.intervals[key]
        return Interval(*[node[name]] * 3)

    def _log_posterior(self, likelihood: Callable[[Floats], Point], place: int, value: float) -> float:
        theta = np.where(np.arange(len(self.mode)) == place, value, self.mode)
        with suppress(*_FAILURES), np.errstate(all="ignore"):
            return likelihood(theta).value + self._prior.log_density(theta)
        return -math.inf

    def _locations(self) -> dict[str, Interval]:
        """Between two rows a sudden change can move at no cost, and then at a great one. Curvature misses that."""
        paths = [path for path, node in walk(self.layout.tree) if isinstance(node, ChangePoint)]
        names = [name for name, (_, parameter) in self.parameters.items() if parameter.name == "location"]
        found, scaling = {}, self.model.scaling
        for path, name in zip(paths, names, strict=False):
            if (place := self.layout.index.get((path, "location"))) is not None:
                node = self.parameters[name][0]
                reaches = [scaling.x_scale[node.dim] * self._reach(place, way) for way in (-1, 1)]
                found[name] = Interval(node["location"], node["location"] - reaches[0], node["location"] + reaches[1])
        return found

    def _reach(self, place: int, way: int) -> float:
        """How far one entry can move from the mode before the log posterior has fallen by `_FALL`."""
        likelihood = self._likelihood()

        def holds(distance: float) -> bool:
            return self._log_posterior(likelihood, place, self.mode[place] + way * distance) > self._peak[0] - _FALL

        inside, outside = 0.0, 4 / self._problem.size
        while outside < 8 and holds(outside):
            inside, outside = outside, 2 * outside
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return outside

    @cached_property
    def rival_periods(self) -> list[RivalPeriod]:
        """For each fitted period, the best other peak of the posterior, if it is nearly as likely."""
        found = []
        for place, slot in enumerate(self.layout.slots):
            if slot.parameter.name == "period" and (rival := self._rival(place, slot.node.dim or 0)):
                found.append(rival)
        return found

    def _rival(self, place: int, dim: int) -> RivalPeriod | None:
        likelihood, problem, own = self._likelihood(), self._problem, self.mode[place]
        span, apart = np.ptp(problem.rows.x[:, dim]), 3 * math.sqrt(self.covariance[place, place])
        cycles = [leaf["period"] for leaf in leaves(self.layout.tree) if leaf.definition.is_cycle and leaf.dim == dim]
        if math.exp(own) > span / 1.3 or np.isclose(cycles, math.exp(own), rtol=SAME_PERIOD).sum() > 1:
            return None
        peaks = {}
        for start in self._other_periods(place, dim):
            is_taken = np.isclose(cycles, math.exp(start), rtol=1e-3).any()
            if is_taken or abs(start - own) < apart or start > math.log(span / 1.3):
                continue
            if self._log_posterior(likelihood, place, start) < self._peak[0] - _WORTH_A_CLIMB:
                continue
            with suppress(*_FAILURES), np.errstate(all="ignore"):
                climber = Climber(
                    likelihood, self._prior, np.where(np.arange(len(self.mode)) == place, start, self.mode)
                )
                for _ in range(_CLIMBING_STEPS):
                    if climber.promise > 0.05:
                        climber.step()
                curvatures = (climber.point.curvature() + self._prior.curvature, self._peak[1])
                theirs, ours = (np.linalg.slogdet(curvature)[1] for curvature in curvatures)
                if abs(climber.theta[place] - own) > apart and abs(climber.theta[place] - start) < 0.1:
                    peaks[climber.theta[place]] = climber.value - self._peak[0] - 0.5 * (theirs - ours)
        if not peaks or (gain := max(peaks.values())) < -NEARLY_AS_LIKELY:
            return None
        scale, rival = self.model.scaling.x_scale[dim], max(peaks, key=peaks.__getitem__)
        return RivalPeriod(dim, scale * math.exp(own), scale * math.exp(rival), math.exp(min(gain, 30)))

    def _other_periods(self, place: int, dim: int) -> list[float]:
        """Logs of the periodogram's peaks, of the double and the half, and of what the rows' own rhythm confuses."""
        problem, period = self._problem, math.exp(self.mode[place])
        periods = [*problem.clues[dim].periods, 2 * period, period / 2]
        if problem.is_irregular and dim == problem.time_input:
            periods += [1 / abs(1 / period + way * beat) for beat in _beats(problem.rows.x[:, dim]) for way in (-1, 1)]
        else:
            periods = [one for one in periods if one >= 2 * problem.finest_step or dim != problem.time_input]
        return [math.log(one) for one in periods]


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
