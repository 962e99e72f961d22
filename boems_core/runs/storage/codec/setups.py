"""What a search measured of its rows, without which its standardized trees would mean nothing."""

from typing import get_args

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.printing import kernel_text
from boems_core.runs.storage.codec.evaluations import read_tree
from boems_core.runs.storage.codec.values import Stored, finite, numbers
from boems_core.search.records import Origin, Proposal
from boems_core.search.screening.findings import Aside, Reason, Screening
from boems_core.search.setting_up import Measured


def write_measured(measured: Measured) -> Stored:
    screening = measured.screening
    return {
        "scalings": {transform: _write_scaling(scaling) for transform, scaling in measured.scalings.items()},
        "margin": measured.margin,
        "set_aside": [[aside.row, aside.reason, aside.expected] for aside in screening.asides],
        "shifts": screening.shifts,
        "country": screening.country,
        "inherited": [_write_heir(proposal) for proposal in measured.inherited],
    }


def read_measured(stored: Stored, dataset: Dataset) -> Measured:
    if not set(stored["scalings"]) <= set(TRANSFORMS):
        raise ValueError("it has a scaling for an unknown transform")
    scalings = {transform: _read_scaling(one, dataset) for transform, one in stored["scalings"].items()}
    asides = tuple(Aside(int(row), reason, finite(expected)) for row, reason, expected in stored["set_aside"])
    if any(aside.reason not in get_args(Reason) or not 0 <= aside.row < len(dataset) for aside in asides):
        raise ValueError("a row that it set aside is not one of its rows")
    screening = Screening(asides, numbers(stored["shifts"]), stored["country"] and str(stored["country"]))
    inherited = tuple(_read_heir(one, dataset) for one in stored["inherited"])
    if any(proposal.transform not in scalings for proposal in inherited):
        raise ValueError("an inherited model has no scaling")
    return Measured(scalings, screening, finite(stored["margin"]), inherited)


def _write_heir(proposal: Proposal) -> Stored:
    tree, operator = kernel_text(proposal.tree, values=True), proposal.origin.operator
    return {"tree": tree, "transform": proposal.transform, "noise": proposal.noise, "operator": operator}


def _read_heir(stored: Stored, dataset: Dataset) -> Proposal:
    noise = None if stored["noise"] is None else finite(stored["noise"])
    if noise is not None and noise <= 0:
        raise ValueError("an inherited model has no noise")
    return Proposal(
        read_tree(stored["tree"], dataset), Origin(str(stored["operator"])), noise, transform=stored["transform"]
    )


def _write_scaling(scaling: Scaling) -> Stored:
    x_mean, x_scale = scaling.x_mean.tolist(), scaling.x_scale.tolist()
    return {"x_mean": x_mean, "x_scale": x_scale, "y_mean": scaling.y_mean, "y_scale": scaling.y_scale}


def _read_scaling(stored: Stored, dataset: Dataset) -> Scaling:
    x_mean, x_scale = np.array(numbers(stored["x_mean"])), np.array(numbers(stored["x_scale"]))
    if not len(x_mean) == len(x_scale) == len(dataset.inputs) or min(*x_scale, stored["y_scale"]) <= 0:
        raise ValueError("its scaling does not suit its data")
    return Scaling(x_mean, x_scale, finite(stored["y_mean"]), finite(stored["y_scale"]))
