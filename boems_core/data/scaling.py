"""Standardization: models are fitted to inputs and a target of mean 0 and variance 1."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import UNRELATED
from boems_core.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Scaling:
    x_mean: Floats
    x_scale: Floats
    y_mean: float
    y_scale: float
    blanks: tuple[int, ...] = ()
    """The inputs that are mostly blank and else a name. The blank is put far off, so that names can be alike."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Scaling":
        if np.ptp(dataset.y) == 0:
            raise InputError(f"'{dataset.target}' is the same in every row used, so there is nothing to model.")
        x_scale = np.where(np.ptp(dataset.x, axis=0) > 0, dataset.x.std(axis=0), 1.0)
        blanks = [dim for dim, one in enumerate(dataset.inputs) if one.has_blank and np.median(dataset.x[:, dim]) == 0]
        x_scale[blanks] = 1.0
        return cls(dataset.x.mean(axis=0), x_scale, float(dataset.y.mean()), float(dataset.y.std()), tuple(blanks))

    def inputs(self, x: Floats) -> Floats:
        scaled = (x - self.x_mean) / self.x_scale
        for dim in self.blanks:
            scaled[..., dim] -= 2 * UNRELATED * (x[..., dim] == 0)
        return scaled

    def target(self, dataset: Dataset) -> Floats:
        return (dataset.y - self.y_mean) / self.y_scale
