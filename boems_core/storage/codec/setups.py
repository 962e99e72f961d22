"""What a search measured of its rows, without which its standardized trees would mean nothing."""

import numpy as np

from boems_core.dataset.dataset import Dataset
from boems_core.dataset.scaling import Scaling
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.search.setting_up import Measured
from boems_core.storage.codec.values import Stored, finite, numbers


def write_measured(measured: Measured) -> Stored:
    return {"scalings": {transform: _write_scaling(scaling) for transform, scaling in measured.scalings.items()}}


def read_measured(stored: Stored, dataset: Dataset) -> Measured:
    if not set(stored["scalings"]) <= set(TRANSFORMS):
        raise ValueError("it has a scaling for an unknown transform")
    return Measured({transform: _read_scaling(one, dataset) for transform, one in stored["scalings"].items()})


def _write_scaling(scaling: Scaling) -> Stored:
    x_mean, x_scale = scaling.x_mean.tolist(), scaling.x_scale.tolist()
    return {"x_mean": x_mean, "x_scale": x_scale, "y_mean": scaling.y_mean, "y_scale": scaling.y_scale}


def _read_scaling(stored: Stored, dataset: Dataset) -> Scaling:
    x_mean, x_scale = np.array(numbers(stored["x_mean"])), np.array(numbers(stored["x_scale"]))
    if not len(x_mean) == len(x_scale) == len(dataset.inputs) or min(*x_scale, stored["y_scale"]) <= 0:
        raise ValueError("its scaling does not suit its data")
    return Scaling(x_mean, x_scale, finite(stored["y_mean"]), finite(stored["y_scale"]))
