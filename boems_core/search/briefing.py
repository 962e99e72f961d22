"""From settings to what a strategy is told: its grammar, its start and the known periods."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import NO_HOLIDAYS
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.observations.effects import GROUPS, GUESSED, NEEDS
from boems_core.gp.observations.observations import Observations
from boems_core.gp.periodogram import is_regular
from boems_core.gp.priors import Priors
from boems_core.gp.solvers.scoring import Scoring
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT, first_that
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import Base, Kernel, add, base, calendar_terms, size
from boems_core.kernels.units import to_standard_units
from boems_core.search.brief import Brief
from boems_core.search.grammar import Grammar
from boems_core.search.palette import drifts_by_roughness, season
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import strategy_class

_ROOM_TO_GROW = 4


def default_kernels(dataset: Dataset, strategy: str) -> tuple[str, ...]:
    defaults = strategy_class(strategy).defaults
    if _main_input(dataset) is not None:
        return defaults.series_kernels
    # A series' solvers would pay dearly for the roughest kernel along a further input. A table's don't.
    return (*defaults.table_kernels, *[drifts_by_roughness()[0].name] * defaults.guesses)


def _main_input(dataset: Dataset) -> int | None:
    """Time, or the only input."""
    alone = len(dataset.inputs) == 1 and dataset.inputs[0].kind != "category"
    return 0 if alone else dataset.time_input


@dataclass(frozen=True, eq=False)
class Briefing:
    """`seen` are the rows that a search may look at. Its models are fitted to `training`, a part of them."""

    settings: SearchSettings
    seen: Dataset
    training: Dataset
    observations: Observations
    """Under the first transform."""
    scoring: Scoring

    @property
    def _main_input(self) -> int | None:
        return _main_input(self.seen)

    def parse(self, text: str) -> Kernel:
        """The user's text as a standardized tree, with the terms for their holidays and events."""
        tree = parse_kernel(text, self.seen.inputs, is_table=not self.seen.is_series)
        named = [term.name for term in calendar_terms(tree)]
        if lacking := [name for name in named if base(name) not in self._calendar_terms(guessed=True)]:
            raise InputError(f"{lacking[0]} has nothing to act on. It needs {NEEDS[GROUPS[lacking[0]]]}.")
        added = [term for term in self._calendar_terms(guessed=False) if term.name not in named]
        return to_standard_units(add([tree, *added]), self.observations.scaling)

    def _calendar_terms(self, guessed: bool) -> tuple[Base, ...]:
        calendar = self.observations.target.calendar
        names = [name for name, group in GROUPS.items() if guessed or group not in GUESSED]
        return tuple(base(name) for name in names if calendar and calendar.marks(GROUPS[name]))

    def brief(
        self,
        transforms: tuple[str, ...],
        problem: Callable[[str], Problem],
        priors: Priors,
    ) -> Brief:
        settings = self.settings
        if settings.engine == "gpy" and (
            self.seen.errors is not None or settings.holidays not in (None, NO_HOLIDAYS) or settings.events
        ):
            raise InputError(
                "The engine gpy is the paper's, which has no error bars or calendar. Choose the engine fast."
            )
        if settings.engine == "gpy" and problem(transforms[0]).observed:
            raise InputError(
                "The engine gpy is the paper's, whose noise is normal in every row. Choose the engine fast."
            )
        start = None if settings.start is None else self.parse(settings.start)
        given = {name: getattr(settings, name) for name in ("population", "crossover", "mutation")}
        return Brief(
            self._grammar(start),
            problem(transforms[0]),
            replace(settings.defaults.rates, **{name: rate for name, rate in given.items() if rate is not None}),
            settings.inner_budget,
            start,
            self._standardized(self.periods),
            transforms,
            settings.without,
            self.parse,
            problem,
            priors,
            () if self._given_periods else self._standardized(self.seen.young_seasons),
        )

    @property
    def periods(self) -> tuple[float, ...]:
        """Those that the user gave, or else the calendar's, in coordinates."""
        return self._given_periods or self.seen.seasons

    def _standardized(self, periods: tuple[float, ...]) -> tuple[float, ...]:
        scale = self.observations.scaling.x_scale[self._main_input or 0]
        return tuple(float(period / scale) for period in periods)

    @cached_property
    def _given_periods(self) -> tuple[float, ...]:
        if self.settings.period is None:
            return ()
        if self._main_input is None:
            raise InputError("A period needs a time. For a table, give a start such as PER_2(period==12).")
        column = self.training.inputs[self._main_input]
        # As in other forecasting tools, a bare 12 on monthly rows is the year, and 24 on hourly ones the day.
        seasons = dict(zip(map(float, self.seen.season_steps), self.seen.seasons, strict=True))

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
        if self.seen.is_series and is_regular(self.seen.x[:, self._main_input]) and periods[0] < 1.99 * self.seen.step:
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
            usual = self.settings.defaults.max_size + self.settings.defaults.size_per_input * (
                len(self.training.inputs) - 1
            )
            max_size = min(max(usual, size(start) + _ROOM_TO_GROW if start else 0), MAX_BASE_KERNELS)
        if start and (count := size(start) - len(calendar_terms(start))) > max_size:
            raise InputError(f"The starting kernel has {count} base kernels, past the size cap of {max_size}.")
        named = [] if start is None else [GROUPS[term.name] for term in calendar_terms(start)]
        guesses_days = self.settings.assumptions.guesses and self.settings.kernels is None
        return Grammar(
            self._bases(names),
            tuple(changepoint_inputs) if CHANGEPOINT in names else (),
            max_size,
            calendar=self._calendar_terms(guessed=guesses_days or any(group in GUESSED for group in named)),
            keeps=self._calendar_terms(guessed=False),
            long_time=self.training.time_input if self.scoring.leaves_out else None,
        )

    def _bases(self, names: tuple[str, ...]) -> tuple[Base, ...]:
        taking = {
            kind: [n for n in names if n in BASE_KERNELS and BASE_KERNELS[n].takes == kind]
            for kind in ("number", "nothing")
        }
        bases = []
        for dim, column in enumerate(self.training.inputs):
            if column.kind == "category":
                bases.append(base(first_that(lambda kernel: kernel.is_category), dim))
                if dim in self.observations.scaling.ordered:
                    bases += [base(name, dim) for name in taking["number"] if BASE_KERNELS[name].is_drift]
            elif dim == self._main_input:
                cycles = [name for name in taking["number"] if BASE_KERNELS[name].is_cycle]
                bases += [base(name, dim) for name in taking["number"] if not (name in cycles and self._given_periods)]
                for name in cycles or [first_that(lambda kernel: kernel.is_cycle)]:
                    bases += [season(base(name, dim), period) for period in self._standardized(self._given_periods)]
            else:
                is_listed = self.settings.kernels or self._main_input is None
                chosen = taking["number"] if is_listed else self.settings.defaults.table_kernels
                # A line along a warped input would be none in the user's units.
                is_warped = any(warp.dim == dim for warp in self.observations.scaling.warps)
                kinds = [BASE_KERNELS[name] for name in chosen if BASE_KERNELS[name].takes == "number"]
                bases += [base(kind.name, dim) for kind in kinds if kind.is_drift or not is_warped]
        bases += [base(name) for name in taking["nothing"]]
        if not bases:
            raise InputError(f"{', '.join(names)} can't be used on numbers. Choose a base kernel such as SE.")
        return tuple(bases)
