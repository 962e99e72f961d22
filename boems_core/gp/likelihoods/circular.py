"""An angle or a time of day: normal noise, wrapped round."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import logsumexp

from boems_core.base.arrays import Floats, Mask
from boems_core.base.errors import InputError
from boems_core.gp.likelihoods.gaussian import Gaussian
from boems_core.gp.likelihoods.interface import Latent, Noise, Tilted
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.transforms import Angle
from boems_core.gp.rows import Rows

_TURNS = (1.0, math.tau, 24.0, 360.0, 1_440.0)
_RANGES = [Angle(start, turn) for turn in _TURNS for start in (0.0, -turn / 2)]
_NEAR_AN_END = 0.1  # of a turn
_WIDEST = 0.27  # of a turn: a normal distribution so wide is as good as even round the circle


class Circular(Gaussian):
    name = "circular"
    takes_outliers = False
    price = 6.0  # most values that happen to fill such a range are no angles

    @classmethod
    def transform_for(cls, y: Floats) -> Angle:
        holding = [one for one in _RANGES if np.abs((y - one.start) / one.turn - 0.5).max() <= 0.5 + 1e-3]
        if not holding:
            raise InputError(
                f"Values from {y.min():g} to {y.max():g} are no angles or times of day. Give them in degrees, "
                "radians, turns, hours or minutes."
            )
        return holding[0]

    @classmethod
    def suits(cls, y: Floats) -> bool:
        """If values of one of the usual ranges leap from end to end. A share from 0 to 1 does that too."""
        with suppress(InputError):
            turn = cls.transform_for(y).turn
            return turn > 1 and bool(np.any(np.abs(np.diff(y, append=y[0])) > (1 - 2 * _NEAR_AN_END) * turn))
        return False

    @property
    def needs_cavity(self) -> bool:
        return True

    @property
    def _angle(self) -> Angle:
        return cast(Angle, self.observed.observations.transform)

    def first_sites(self) -> Rows:
        rows, turn = self.observed.rows, self._angle.turn / self.observed.observations.scaling.y_scale
        return replace(rows, y=rows.y - turn * np.rint(rows.y.mean() / turn))

    def tilted(self, cavity: Latent) -> Tilted:
        rows, y_scale = self.observed.rows, self.observed.observations.scaling.y_scale
        turn, variance = self._angle.turn / y_scale, cavity.variance + rows.variances(self.scale)
        y = rows.y - turn * np.rint((rows.y - cavity.mean) / turn)
        errors = y - cavity.mean + turn * np.arange(-2, 3)[:, None]
        density = logsumexp(-0.5 * errors**2 / variance, axis=0) - 0.5 * np.log(math.tau * variance * y_scale**2)
        return Tilted(replace(rows, y=y), density)

    def distribution(self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0) -> Normal:
        normal, angle = super().distribution(x, latent, errors, widening), self._angle
        return Normal(
            angle.start + (normal.centre - angle.start) % angle.turn, np.minimum(normal.spread, _WIDEST * angle.turn)
        )

    def refitted(self, cavity: Latent, ordinary: Mask) -> Noise:
        return self.noise
