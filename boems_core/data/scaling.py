"""Standardization: models are fitted to inputs and a target of mean 0 and variance 1."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Scaling:
    x_mean: Floats
    x_scale: Floats
    y_mean: float
    y_scale: float

    @classmethod
    def of(cls, dataset: Dataset) -> "Scaling":
        if np.ptp(dataset.y) == 0:
            raise InputError(f"'{dataset.target}' is the same in every row used, so there is nothing to model.")
        x_scale = np.where(np.ptp(dataset.x, axis=0) > 0, dataset.x.std(axis=0), 1.0)
        return cls(dataset.x.mean(axis=0), x_scale, float(dataset.y.mean()), float(dataset.y.std()))

    def inputs(self, x: Floats) -> Floats:
        return (x - self.x_mean) / self.x_scale

    def target(self, dataset: Dataset) -> Floats:
        return (dataset.y - self.y_mean) / self.y_scale
