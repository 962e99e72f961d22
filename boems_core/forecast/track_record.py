"""How a model would have forecast its own series: from every origin and for every step ahead, with its values held."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.gp.model import Model

_MOST_STEPS, _MOST_ROWS = 64, 600
_MEMORY = 200.0  # rows, after which a past error counts 1/e
_FREEDOM = 5.0  # of a Student's t
_LEAST_SHARE = 0.1  # of an error's variance, which a calmer noise may leave


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Each array is (steps ahead, latest rows), in the model's standardized units."""

    errors: Floats
    spreads: Floats
    """The standard deviations that the model expected of them."""
    counted: Mask
    """Not outliers, which a forecast expects apart, nor rows with no origin so far before them."""

    @classmethod
    def of(cls, model: Model) -> "TrackRecord":
        rows = min(len(model.rows) - 1, _MOST_ROWS)
        steps = min(max(rows // 2, 1), _MOST_STEPS)
        errors, variances = np.zeros((steps, rows)), np.ones((steps, rows))
        for lag, (error, variance) in enumerate(model.posterior.rolling_errors(steps)):
            errors[lag, -len(error) :], variances[lag, -len(error) :] = error[-rows:], variance[-rows:]
        variances = np.maximum(variances + _later_noise(model)[-rows:], _LEAST_SHARE * variances)
        has_origin = np.arange(len(model.rows))[-rows:] > np.arange(steps)[:, None]
        return cls(errors, np.sqrt(variances), has_origin & ~model.outliers[-rows:])

    @cached_property
    def standardized(self) -> Floats:
        return self.counted * self.errors / self.spreads

    @property
    def decay(self) -> float:
        """What a row's log density loses from one step ahead to all steps, on average. Wild errors count mildly."""
        losses = np.log(self.spreads) + (_FREEDOM + 1) / 2 * np.log1p(self.standardized**2 / _FREEDOM)
        weights = self.counted * self.recency
        return float(np.sum(weights * (losses - losses[0])) / (weights.sum() + 1e-9))

    @property
    def recency(self) -> Floats:
        return np.exp(np.arange(1 - self.errors.shape[1], 1) / _MEMORY)


def _later_noise(model: Model) -> Floats:
    """What each row's variance gains by changes of the noise that were found only after the fit."""
    if model.noise.swings == model.fit.noise.swings:
        return np.zeros(len(model.rows))
    x, (level, _) = model.dataset.x[model.rows], model.approximation.cavity
    return model.noise_model.variance_at(x, level, None) - model.approximation.likelihood.variance_at(x, level, None)
