"""Standardization: models are fitted to inputs and a target of mean 0 and variance 1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError

Transform = Literal["none", "log"]


@dataclass(frozen=True, eq=False)
class Scaling:
    """`y_mean` and `y_scale` are those of the transformed target."""

    x_mean: Floats
    x_scale: Floats
    y_mean: float
    y_scale: float
    transform: Transform = "none"

    @classmethod
    def of(cls, dataset: Dataset, transform: Transform = "none") -> "Scaling":
        if np.ptp(dataset.y) == 0:
            raise InputError(f"'{dataset.target}' is the same in every row used, so there is nothing to model.")
        target = transformed(dataset, transform)
        x_scale = np.where(np.ptp(dataset.x, axis=0) > 0, dataset.x.std(axis=0), 1.0)
        return cls(dataset.x.mean(axis=0), x_scale, float(target.mean()), float(target.std()), transform)

    def inputs(self, x: Floats) -> Floats:
        return (x - self.x_mean) / self.x_scale

    def target(self, dataset: Dataset) -> Floats:
        return (transformed(dataset, self.transform) - self.y_mean) / self.y_scale


def transformed(dataset: Dataset, transform: Transform) -> Floats:
    if transform == "none":
        return dataset.y
    if dataset.y.min() <= 0:
        raise InputError(
            f"A log transform needs a positive target, but '{dataset.target}' goes down to "
            f"{dataset.y.min():g}. Choose the transform 'none'."
        )
    return np.log(dataset.y)


def log_jacobian(dataset: Dataset, scaling: Scaling) -> Floats:
    """What to add to each row's log density to make it one of the standardized original target."""
    if scaling.transform == "none":
        return np.zeros(len(dataset))
    return np.log(dataset.y.std() / (scaling.y_scale * dataset.y))
