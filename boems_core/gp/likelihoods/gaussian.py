"""Normal noise on the transformed target, beyond any error bars. Its size may change."""

import math
from dataclasses import replace

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.gp.likelihoods.changing import best_swings, factors
from boems_core.gp.likelihoods.interface import GAUSSIAN, Latent, Likelihood, Noise, Tilted
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.transforms import UNCHANGED, Transform
from boems_core.gp.rows import Rows

_COARSE = 0.05  # From this probability on, a value's is no longer its density times the step between values.


class Gaussian(Likelihood):
    name = GAUSSIAN
    takes_errors = True

    @classmethod
    def transform_for(cls, y: Floats) -> Transform:
        return UNCHANGED

    @property
    def needs_cavity(self) -> bool:
        return any(swing.kind == "level" for swing in self.noise.swings)

    def first_sites(self) -> Rows:
        return self._sites(self.observed.rows.y)

    def _sites(self, level: Floats) -> Rows:
        swings, rows = self.noise.swings, self.observed.rows
        return replace(rows, noise_shape=factors(swings, self.observed.dataset.x, level)) if swings else rows

    def tilted(self, cavity: Latent) -> Tilted:
        sites, observations, y = self._sites(cavity.mean), self.observed.observations, self.observed.dataset.y
        normal = observations.normal(
            self.observed.dataset.x, cavity.mean, cavity.variance + sites.variances(self.scale)
        )
        density = normal.log_density(y)
        if step := observations.target.resolution:
            mass = normal.cdf(y + step / 2) - normal.cdf(y - step / 2)
            density = np.log(np.maximum(mass, 1e-300) / step, out=density, where=density > np.log(_COARSE / step))
        return Tilted(sites, density)

    def distribution(self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0) -> Normal:
        variance = latent.variance + self.variance_at(x, latent.mean, errors)
        return self.observed.observations.normal(x, latent.mean, variance * widening**2)

    def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
        variances, observations = self.scale * factors(self.noise.swings, x, mean), self.observed.observations
        if errors is None:
            return variances
        return variances + observations.own_noise(
            errors, observations.normal(x, mean, np.ones_like(mean)).quantile(0.5)
        )

    def refitted(self, cavity: Latent, ordinary: Mask) -> Noise:
        if not self.observed.observations.target.noise_changes:
            return self.noise
        for recurrence in self.observed.recurrences:  # they are for the kernel to explain
            ordinary = ordinary & ~recurrence.rows
        if not ordinary.any():
            return self.noise
        rows, (mean, variance) = self.observed.rows.take(np.flatnonzero(ordinary)), (one[ordinary] for one in cavity)
        data = self.observed.dataset if ordinary.all() else self.observed.dataset.take(ordinary)
        found = best_swings(
            data, mean, math.sqrt(np.median(variance)), rows.y - mean, variance + rows.variances(0.0), self.scale
        )
        if not found.swings and not self.noise.swings:
            return self.noise
        return replace(self.noise, scale=found.scale, swings=found.swings, price=found.price)

    def parameters(self) -> dict[str, float]:
        return {"noise.variance": self.scale * self.observed.observations.scaling.y_scale**2}
