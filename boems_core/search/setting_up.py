"""From a dataset and settings to what the strategy and the fits need, with every default decided."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.dataset.dataset import Dataset
from boems_core.dataset.scaling import Scaling
from boems_core.errors import InputError
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.observations.observations import Observations
from boems_core.gp.observations.transforms import TRANSFORMS, UNCHANGED
from boems_core.gp.priors import Priors, priors_from, reaching_down_to
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT, first_that
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.scales import holds_a_variance
from boems_core.kernels.tree import Base, Kernel, base, size
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.limits import MAX_BASE_KERNELS
from boems_core.search.brief import Brief
from boems_core.search.grammar import Grammar
from boems_core.search.palette import season
from boems_core.search.settings import SearchSettings
from boems_core.search.split import split
from boems_core.search.strategies import strategy_class

_ROOM_TO_GROW = 4


def default_kernels(dataset: Dataset, strategy: str) -> tuple[str, ...]:
    defaults = strategy_class(strategy).defaults
    return defaults.series_kernels if _main_input(dataset) is not None else defaults.table_kernels


def _main_input(dataset: Dataset) -> int | None:
    """Time, or the only input."""
    alone = len(dataset.inputs) == 1 and dataset.inputs[0].kind != "category"
    return 0 if alone else dataset.time_input


@dataclass(frozen=True, eq=False)
class Measured:
    """What a search took from its rows. It is stored with the run, whose models then mean the same among more rows."""

    scalings: Mapping[str, Scaling]
    """By the transform's name."""


