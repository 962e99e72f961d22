"""What every likelihood offers, and the values that a fit gives it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

from boems_core.base.arrays import Floats
from boems_core.gp.observations.observations import Observations
from boems_core.gp.rows import Rows


@dataclass(frozen=True)
class Noise:
    """A likelihood's name and its values, in standardized units."""

    likelihood: str = "gaussian"
    scale: float | None = None
    """Of the variance that is fitted together with the kernel. None until it is."""

    def times(self, factor: float) -> "Noise":
        return replace(self, scale=self.scale and self.scale * factor)


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    name: ClassVar[str]

    observations: Observations
    noise: Noise

    @abstractmethod
    def variances(self, rows: Rows) -> Floats:
        """Of the noise in each of the rows that a solver is given."""

    @abstractmethod
    def variance_at(self, x: Floats, mean: Floats, errors: Floats | None) -> Floats:
        """Of a new row's noise at the coordinates `x`, where the function has this mean. Both are standardized."""

    @abstractmethod
    def parameters(self) -> dict[str, float]:
        """Its values in the user's units."""
