"""Everything that decides a search, besides the data."""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any

from boems_core.errors import InputError
from boems_core.gp.fitting.task import ENGINES, SCORES
from boems_core.gp.priors import PriorTable, priors_from
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT
from boems_core.limits import MAX_BASE_KERNELS, MAX_BUDGET
from boems_core.search.strategies import CUSTOM, STRATEGIES
from boems_core.search.strategies.auto import INGREDIENTS

DEFAULT_BUDGET = 50
TRANSFORMS = ("auto", "none", "log")
KERNEL_CHOICES = (*BASE_KERNELS, CHANGEPOINT)
_LARGEST_POPULATION = 5_000


@dataclass(frozen=True)
class SearchSettings:
    """A field that is None takes the strategy's own default."""

    strategy: str = "auto"
    kernels: tuple[str, ...] | None = None
    """Base kernels, and CP for changepoints. Text with commas is taken too."""
    budget: int | None = None
    """Evaluations: 50, unless `seconds` alone is given."""
    seconds: float | None = None
    score: str = "laplace"
    engine: str = "fast"
    seed: int = 0
    holdout: float = 0.0
    """The share of rows that the search never sees: the end of a series, or a random part of a table."""
    inner_budget: int = 50
    start: str | None = None
    period: str | float | None = None
    """A known period in the user's units, or several with commas: "1y", "1d, 1w", 12."""
    max_size: int | None = None
    priors: str | PriorTable | None = None
    transform: str | None = None
    left_out: tuple[int, ...] = ()
    """Rows of the dataset to ignore."""
    population: int | None = None
    crossover: float | None = None
    mutation: float | None = None
    without: tuple[str, ...] = ()
    """Ingredients of `auto` to switch off, to measure what they are worth."""

    def __post_init__(self) -> None:
        self._choose("strategy", STRATEGIES, also=CUSTOM)
        self._choose("score", SCORES)
        self._choose("engine", ENGINES)
        if self.transform is not None:
            self._choose("transform", TRANSFORMS)
        self._whole("seed", 0, 2**63 - 1)
        self._whole("inner_budget", 1, MAX_BUDGET)
        self._real("holdout", 0.0, 0.9)
        for name, most in (("budget", MAX_BUDGET), ("max_size", MAX_BASE_KERNELS)):
            if getattr(self, name) is not None:
                self._whole(name, 1, most)
        if self.population is not None:
            self._whole("population", 2, _LARGEST_POPULATION)
        for name, low, high in (("seconds", 0.001, 1e7), ("crossover", 0, 1), ("mutation", 0, 1)):
            if getattr(self, name) is not None:
                self._real(name, low, high)
        if not isinstance(self.start, str | None):
            raise InputError('The starting kernel must be text, such as "LIN*PER + SE".')
        if self.period is not None:
            self._set("period", str(self.period))
        if self.priors is not None:
            priors_from(self.priors)
            if not isinstance(self.priors, str):
                self._set("priors", {key: tuple(map(float, pair)) for key, pair in self.priors.items()})
        if self.kernels is not None:
            self._set("kernels", _kernel_names(self.kernels))
        self._set("left_out", tuple(sorted({int(row) for row in self.left_out})))
        self._set("without", tuple(_one_of("ingredient", name, INGREDIENTS) for name in self.without))

    @property
    def evaluations(self) -> int:
        """How many evaluations the search may make."""
        return self.budget or (DEFAULT_BUDGET if self.seconds is None else MAX_BUDGET)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Any) -> "SearchSettings":
        try:
            return cls(**stored)
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"The stored settings are damaged: {error}") from error

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _choose(self, name: str, options: Collection[str], also: str | None = None) -> None:
        if also is None or getattr(self, name) != also:
            self._set(name, _one_of(name, getattr(self, name), options))

    def _whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InputError(f"{_spoken(name)} must be a whole number from {low} to {high:,}, not {value}.")
        self._set(name, int(value))

    def _real(self, name: str, low: float, high: float) -> None:
        value = getattr(self, name)
        if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
            raise InputError(f"{_spoken(name)} must be a number from {low:g} to {high:,.8g}, not {value}.")
        self._set(name, float(value))


def _spoken(name: str) -> str:
    return f"The setting '{name.replace('_', ' ')}'"


def _one_of(what: str, value: object, options: Collection[str]) -> str:
    by_lower = {option.lower(): option for option in options}
    if (name := str(value).strip().lower()) not in by_lower:
        raise InputError(f"There is no {what} '{value}'. Choose from {', '.join(options)}.")
    return by_lower[name]


def _kernel_names(given: str | Collection[str]) -> tuple[str, ...]:
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    chosen = {_one_of("base kernel", name, KERNEL_CHOICES) for name in names}
    if not chosen - {CHANGEPOINT}:
        raise InputError("Choose at least one base kernel, such as SE.")
    return tuple(name for name in KERNEL_CHOICES if name in chosen)
