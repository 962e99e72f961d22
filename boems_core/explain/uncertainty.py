"""A 95% interval for each of a model's parameters, in the user's units."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.explain.other_peaks import RivalPeriod, rival_period
from boems_core.gp.layout import Layout
from boems_core.gp.model import Model
from boems_core.gp.surface import Z95, Interval, Surface
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.tree import Parametrized, parametrized, walk

# The fall in log posterior at the ends of an interval: half of χ²'s 95% point for a smooth peak, and more for a step.
_FALLS = {"period": 1.92, "location": 3.0}
# On few rows a cycle's shape fits some of the noise, which makes its period look sharper. Set by simulation.
_OVERFITTED_ROWS = 30
_FURTHEST = 4.0  # in standardized units, or in logs
_WIDEST = 80.0  # in logs
_BISECTIONS = 4


@dataclass(frozen=True, eq=False)
class Uncertainty(Surface):
    @cached_property
    def parameters(self) -> dict[str, tuple[Parametrized, Parameter]]:
        """The kernel's, in the user's units, by the names that the model gives them."""
        nodes = parametrized(self.model.tree)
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
                widening = self._widening(place) if parameter.name == "period" else 1.0
                reaches = [way * min(widening * self._reach(place, way), _FURTHEST) for way in (-1, 1)]
                sides[:, column] = slopes[place, column] * np.array(reaches)
        noise, deviation = self.layout.noise_place, np.sqrt(np.diag(self.covariance))
        for side, way in zip(sides, (-1, 1), strict=True):
            moved = self.mode + way * min(Z95 * deviation[noise], _WIDEST)
            side[-1] = math.log(self.layout.noise_scale(moved) / self.layout.noise_scale(self.mode))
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

    def _reach(self, place: int, way: int) -> float:
        """How far one entry can move before the log posterior has fallen, where curvature is a poor guide."""
        name, variance = self.layout.slots[place].parameter.name, self.covariance[place, place]
        if name == "period":
            # The others follow it, as far as the curvature knows how.
            direction, outside = self.covariance[place] / variance, Z95 * math.sqrt(variance)
        else:
            direction, outside = np.eye(len(self.mode))[place], 4 / self.problem.size
        fall = _FALLS[name] * (1 + (name == "period") * _OVERFITTED_ROWS / self.problem.size)

        def holds(distance: float) -> bool:
            return self.log_posterior(self.mode + way * distance * direction) > self.peak[0] - fall

        inside = 0.0
        while outside < _FURTHEST and holds(outside):
            inside, outside = outside, 2 * outside
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return outside

    def _widening(self, place: int) -> float:
        """A period is sharp only if the cycle's fine detail is real, which is in doubt too."""

        def given(model: Model) -> tuple[float, float]:
            point = self.likelihood(theta := Layout(model.fit.tree).theta(model.fit.noise.scale))
            precision = (point.curvature() + self.prior.curvature)[place, place]
            return theta[place] + (point.gradient() + self.prior.gradient(theta))[place] / precision, 1 / precision

        if not self.neighbours:
            return 1.0
        return max(self.averaged(given).reach / (Z95 * math.sqrt(self.covariance[place, place])), 1.0)

    @cached_property
    def rival_periods(self) -> dict[str, RivalPeriod]:
        """By the name of a fitted period: the best other peak of the posterior, if it is nearly as likely."""
        periods = [name for name in self._places if self.parameters[name][1].name == "period"]
        return {name: rival for name in periods if (rival := rival_period(self, self._places[name]))}


@lru_cache(maxsize=2)
def uncertainty_of(model: Model) -> Uncertainty:
    return Uncertainty(model)