class Setup:
    """Everything here comes from the training rows alone, or from what was `measured` of them earlier."""

    def __init__(self, dataset: Dataset, settings: SearchSettings, measured: Measured | None = None) -> None:
        self.settings = settings
        self.split = split(dataset, settings)
        self.training = self.split.training
        self._defaults = strategy_class(settings.strategy).defaults
        self._main_input = _main_input(self.training)
        scalings = measured.scalings if measured else {}
        self._observations = {name: Observations(scaling, TRANSFORMS[name]) for name, scaling in scalings.items()}
        self._problems: dict[str, Problem] = {}

    @cached_property
    def transforms(self) -> tuple[str, ...]:
        """The names of those that the search may use."""
        choice = self.settings.transform or self._defaults.transform
        if choice != "auto":
            return (choice,)
        # A variance that is held in the target's units means nothing for its logarithm.
        start = self.settings.start
        if start is not None and holds_a_variance(parse_kernel(start, self.training.inputs)):
            return (UNCHANGED.name,)
        return tuple(name for name, transform in TRANSFORMS.items() if transform.admits(self.training.y).all())

    @cached_property
    def priors(self) -> Priors:
        default = self._defaults.series_priors if self.training.is_series else "wide"
        choice = default if self.settings.priors is None else self.settings.priors
        if choice == "forecasting":
            return reaching_down_to(priors_from(choice), self.problem(self.transforms[0]).finest_step)
        return priors_from(choice)

    def observations(self, transform: str) -> Observations:
        if transform not in self._observations:
            self._observations[transform] = Observations.of(self.training, TRANSFORMS[transform])
        return self._observations[transform]

    @property
    def measured(self) -> Measured:
        return Measured({name: self.observations(name).scaling for name in self.transforms})

    def problem(self, transform: str) -> Problem:
        if transform not in self._problems:
            self._problems[transform] = Problem.of(self.training, self.observations(transform))
        return self._problems[transform]

    @property
    def _scaling(self) -> Scaling:
        return self.observations(self.transforms[0]).scaling

    def parse(self, text: str) -> Kernel:
        """The user's text as a standardized tree."""
        return to_standard_units(parse_kernel(text, self.training.inputs), self._scaling)

    def text(self, tree: Kernel, transform: str | None = None) -> str:
        """A standardized tree's structure as the user would write it."""
        scaling = self.observations(transform or self.transforms[0]).scaling
        return kernel_text(to_user_units(tree, scaling), self.training.inputs)

    @cached_property
    def brief(self) -> Brief:
        settings = self.settings
        start = None if settings.start is None else self.parse(settings.start)
        given = {name: getattr(settings, name) for name in ("population", "crossover", "mutation")}
        return Brief(
            self._grammar(start),
            self.problem(self.transforms[0]),
            replace(self._defaults.rates, **{name: rate for name, rate in given.items() if rate is not None}),
            settings.inner_budget,
            start,
            self._standardized(self.periods),
            self.transforms,
            settings.without,
            self.parse,
        )

    def check(self) -> None:
        """Raises InputError if the settings don't suit the data."""
        _ = self.brief

    @property
    def periods(self) -> tuple[float, ...]:
        """Those that the user gave, or else the calendar's, in coordinates."""
        return self._given_periods or self.training.seasons

    def _standardized(self, periods: tuple[float, ...]) -> tuple[float, ...]:
        scale = self._scaling.x_scale[self._main_input or 0]
        return tuple(float(period / scale) for period in periods)

    @cached_property
    def _given_periods(self) -> tuple[float, ...]:
        if self.settings.period is None:
            return ()
        if self._main_input is None:
            raise InputError("A period needs a time. For a table, give a start such as PER_2(period==12).")
        column = self.training.inputs[self._main_input]
        # As in other forecasting tools, a bare 12 on monthly rows is the year, and 24 on hourly ones the day.
        seasons = dict(zip(map(float, self.training.season_steps), self.training.seasons, strict=True))

        def length_of(text: str) -> float:
            length = column.parse_length(text)
            return length if re.search("[a-z]", text, re.I) else seasons.get(length, length)

        periods = tuple(sorted(set(map(length_of, str(self.settings.period).split(",")))))
        if periods[0] <= 0:
            raise InputError("A period must be a positive length.")
        if periods[-1] > (span := float(np.ptp(self.training.x[:, self._main_input]))):
            raise InputError(
                f"A period of {column.format_length(periods[-1])} is longer than the data's "
                f"{column.format_length(span)}. Give a shorter one{', with its unit: 12mo, 7d' * bool(column.unit)}."
            )
        if self.training.is_series and periods[0] < 1.99 * self.training.step:
            raise InputError(
                f"A period of {column.format_length(periods[0])} can't be seen in rows that are "
                f"{column.format_length(self.training.step)} apart. Give one of at least two steps."
            )
        return periods

    def _grammar(self, start: Kernel | None) -> Grammar:
        names = self.settings.kernels or default_kernels(self.training, self.settings.strategy)
        numbers = [dim for dim, column in enumerate(self.training.inputs) if column.kind != "category"]
        changepoint_inputs = numbers if self._main_input is None else [self._main_input]
        max_size = self.settings.max_size
        if max_size is None:
            usual = self._defaults.max_size + self._defaults.size_per_input * (len(self.training.inputs) - 1)
            max_size = min(max(usual, size(start) + _ROOM_TO_GROW if start else 0), MAX_BASE_KERNELS)
        if start and size(start) > max_size:
            raise InputError(f"The starting kernel has {size(start)} base kernels, past the size cap of {max_size}.")
        return Grammar(self._bases(names), tuple(changepoint_inputs) if CHANGEPOINT in names else (), max_size)

    def _bases(self, names: tuple[str, ...]) -> tuple[Base, ...]:
        taking = {
            kind: [n for n in names if n in BASE_KERNELS and BASE_KERNELS[n].takes == kind]
            for kind in ("number", "nothing")
        }
        bases = []
        for dim, column in enumerate(self.training.inputs):
            if column.kind == "category":
                bases.append(base(first_that(lambda kernel: kernel.is_category), dim))
            elif dim == self._main_input:
                cycles = [name for name in taking["number"] if BASE_KERNELS[name].is_cycle]
                bases += [base(name, dim) for name in taking["number"] if not (name in cycles and self._given_periods)]
                for name in cycles or [first_that(lambda kernel: kernel.is_cycle)]:
                    bases += [season(base(name, dim), period) for period in self._standardized(self._given_periods)]
            else:
                chosen = taking["number"] if self.settings.kernels else self._defaults.table_kernels
                bases += [base(name, dim) for name in chosen if BASE_KERNELS[name].takes == "number"]
        bases += [base(name) for name in taking["nothing"]]
        if not bases:
            raise InputError(f"{', '.join(names)} can't be used on numbers. Choose a base kernel such as SE.")
        return tuple(bases)
