"""What every likelihood offers, and the values that a fit gives it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Mask
from boems_core.gp.likelihoods.changing import Swing
from boems_core.gp.observations.distributions import Distribution
from boems_core.gp.observations.observations import Observed
from boems_core.gp.observations.transforms import Transform
from boems_core.gp.rows import Rows

GAUSSIAN, HEAVY_TAILED, CHANGING = "gaussian", "heavy-tailed", "changing"
_FIRST_SCALE = 0.5
_WEAKEST_SITE = 1e-4  # a precision


@dataclass(frozen=True)
class Noise:
    """A likelihood's name and its values, in standardized units."""

    likelihood: str = GAUSSIAN
    scale: float | None = None
    """Of the variance that is fitted together with the kernel. None until it is."""
    values: tuple[float, ...] = ()
    """Its own parameters, all positive."""
    swings: tuple[Swing, ...] = ()
    """The ways in which the variance changes."""
    price: float = 0.0
    """What the values and the swings cost in log evidence."""
    outliers: tuple[int, ...] = ()
    """The rows of low weight, among those that are scored."""

    def times(self, factor: float) -> "Noise":
        return replace(self, scale=self.scale and self.scale * factor)

    @property
    def name(self) -> str:
        """Such as "gaussian", "heavy-tailed" or "counts, heavy-tailed"."""
        names = [self.likelihood] * (self.likelihood != GAUSSIAN) + [CHANGING] * bool(self.swings)
        return ", ".join(names + [HEAVY_TAILED] * bool(self.outliers)) or GAUSSIAN

    @property
    def parameter_count(self) -> int:
        """Besides the scale."""
        return len(self.values) + sum(len(swing.weights) for swing in self.swings)


class Latent(NamedTuple):
    """A normal belief about the function at each of some points, in standardized units."""

    mean: Floats
    variance: Floats


class Tilted(NamedTuple):
    """What each row adds to its cavity."""

    sites: Rows
    log_density: Floats
    """Of its target, given the other rows, in the user's units."""


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    name: ClassVar[str]
    takes_outliers: ClassVar[bool] = True
    takes_errors: ClassVar[bool] = False
    is_whole: ClassVar[bool] = False
    price: ClassVar[float] = 0.0
    """In log evidence: the prior odds against it."""

    observed: Observed
    noise: Noise

    @classmethod
    @abstractmethod
    def transform_for(cls, y: Floats) -> Transform:
        """The scale on which the function lives. Raises InputError if these values can't have this likelihood."""

    @classmethod
    def suits(cls, y: Floats) -> bool:
        """Whether a search that is left to itself should try it on these values."""
        return False

    @property
    def scale(self) -> float:
        return _FIRST_SCALE if self.noise.scale is None else self.noise.scale

    @property
    def needs_cavity(self) -> bool:
        """Whether the sites depend on it."""
        return True

    def first_sites(self) -> Rows:
        """Before any fit, when the function is only known to be standardized."""
        count = len(self.observed.dataset)
        return self.tilted(Latent(np.zeros(count), np.ones(count))).sites

    @abstractmethod
    def tilted(self, cavity: Latent) -> Tilted: ...

    @abstractmethod
    def distribution(
        self, x: Floats, latent: Latent, errors: Floats | None, widening: Floats | float = 1.0
    ) -> Distribution:
        """Of new rows at the coordinates `x`. `widening` multiplies the spread of `latent`, and of a normal noise."""

    @abstractmethod
    def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
        """Of a new row's noise on the function's scale, where the function has this mean."""

    def refitted(self, cavity: Latent, ordinary: Mask) -> Noise:
        """With the values and swings that suit the `ordinary` rows best."""
        return self.noise

    def log_spreads(self, cavity: Latent, ordinary: Mask) -> dict[str, float]:
        """The standard deviation of the log of each of `parameters` that is not fitted with the kernel."""
        return {}

    @abstractmethod
    def parameters(self) -> dict[str, float]:
        """Its values in the user's units."""


def matched(cavity: Latent, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The targets and variances of the sites that move the `cavity` to this mean and variance, or narrow it least."""
    precision = np.maximum(1 / variance - 1 / cavity.variance, _WEAKEST_SITE)
    return mean + (mean - cavity.mean) / (precision * cavity.variance), 1 / precision


def tag_of(transform: Transform, noise: Noise) -> str:
    """What follows a kernel's text, such as " (of logs, heavy-tailed)"."""
    parts = [transform.tag.strip(" ()")] * bool(transform.tag) + [noise.name] * (noise.name != GAUSSIAN)
    return f" ({', '.join(parts)})" if parts else ""
