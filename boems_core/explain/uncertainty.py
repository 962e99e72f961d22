"""95% intervals that allow for doubt about the structure, and those of a model's parameters in the user's units."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.explain.other_peaks import RivalPeriod, rival_period
from boems_core.gp.layout import Layout
from boems_core.gp.model import Model
from boems_core.gp.surface import FAILURES, Z95, Interval, Surface
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.tree import Parametrized, has, parametrized, walk

# The fall in log posterior at the ends of an interval: that of a smooth peak, and more for a step.
_FALLS = {"period": Z95**2 / 2, "location": 3.0}
_FURTHEST = 4.0  # in standardized units, or in logs
_WIDEST = 80.0  # in logs
_BISECTIONS = 4


@dataclass(frozen=True, eq=False)
class Uncertainty(Surface):
    @cached_property
    def _rivals(self) -> list["Uncertainty"]:
        return [_Rival(replace(self.model, fit=fit, rival_fits=())) for fit in self.model.rival_fits]

    def with_rivals(
        self, own: Mapping[str, Interval], theirs: Callable[["Uncertainty"], Mapping[str, Interval]]
    ) -> dict[str, Interval]:
        """Each of the model's `own` intervals, widened to span what `theirs` gives under its name for each rival.

        The span holds the truth if the right kernel is among them. Unlike a mixture, it does not depend on how many
        copies of one idea the search happened to try. A held value stays as it is.
        """
        found = dict(own)
        for rival in self._rivals:
            with suppress(*FAILURES):
                shared = [(name, one) for name, one in theirs(rival).items() if name in own and own[name].reach]
                found |= {name: found[name].spanning(one) for name, one in shared}
        return found

    @cached_property
    def parameters(self) -> dict[str, tuple[Parametrized, Parameter]]:
        """The kernel's, in the user's units, by the names that the model gives them."""
        nodes = parametrized(self.model.tree)
        pairs = [(node, parameter) for node in nodes for parameter in node.parameters]
        return dict(zip(self.model.kernel_parameters, pairs, strict=True))

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """For each of the model's `parameters`. A period's spans its rival period's too."""
        own = self.around_mode
        return own | {name: own[name].spanning(rival.period) for name, rival in self.rival_periods.items()}

    @cached_property
    def around_mode(self) -> dict[str, Interval]:
        """The same, as if no period had another peak."""
        return self.with_rivals(self._of_kernel | self._of_noise(), self._same_in)

    def _same_in(self, rival: "Uncertainty") -> dict[str, Interval]:
        """Its intervals of what means the same in any kernel, by our names. A variance or a lengthscale does not."""
        found = {}
        # White noise in the kernel takes a share of the noise.
        if len({has(one.model.tree, lambda kernel: kernel.is_noise) for one in (self, rival)}) == 1:
            found = rival._of_noise()
        for name, (node, parameter) in self.parameters.items():
            own, kind = self._of_kernel[name], (node.dim, parameter.name)
            if parameter.name not in _FALLS or not own.reach:
                continue
            alike = [other for other, (its, one) in rival.parameters.items() if (its.dim, one.name) == kind]
            theirs = [rival._of_kernel[other] for other in alike]
            near = [one for one in theirs if one.lower <= own.upper and own.lower <= one.upper]
            # With none, the rival lacks this cycle or change. With several, it does not say which of them is ours.
            if len(near) == 1:
                found[name] = near[0]
        return found

    @cached_property
    def _of_kernel(self) -> dict[str, Interval]:
        """A positive value is normal in its logarithm."""
        values = np.array(list(self.model.kernel_parameters.values()))
        is_log = np.array([parameter.role != "position" for _, parameter in self.parameters.values()])

        def levelled(theta: Floats) -> Floats:
            found = np.array(list(self.model_at(theta).kernel_parameters.values()))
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
        lower, upper = np.where(is_log, values * np.exp(np.clip(sides, -_WIDEST, _WIDEST)), values + sides).tolist()
        return dict(zip(self.parameters, map(Interval, values.tolist(), lower, upper), strict=True))

    def _of_noise(self) -> dict[str, Interval]:
        """The likelihood's parameters, at each end of the interval of its scale."""
        place = self.layout.noise_place
        step = np.eye(len(self.mode))[place] * min(Z95 * math.sqrt(self.covariance[place, place]), _WIDEST)
        model, likelihood = self.model, self.model.noise_model
        least, usual, most = (self.layout.noise_scale(self.mode + way * step) for way in (-1, 0, 1))
        low, high = (
            replace(likelihood, noise=likelihood.noise.times(end / usual)).parameters() for end in (least, most)
        )
        own = likelihood.parameters()
        if model.fit.noise.values:
            for name, spread in likelihood.log_spreads(model.approximation.cavity, ~model.outliers).items():
                low[name], high[name] = own[name] * np.exp(Z95 * spread * np.array([-1, 1]))
        return {name: Interval(value, *sorted((low[name], high[name]))) for name, value in own.items()}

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

        def holds(distance: float) -> bool:
            return self.log_posterior(self.mode + way * distance * direction) > self.peak[0] - _FALLS[name]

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


class _Rival(Uncertainty):
    @cached_property
    def neighbours(self) -> list[list[tuple[float, Model]]]:
        """None: for every rival they would make an explanation several times as slow."""
        return []


@lru_cache(maxsize=2)
def uncertainty_of(model: Model) -> Uncertainty:
    """The one `Uncertainty` of this model, so that its sentences and its tables share the work."""
    return Uncertainty(model)
