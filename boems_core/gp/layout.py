"""A tree's hyperparameters, and the noise, seen as one vector."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.priors import NOISE, Priors
from boems_core.gp.rows import Rows
from boems_core.kernels.definitions import Parameter
from boems_core.kernels.scales import carriers, normalized, pinned
from boems_core.kernels.tree import Kernel, Parametrized, Path, map_nodes, walk

# Without a floor, repeated rows would let a vanishing noise buy any likelihood.
NOISE_FLOOR = 1e-6


@dataclass(frozen=True)
class Slot:
    """One free parameter of the tree."""

    path: Path
    node: Parametrized
    parameter: Parameter


class RowNoise(NamedTuple):
    variances: Floats
    derivatives: Callable[[], list[tuple[int, Floats]]]
    """Of the variances, each by a place in theta."""


class Layout:
    """Entry i of `theta` belongs to `slots[i]`, and that at `noise_place` is the log of the noise's scale."""

    def __init__(self, tree: Kernel) -> None:
        fixed_scales = pinned(tree)
        self.tree = map_nodes(
            normalized(tree),
            lambda path, node: (
                node.with_values({"variance": node.get("variance") or 1.0}) if path in fixed_scales else node
            ),
        )
        self.slots = [
            Slot(path, node, parameter)
            for path, node in walk(self.tree)
            if isinstance(node, Parametrized)
            for parameter in node.parameters
            if parameter.name not in node.held and not (parameter.role == "variance" and path in fixed_scales)
        ]
        self.size = len(self.slots) + 1
        self.noise_place = len(self.slots)
        self.index = {(slot.path, slot.parameter.name): i for i, slot in enumerate(self.slots)}
        self.is_log = np.array([slot.parameter.role != "position" for slot in self.slots] + [True])

        scales = [self.index.get((path, "variance")) for path in carriers(self.tree)]
        self.scale_direction = np.zeros(self.size)
        """Adding t times this to theta multiplies the covariance by exp(t). Zero if a scale is held."""
        if None not in scales:
            self.scale_direction[np.array([*scales, self.noise_place])] = 1.0

    def values(self, theta: Floats) -> list[float]:
        return np.where(self.is_log, np.exp(theta), theta).tolist()

    def noise_scale(self, theta: Floats) -> float:
        return NOISE_FLOOR + math.exp(theta[self.noise_place])

    def noise(self, theta: Floats, rows: Rows) -> RowNoise:
        scale = self.noise_scale(theta)
        return RowNoise(rows.variances(scale), lambda: [(self.noise_place, rows.shaped(scale - NOISE_FLOOR))])

    def theta(self, noise_scale: float | None) -> Floats:
        """The tree's own values, with NaN where it has none."""
        values = [slot.node.get(slot.parameter.name) for slot in self.slots]
        above_floor = None if noise_scale is None else max(noise_scale - NOISE_FLOOR, NOISE_FLOOR**2)
        theta = np.array([*values, above_floor], dtype=float)
        theta[self.is_log] = np.log(theta[self.is_log])
        return theta

    def tree_at(self, theta: Floats) -> Kernel:
        values = self.values(theta)
        return map_nodes(
            self.tree,
            lambda path, node: node.with_values(
                {p.name: values[self.index[path, p.name]] for p in node.parameters if (path, p.name) in self.index}
            ),
        )

    def prior(self, priors: Priors) -> "NormalPrior":
        pairs = [priors.normal(slot.node.name, slot.parameter) for slot in self.slots]
        return NormalPrior(*np.array([*pairs, priors.normal("", NOISE)]).T)


@dataclass(frozen=True, eq=False)
class NormalPrior:
    mean: Floats
    spread: Floats

    def log_density(self, theta: Floats) -> float:
        deviation = (theta - self.mean) / self.spread
        return float(-0.5 * (deviation @ deviation + len(theta) * math.log(math.tau)) - np.log(self.spread).sum())

    def gradient(self, theta: Floats) -> Floats:
        return (self.mean - theta) / self.spread**2

    @property
    def curvature(self) -> Floats:
        return np.diag(self.spread**-2.0)
