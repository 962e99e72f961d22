"""From rows and settings to what the strategy and the fits need, with every default decided."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.observations.bounds import limits_of
from boems_core.gp.observations.counts import are_counts
from boems_core.gp.observations.effects import GROUPS, GUESSED, NEEDS
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.observations.transforms import LOGARITHM, ROOT, TRANSFORMS, UNCHANGED, Bounded, Transform
from boems_core.gp.periodogram import is_regular
from boems_core.gp.priors import Priors, priors_from, reaching_down_to
from boems_core.gp.solvers.choice import DENSE, QUICK_DENSE_ROWS
from boems_core.gp.solvers.scoring import Scoring, scoring_for
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT, first_that
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.scales import holds_a_variance
from boems_core.kernels.tree import Base, Kernel, add, base, calendar_terms, size
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.search.brief import Brief
from boems_core.search.grammar import Grammar
from boems_core.search.palette import season
from boems_core.search.records import Proposal
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import strategy_class
from boems_core.search.strategies.auto import NOT_IN_FORMAT_1
from boems_core.search.target import target_of

_ROOM_TO_GROW = 4
_MARGIN = 0.02  # of the target's range
# Where most counts are 0, 1 or 2, a density of their roots says nothing of how likely they are.
_LEAST_MEAN_FOR_ROOTS = 3.0


def default_kernels(dataset: Dataset, strategy: str) -> tuple[str, ...]:
    defaults = strategy_class(strategy).defaults
    return defaults.series_kernels if _main_input(dataset) is not None else defaults.table_kernels


def _main_input(dataset: Dataset) -> int | None:
    """Time, or the only input."""
    alone = len(dataset.inputs) == 1 and dataset.inputs[0].kind != "category"
    return 0 if alone else dataset.time_input


class Basis:
    """`seen` are the rows that a search may look at. Its models are fitted to `training`, a part of them."""

    def __init__(self, seen: Dataset, settings: SearchSettings, aside: np.ndarray | None = None) -> None:
        self.seen, self.settings, self._aside = seen, settings, aside
        self._defaults = strategy_class(settings.strategy).defaults
        self._main_input = _main_input(seen)
        self._observations: dict[str, Observations] = {}
        self._problems: dict[str, Problem] = {}

    @cached_property
    def target(self) -> Target:
        return target_of(self.seen, self.settings)

    @property
    def aside(self) -> np.ndarray:
        """A mask of the rows of `seen` that no model is fitted to."""
        closed = self.target.closed_at(self.seen.x)
        return closed if self._aside is None else closed | self._aside

    @cached_property
    def training(self) -> Dataset:
        return self.seen.take(~aside) if (aside := self.aside).any() else self.seen

    @property
    def shifts(self) -> tuple[float, ...]:
        return ()

    @property
    def inherited(self) -> tuple[Proposal, ...]:
        return ()

    @cached_property
    def transforms(self) -> tuple[str, ...]:
        """The names of those that the search may use."""
        settings, y = self.settings, self.training.y
        if settings.transform not in (None, "auto"):
            return (str(settings.transform),)
        if settings.bounds not in (None, (None, None), (0.0, None)):
            return (Bounded.name,)
        # Error bars, and a variance that is held, are in the target's units, and mean little for its logarithm.
        start = settings.start and parse_kernel(settings.start, self.seen.inputs)
        is_bound = self.seen.errors is not None or (start and holds_a_variance(start))
        if is_bound or (settings.transform or self._defaults.transform) != "auto":
            return (UNCHANGED.name,)
        if y.min() > 0:
            return (UNCHANGED.name, LOGARITHM.name)
        has_root = settings.is_everyday and are_counts(y) and y.mean() >= _LEAST_MEAN_FOR_ROOTS
        return (UNCHANGED.name, ROOT.name) if has_root else (UNCHANGED.name,)

    @cached_property
    def priors(self) -> Priors:
        default = self._defaults.series_priors if self.training.is_series else "wide"
        choice = default if self.settings.priors is None else self.settings.priors
        if choice == "forecasting":
            return reaching_down_to(priors_from(choice), self.problem(self.transforms[0]).finest_step)
        return priors_from(choice)

    def observations(self, transform: str) -> Observations:
        if transform not in self._observations:
            chosen = TRANSFORMS[transform]
            if isinstance(chosen, Bounded):
                low, high = limits_of(self.settings.bounds or (None, None))
                chosen = Bounded(low - self.margin, high + self.margin)
            self._observations[transform] = Observations(self._scaling_under(chosen), chosen, self.target)
        return self._observations[transform]

    @property
    def margin(self) -> float:
        """A row on a bound would be infinitely far out, so the bounded transform reaches a little past it."""
        low, high = limits_of(self.settings.bounds or (None, None))
        y = self.training.y
        is_crowded = min(y.min() - low, high - y.max()) < _MARGIN * np.ptp(y)
        return float(np.ptp(y)) * (_MARGIN if is_crowded else _MARGIN / 10)

    def _scaling_under(self, transform: Transform) -> Scaling:
        return Scaling.of(transform.applied(self.training))

    @cached_property
    def scoring(self) -> Scoring:
        settings = self.settings
        start = None if settings.start is None else parse_kernel(settings.start, self.seen.inputs)
        solver = DENSE if settings.engine == "gpy" else settings.solver
        bases = [base(name, self.training.time_input or 0) for name in settings.kernels or () if name in BASE_KERNELS]
        dense_rows = QUICK_DENSE_ROWS if settings.is_everyday else EXACT_ROWS
        return scoring_for(self.training, solver, start, dense_rows, bases)

    def problem(self, transform: str) -> Problem:
        if transform not in self._problems:
            self._problems[transform] = Problem.of(self.training, self.observations(transform), self.scoring)
        return self._problems[transform]

    @property
    def _scaling(self) -> Scaling:
        return self.observations(self.transforms[0]).scaling

    def parse(self, text: str) -> Kernel:
        """The user's text as a standardized tree, with the terms for their holidays and events."""
        tree = parse_kernel(text, self.seen.inputs)
        named = [term.name for term in calendar_terms(tree)]
        if lacking := [name for name in named if base(name) not in self._calendar_terms(guessed=True)]:
            raise InputError(f"{lacking[0]} has nothing to act on. It needs {NEEDS[GROUPS[lacking[0]]]}.")
        added = [term for term in self._calendar_terms(guessed=False) if term.name not in named]
        return to_standard_units(add([tree, *added]), self._scaling)

    def _calendar_terms(self, guessed: bool) -> tuple[Base, ...]:
        calendar = self.target.calendar
        names = [name for name, group in GROUPS.items() if guessed or group not in GUESSED]
        return tuple(base(name) for name in names if calendar and calendar.marks(GROUPS[name]))

    def text(self, tree: Kernel, transform: str | None = None) -> str:
        """A standardized tree's structure as the user would write it."""
        scaling = self.observations(transform or self.transforms[0]).scaling
        return kernel_text(to_user_units(tree, scaling), self.training.inputs)

    @cached_property
    def brief(self) -> Brief:
        settings, time = self.settings, self._main_input or 0
        if settings.engine == "gpy" and (self.seen.errors is not None or settings.names_days):
            raise InputError(
                "The engine gpy is the paper's, which has no error bars or calendar. Choose the engine fast."
            )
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
            settings.without + (() if settings.is_everyday else NOT_IN_FORMAT_1),
            tuple(float((at - self._scaling.x_mean[time]) / self._scaling.x_scale[time]) for at in self.shifts),
            self.parse,
            self.problem,
            self.priors,
            self.inherited,
        )

    @property
    def periods(self) -> tuple[float, ...]:
        """Those that the user gave, or else the calendar's, in coordinates."""
        return self._given_periods or self.seen.seasons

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
        if self.target.is_count and self.settings.kernels is None:  # a count's noise follows from its mean
            names = tuple(name for name in names if name == CHANGEPOINT or not BASE_KERNELS[name].is_noise)
        numbers = [dim for dim, column in enumerate(self.training.inputs) if column.kind != "category"]
        changepoint_inputs = numbers if self._main_input is None else [self._main_input]
        max_size = self.settings.max_size
        if max_size is None:
            usual = self._defaults.max_size + self._defaults.size_per_input * (len(self.training.inputs) - 1)
            max_size = min(max(usual, size(start) + _ROOM_TO_GROW if start else 0), MAX_BASE_KERNELS)
        if start and (count := size(start) - len(calendar_terms(start))) > max_size:
            raise InputError(f"The starting kernel has {count} base kernels, past the size cap of {max_size}.")
        named = [] if start is None else [GROUPS[term.name] for term in calendar_terms(start)]
        guesses_days = self.settings.is_everyday and self.settings.kernels is None and self.settings.engine != "gpy"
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
