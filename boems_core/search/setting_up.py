"""A search's rows and settings, prepared for its fits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from boems_core.base.arrays import Mask
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.likelihoods.gaussian import Gaussian
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.gp.observations.loan import LENT_SPREAD, Loan
from boems_core.gp.observations.observations import Observations, Target
from boems_core.gp.observations.suspects import mask_of, wild
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.gp.priors import PRIOR_SETS, Priors, PriorTable, priors_from, reaching_down_to
from boems_core.gp.solvers.choice import DENSE, QUICK_DENSE_ROWS
from boems_core.gp.solvers.scoring import Scoring, scoring_for
from boems_core.gp.solvers.subsets import EXACT_ROWS
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.scales import holds_a_variance
from boems_core.kernels.tree import Kernel, base
from boems_core.kernels.units import to_user_units
from boems_core.prepare.asides import Aside, part_periods
from boems_core.prepare.assumptions import AUTO, Assumptions
from boems_core.prepare.split import Split, split
from boems_core.prepare.target import target_of
from boems_core.prepare.views import View, observations_under, views_of, views_with
from boems_core.search.brief import Brief
from boems_core.search.briefing import Briefing
from boems_core.search.records import Proposal
from boems_core.search.screening import delays_in
from boems_core.search.settings import SearchSettings
from boems_core.search.survey import surveyed

_FAR_OUT = 3.0  # Tukey's outer fence, in ranges between the quartiles


@dataclass(frozen=True, eq=False)
class Measured:
    """What a search took from its rows. It is stored with the run, so that a later release gives the same models."""

    views: Mapping[str, View]
    """By the transform's name."""
    asides: tuple[Aside, ...] = ()
    """The rows that no model is fitted to, besides closures."""
    inherited: tuple[Proposal, ...] = ()
    """The models that an updated search opens with, standardized as these views are."""
    loan: Loan | None = None
    of_sisters: tuple[Kernel, ...] = ()
    """The best models of other groups, standardized as these views are."""


