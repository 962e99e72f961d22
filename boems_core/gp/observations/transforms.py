"""Rising maps of the target, under which it may be nearer to a Gaussian process."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, ndtri

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset

_LARGEST_EXPONENT = 300.0
_NODES, _NODE_WEIGHTS = hermegauss(31)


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
    is_positive: ClassVar[bool] = False
    """Whether its inverse is never negative."""

    @property
    def code(self) -> tuple[str, str]:
        """`forward` and `inverse` as NumPy expressions, for an exported script."""
        return "y", "z"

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

    def standard(self, y: Floats) -> tuple[float, float]:
        """The mean and the standard deviation by which the transform of these values is standardized."""
        return float(self.forward(y).mean()), float(self.forward(y).std())


@dataclass(frozen=True)
class Logarithm(Transform):
    name = "log"
    phrase = "the logarithm of "
    tag = " (of logs)"
    multiplies = is_positive = True

    @property
    def code(self) -> tuple[str, str]:
        return "np.log(y)", "np.exp(z)"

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

    def of_component(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 50))

    def component_title(self, target: str) -> str:
        return "factor"

    def refusal(self, dataset: Dataset) -> str:
        return (
            f"A log transform needs a positive target, but '{dataset.target}' goes down to "
            f"{dataset.y.min():g}. Choose the transform 'none'."
        )


@dataclass(frozen=True)
class Rate(Logarithm):
    """The function is the logarithm of a count's mean. `forward` only guesses at that from the count itself."""

    offset: float = 0.5
    name = "rate"
    tag = ""

    def forward(self, y: Floats) -> Floats:
        return np.log(y + self.offset)

    def log_slope(self, y: Floats) -> Floats:
        return -self.forward(y)

    def admits(self, y: Floats) -> np.ndarray:
        return y >= 0

    def refusal(self, dataset: Dataset) -> str:
        return f"'{dataset.target}' is negative in a row, so it has no rate. Choose another likelihood."


@dataclass(frozen=True)
class Angle(Transform):
    """Values from `start` on that come round after a `turn`."""

    start: float = 0.0
    turn: float = 360.0
    name = "angle"

    def forward(self, y: Floats) -> Floats:
        """In their order, without jumps: about whichever running mean of the others foretells each best."""
        points = np.exp(2j * np.pi * (y - self.start) / self.turn)
        means = [uniform_filter1d(points, width, mode="constant") * width for width in (3, 9, 33, 2 * len(y) + 1)]
        course = max(means, key=lambda mean: np.cos(np.angle(points) - np.angle(mean - points)).sum())
        angles = np.unwrap(np.angle(course) % (2 * np.pi)) + np.angle(points * course.conj())
        return self.start + angles * self.turn / (2 * np.pi)


@dataclass(frozen=True)
class _Curved(Transform):
    """One with no closed form for its moments, and no natural unit for a difference."""

    def moments(self, centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
        values, weights = self.inverse(centre + _NODES[:, None] * spread), _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
        mean = weights @ values
        return mean, weights @ (values - mean) ** 2


@dataclass(frozen=True)
class Root(_Curved):
    """Anscombe's. Runs of format version 2 hold models of counts under it."""

    name = "root"
    phrase = "the square root of "
    tag = " (of square roots)"
    code = ("np.sqrt(y + 3 / 8)", "np.maximum(z, 0) ** 2 - 3 / 8")

    def forward(self, y: Floats) -> Floats:
        return np.sqrt(y + 3 / 8)

    def inverse(self, z: Floats) -> Floats:
        return np.maximum(z, 0.0) ** 2 - 3 / 8

    def log_slope(self, y: Floats) -> Floats:
        return -np.log(2 * self.forward(y))

    def admits(self, y: Floats) -> np.ndarray:
        return y > -3 / 8

    def refusal(self, dataset: Dataset) -> str:
        return f"'{dataset.target}' is negative in a row, so it has no square root. Choose the transform 'none'."


@dataclass(frozen=True)
class Power(_Curved):
    """Of an amount, which is 0 wherever the model falls below that."""

    exponent: float = 0.5
    name = "power"
    phrase = "a power of "
    is_positive = True

    @property
    def code(self) -> tuple[str, str]:
        return f"y ** {self.exponent}", f"np.maximum(z, 0) ** {1 / self.exponent}"

    def forward(self, y: Floats) -> Floats:
        return y**self.exponent

    def inverse(self, z: Floats) -> Floats:
        return np.maximum(z, 0.0) ** (1 / self.exponent)

    def log_slope(self, y: Floats) -> Floats:
        return np.log(self.exponent) + (self.exponent - 1) * np.log(np.where(y > 0, y, 1.0))

    def admits(self, y: Floats) -> np.ndarray:
        return y >= 0

    def standard(self, y: Floats) -> tuple[float, float]:
        """Of the normal distribution whose upper part they are."""
        slope, level = np.polyfit(normal_scores(y)[y > 0], self.forward(y[y > 0]), 1)
        return (float(level), float(slope)) if np.ptp(y[y > 0]) else super().standard(y)

    def refusal(self, dataset: Dataset) -> str:
        return f"'{dataset.target}' is negative in a row, so it is no amount. Choose another likelihood."


def normal_scores(y: Floats) -> Floats:
    return ndtri((np.argsort(np.argsort(y)) + 0.5) / len(y))


@dataclass(frozen=True)
class Bounded(_Curved):
    """The logit between two limits, or the log of the distance from one. A straight line then bends before them."""

    low: float = -math.inf
    high: float = math.inf
    name = "bounded"
    phrase = "the logit of "
    tag = " (within bounds)"

    @property
    def code(self) -> tuple[str, str]:
        if math.isinf(self.high):
            return f"np.log(y - {self.low})", f"{self.low} + np.exp(z)"
        if math.isinf(self.low):
            return f"-np.log({self.high} - y)", f"{self.high} - np.exp(-z)"
        return (
            f"np.log((y - {self.low}) / ({self.high} - y))",
            f"{self.low} + {self.high - self.low} / (1 + np.exp(-z))",
        )

    def _distances(self, y: Floats) -> list[tuple[float, Floats]]:
        return [
            (sign, sign * (y - limit)) for sign, limit in ((1.0, self.low), (-1.0, self.high)) if math.isfinite(limit)
        ]

    def forward(self, y: Floats) -> Floats:
        return np.sum([sign * np.log(distance) for sign, distance in self._distances(y)], axis=0)

    def inverse(self, z: Floats) -> Floats:
        if math.isinf(self.high):
            return self.low + np.exp(np.minimum(z, _LARGEST_EXPONENT))
        if math.isinf(self.low):
            return self.high - np.exp(np.minimum(-z, _LARGEST_EXPONENT))
        return self.low + (self.high - self.low) * expit(z)

    def log_slope(self, y: Floats) -> Floats:
        return np.log(np.sum([1 / distance for _, distance in self._distances(y)], axis=0))

    def admits(self, y: Floats) -> np.ndarray:
        return (self.low < y) & (y < self.high)

    def refusal(self, dataset: Dataset) -> str:
        return f"'{dataset.target}' lies outside its bounds in a row. Mend the row, or widen the bounds."


UNCHANGED, LOGARITHM = Transform(), Logarithm()
TRANSFORMS = {one.name: one for one in (UNCHANGED, LOGARITHM, Rate(), Angle(), Root(), Power(), Bounded())}
"""By name. A search gives each the constants that suit its rows."""
