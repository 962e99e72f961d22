"""Normal noise of one size, beyond any error bars."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.likelihoods.interface import Likelihood
from boems_core.gp.rows import Rows


class Gaussian(Likelihood):
    name = "gaussian"

    @property
    def _scale(self) -> float:
        assert self.noise.scale is not None
        return self.noise.scale

    def variances(self, rows: Rows) -> Floats:
        return rows.variances(self._scale)

    def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
        if errors is None:
            return np.full(len(x), self._scale)
        values = self.observations.bell(mean, np.ones_like(mean)).quantile(0.5)
        return self._scale + self.observations.own_noise(errors, values)

    def parameters(self) -> dict[str, float]:
        return {"noise.variance": self._scale * self.observations.scaling.y_scale**2}
