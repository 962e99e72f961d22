"""Rising maps of the target, under which it may be nearer to a Gaussian process."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError

_LARGEST_EXPONENT = 300.0


@dataclass(frozen=True)
class Transform:
    """This one leaves the target as it is."""

    name: ClassVar[str] = "none"
    phrase: ClassVar[str] = ""
    """What is modelled, as in "a model of the logarithm of sales"."""
    tag: ClassVar[str] = ""
    """The same after a kernel's text."""
    multiplies: ClassVar[bool] = False
    """Whether a model's components are factors of the target, not summands."""

    def forward(self, y: Floats) -> Floats:
        return y

    def inverse(self, z: Floats) -> Floats:
        return z

    def log_slope(self, y: Floats) -> Floats:
        """Of `forward`."""
        return np.zeros_like(y)

    def admits(self, y: Floats) -> np.ndarray:
        return np.ones(np.shape(y), dtype=bool)

    def moments(self, centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """The target's mean and variance, where its transform is normal with this centre and spread."""
        return centre, spread**2

    def amount(self, difference: float) -> str:
        """The size of a rise or a fall on the model's scale, as the user would feel it."""
        return rounded(abs(difference))

    def of_component(self, values: Floats) -> Floats:
        """A component's values as they are drawn."""
        return values

    def component_title(self, target: str) -> str:
        return self.phrase + target

    def refusal(self, dataset: Dataset) -> str:
        return ""

    def applied(self, dataset: Dataset) -> Dataset:
        if not self.admits(dataset.y).all():
            raise InputError(self.refusal(dataset))
        return replace(dataset, y=self.forward(dataset.y))


@dataclass(frozen=True)
class Logarithm(Transform):
    name = "log"
    phrase = "the logarithm of "
    tag = " (of logs)"
    multiplies = True

    def forward(self, y: Floats) -> Floats:
        return np.log(y)

    def inverse(self, z: Floats) -> Floats:
        return np.exp(np.minimum(z, _LARGEST_EXPONENT))

    def log_slope(self, y: Floats) -> Floats:
        return -np.log(y)

    def admits(self, y: Floats) -> np.ndarray:
        return y > 0

    def moments(self, centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
        mean = self.inverse(centre + 0.5 * spread**2)
        return mean, mean**2 * np.expm1(np.minimum(spread**2, 100.0))

    def amount(self, difference: float) -> str:
        return f"{rounded(abs(100 * math.expm1(min(difference, 20.0))))}%"

    def of_component(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 50))

    def component_title(self, target: str) -> str:
        return "factor"

    def refusal(self, dataset: Dataset) -> str:
        return (
            f"A log transform needs a positive target, but '{dataset.target}' goes down to "
            f"{dataset.y.min():g}. Choose the transform 'none'."
        )


UNCHANGED, LOGARITHM = Transform(), Logarithm()
TRANSFORMS = {transform.name: transform for transform in (UNCHANGED, LOGARITHM)}


def rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.{2 if abs(value) < 10 else 3}g}"