Lender = Callable[["Setup"], Loan | None]
"""What other series offer to a search's rows."""


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything here comes from the rows that the search may see, or from what is `known` of them already."""

    dataset: Dataset
    settings: SearchSettings
    known: Measured | None = None
    lender: Lender | None = None

    @cached_property
    def split(self) -> Split:
        settings = self.settings
        return split(self.dataset, settings.holdout, settings.seed, settings.left_out, settings.exclude)

    @property
    def seen(self) -> Dataset:
        return self.split.training

    @cached_property
    def _assumed(self) -> Assumptions:
        assumed, start = self.settings.assumptions, self._start
        # In a table, a row that is far from a model mostly shows what the model lacks.
        is_guessed = self.settings.outliers is None and assumed.likelihood == AUTO
        if is_guessed and not self.seen.is_series and not wild(self.seen.y, _FAR_OUT).any():
            assumed = replace(assumed, has_outliers=False)
        # Error bars, and a variance that is held, are in the target's units, and mean little under a transform.
        if self.seen.errors is None and not (start and holds_a_variance(start)):
            return assumed
        if self.seen.errors is not None and not (kind := LIKELIHOODS.get(assumed.likelihood, Gaussian)).takes_errors:
            if self.settings.likelihood:
                raise InputError(f"The likelihood {kind.name} takes no error bars. Leave out one of the two.")
            assumed = replace(assumed, likelihood=GAUSSIAN)
        return replace(assumed, transform="none") if assumed.transform == AUTO else assumed

    @cached_property
    def _start(self) -> Kernel | None:
        start, seen = self.settings.start, self.seen
        return None if start is None else parse_kernel(start, seen.inputs, is_table=not seen.is_series)

    @cached_property
    def target(self) -> Target:
        return target_of(self.seen, self._assumed)

    @cached_property
    def asides(self) -> tuple[Aside, ...]:
        return self.known.asides if self.known else part_periods(self.seen)

    @cached_property
    def aside(self) -> Mask:
        """The rows of `seen` that no model is fitted to."""
        return self.target.closed_at(self.seen.x) | mask_of([one.row for one in self.asides], len(self.seen))

    @cached_property
    def training(self) -> Dataset:
        return self.seen.take(~self.aside) if self.aside.any() else self.seen

    @cached_property
    def measured(self) -> Measured:
        if self.known:
            return self.known
        views = views_of(self.training, self.target, self._assumed, self._inputs)
        borrows = self._assumed.guesses and "borrowing" not in self.settings.without
        offer = self.lender(self) if self.lender and borrows else None
        if (loan := offer and offer.taken_by(self.training)) and (rest := views_with(loan, views, self.training)):
            return Measured(rest, self.asides, loan=loan)
        return Measured(views, self.asides)

    @property
    def _inputs(self) -> Scaling:
        """A kernel that the user names means the inputs as they are."""
        if self.training.is_series:
            settings = self.settings
            is_free = settings.defaults.guesses and settings.start is None and "delays" not in settings.without
            return replace(Scaling.of(self.training), delays=delays_in(self.training, self.dataset) if is_free else ())
        is_free = self._assumed.transform == self._assumed.likelihood == AUTO
        return surveyed(self.training, is_free and self.settings.start is None and self.settings.kernels is None)

    @property
    def transforms(self) -> tuple[str, ...]:
        """The names of those that the search may use."""
        return tuple(self.measured.views)

    @cached_property
    def _observations(self) -> dict[str, Observations]:
        return observations_under(self.measured.views, self.training, self.target, self.measured.loan)

    def observations(self, transform: str) -> Observations:
        """A stored comparison may have models under a transform that no search would choose today."""
        return self._observations.get(transform) or Observations.of(self.training, TRANSFORMS[transform], self.target)

    @cached_property
    def scoring(self) -> Scoring:
        settings = self.settings
        solver = DENSE if settings.engine == "gpy" else settings.solver
        bases = [base(name, self.training.time_input or 0) for name in settings.kernels or () if name in BASE_KERNELS]
        dense_rows = QUICK_DENSE_ROWS if settings.defaults.guesses else EXACT_ROWS
        return scoring_for(self.training, solver, self._start, dense_rows, bases)

    @cached_property
    def _problems(self) -> dict[str, Problem]:
        return {}

    def problem(self, transform: str) -> Problem:
        if transform not in self._problems:
            observations = self.observations(transform)
            # A noise that differs from row to row makes each fit on a long grid several times as slow, and lets a
            # table's model give up on its hard rows. There it only shapes the band.
            is_late = not self.training.is_series or (self.scoring.leaves_out and not self.target.is_irregular)
            if is_late and self._assumed.likelihood == AUTO:
                observations = replace(observations, target=replace(observations.target, noise_changes=False))
            self._problems[transform] = Problem.of(self.training, observations, self.scoring)
        return self._problems[transform]

    @cached_property
    def priors(self) -> Priors:
        default = self.settings.defaults.series_priors if self.training.is_series else "wide"
        choice = default if self.settings.priors is None else self.settings.priors
        if choice == "forecasting":
            return reaching_down_to(
                priors_from(self._lent_priors or choice), self.problem(self.transforms[0]).finest_step
            )
        return priors_from(choice)

    @property
    def _lent_priors(self) -> PriorTable | None:
        """A borrower's noise is about its lenders', as is its trend, unless other inputs' lines share that prior."""
        if not (loan := self.measured.loan):
            return None
        scaling = self.observations(self.transforms[0]).scaling
        lent = {"noise": (loan.noise / scaling.y_scale**2, LENT_SPREAD)}
        if len(self.training.inputs) == 1:
            lent["LIN.variance"] = (max(loan.slope * scaling.x_scale[0] / scaling.y_scale, 1e-3) ** 2, LENT_SPREAD)
        return {**PRIOR_SETS["forecasting"], **lent}

    @cached_property
    def briefing(self) -> Briefing:
        return Briefing(self.settings, self.seen, self.training, self.observations(self.transforms[0]), self.scoring)

    @cached_property
    def brief(self) -> Brief:
        brief = self.briefing.brief(self.transforms, self.problem, self.priors)
        return replace(brief, inherited=self.measured.inherited, of_sisters=self.measured.of_sisters)

    def check(self) -> None:
        """Raises InputError if the settings don't suit the data. It fits nothing."""
        _ = self.brief
        if self.target.calendar:
            self.target.calendar.check_years()

    def text(self, tree: Kernel, transform: str | None = None) -> str:
        """A standardized tree's structure as the user would write it."""
        scaling = self.observations(transform or self.transforms[0]).scaling
        return kernel_text(to_user_units(tree, scaling), self.training.inputs)

    @cached_property
    def whole(self) -> "Setup":
        """With every row that a forecast may rest on: those held out too, and those that a stored run set aside."""
        is_whole = not self.settings.holdout and all(one.reason == "part period" for one in self.asides)
        kept = self.target.calendar and self.target.calendar.holidays
        holidays = self.settings.holidays or (kept.region if kept else None)
        return self if is_whole else Setup(self.dataset, replace(self.settings, holdout=0.0, holidays=holidays))
