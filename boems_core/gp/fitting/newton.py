"""Trust-region Newton steps up the log posterior."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import NormalPrior
from boems_core.gp.solvers.interface import SolverPoint

_FIRST_RADIUS = 2.0
_LARGEST_RADIUS = 4.0
_ATTEMPTS = 6
_STEEP = 1e12
_DAMPINGS = np.concatenate([[0.0], np.logspace(-2, 9, 56)])[:, None]


class Parabola(NamedTuple):
    """Of the log posterior, along the axes of its curvature."""

    slope: Floats
    stiffness: Floats
    axes: Floats


class TrustRegion:
    """One start on its way to a posterior mode. `value` is the log posterior, up to its constant."""

    def __init__(
        self,
        likelihood: Callable[[Floats], SolverPoint],
        prior: NormalPrior,
        theta: Floats,
        point: SolverPoint | None = None,
    ) -> None:
        self._likelihood, self._prior = likelihood, prior
        self._radius = _FIRST_RADIUS
        self._arrive(theta, point or likelihood(theta))
        self.promise = np.inf
        """The gain that is still expected, judging by the last step."""
        self.refusals = 0
        """How many of its steps led to where the likelihood is not defined."""

    def _arrive(self, theta: Floats, point: SolverPoint) -> None:
        self.theta, self.point = theta, point
        self.value = point.value + self._prior.log_density(theta)
        self._parabola: Parabola | None = None
        self._bowl: tuple[Floats, Floats] | None = None

    def _stiffness_and_axes(self) -> tuple[Floats, Floats]:
        if self._bowl is None:
            self._bowl = np.full(len(self.theta), _STEEP), np.eye(len(self.theta))
            with suppress(NumericalError):
                if np.isfinite(curvature := self.point.curvature() + self._prior.curvature).all():
                    stiffness, axes = np.linalg.eigh(curvature)
                    self._bowl = np.maximum(stiffness, 1e-6), axes
        return self._bowl

    @property
    def parabola(self) -> Parabola:
        """Where the derivatives are not defined, it has no slope and no room."""
        if self._parabola is None:
            stiffness, axes = self._stiffness_and_axes()
            self._parabola = Parabola(np.zeros(len(axes)), np.full(len(axes), _STEEP), axes)
            with suppress(NumericalError):
                gradient = self.point.gradient(roughly=True) + self._prior.gradient(self.theta)
                if np.isfinite(gradient).all() and (stiffness != _STEEP).all():
                    self._parabola = Parabola(gradient @ axes, stiffness, axes)
        return self._parabola

    @property
    def outlook(self) -> float:
        """The gain that a full step from here would bring, if the log posterior were a parabola."""
        slope, stiffness, _ = self.parabola
        return 0.5 * float(slope @ (slope / stiffness)) if self.promise else 0.0

    @property
    def evidence(self) -> float:
        """Laplace's approximation, as if this were the mode."""
        return self.value + 0.5 * float(np.log(math.tau / self._stiffness_and_axes()[0]).sum())

    def step(self, least: float = 0.0) -> None:
        """Moves uphill if it can; if not, `promise` becomes zero. It retries only for the `least` gain or more."""
        slope, stiffness, axes = self.parabola
        self.promise = 0.0
        if not slope.any():
            return
        # The step for each damping at once; the least damped one that fits the region is taken.
        steps = slope / (stiffness + _DAMPINGS)
        moves = steps @ axes.T
        lengths = np.abs(moves).max(axis=1)
        for attempt in range(_ATTEMPTS):
            chosen = int(np.argmax(lengths <= max(self._radius, lengths[-1])))
            expected = steps[chosen] @ (slope - 0.5 * stiffness * steps[chosen])
            if attempt and expected < least:
                return
            gain = self._try(self.theta + moves[chosen])
            if gain < 0.25 * expected:
                self._radius = lengths[chosen] / (2.0 if gain > 0 else 4.0)
            elif gain > 0.6 * expected:
                self._radius = min(max(self._radius, 2.0 * lengths[chosen]), _LARGEST_RADIUS)
            if gain > 0:
                self.promise = max(gain, 0.5 * float(steps[0] @ slope))
                return

    def _try(self, theta: Floats) -> float:
        try:
            point = self._likelihood(theta)
        except (NumericalError, OverflowError, ZeroDivisionError):
            self.refusals += 1
            return -np.inf
        gain = point.value + self._prior.log_density(theta) - self.value
        if gain > 0:
            self._arrive(theta, point)
        return gain
