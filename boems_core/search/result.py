"""A search's evaluations, finished or not, as models in the user's units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import NO_HOLIDAYS
from boems_core.data.placings import Placing
from boems_core.data.warps import Warp
from boems_core.gp.fitting.task import THOROUGH, Fit, FitTask
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.model import Model
from boems_core.gp.observations.transforms import Angle, Bounded
from boems_core.gp.solvers.scoring import LEFT_OUT_NOTE
from boems_core.gp.solvers.subsets import conditioning_notes
from boems_core.kernels.definitions import HOLIDAYS
from boems_core.kernels.expand import identity
from boems_core.kernels.tree import Kernel, has, leaves, size
from boems_core.prepare.asides import Aside, outliers_of
from boems_core.prepare.assumptions import AUTO
from boems_core.search.notes import notes_on_rows
from boems_core.search.records import Evaluation, Origin, Proposal
from boems_core.search.setting_up import Lender, Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import CUSTOM, strategy_class
from boems_core.search.strategies.base import YOUR_START
from boems_core.search.study import MapFits, Study, evaluation_of, is_finished, timed_fit

_LEVELS_NAMED = 10
# Each model holds a factorized matrix once it has been asked to predict.
_MODELS_KEPT = 12
_RULED_OUT = 20  # the odds against a model past which a 95% interval may ignore it: Occam's window
_MOST_RIVALS = 6  # each costs the intervals one more such matrix
_CAUSES_NAMED = 3
ENDED_EARLY = "The search ended {}, since it expected little from more. It can be continued."
BORROWS = (
    "Its rows are too few to show a season, so it borrows that of the longer groups, with their holidays and events. "
    "A search or a backtest of this group apart from the others goes without. Undo it with --without borrowing."
)


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult:
    dataset: Dataset
    settings: SearchSettings
    evaluations: Sequence[Evaluation]
    known_setup: Setup | None = None
    """That of an earlier result of the same search, with which this one then shares its models."""

    @cached_property
    def setup(self) -> Setup:
        return self.known_setup or Setup(self.dataset, self.settings)

    @cached_property
    def ranked(self) -> list[Evaluation]:
        """The evaluations whose fit succeeded, the best first."""
        return sorted((e for e in self.evaluations if e.fit), key=lambda evaluation: -evaluation.merit)

    @property
    def best_evaluation(self) -> Evaluation:
        if not self.ranked:
            raise InputError(
                f"No kernel could be fitted to these data: {self.evaluations[0].failure or 'a numerical error'}. "
                "Try other base kernels, or look for extreme values."
                if self.evaluations
                else "The search has no evaluation yet. Continue it first."
            )
        return self.ranked[0]

    @property
    def best(self) -> Model:
        return self.model(self.best_evaluation.index)

    def model(self, index: int) -> Model:
        """One evaluation's model, conditioned on the rows that the search saw."""
        evaluation = self.evaluations[index]
        return _model(self.setup, evaluation, self._rival_fits if self.ranked[:1] == [evaluation] else ())

    @cached_property
    def _rival_fits(self) -> tuple[Fit, ...]:
        """Under another transform, a slope or a noise is another quantity."""
        best, *others = self.ranked
        least = best.merit - np.log(_RULED_OUT) / self.setup.problem(best.transform).size
        return tuple(e.fit for e in others if e.fit and e.transform == best.transform and e.merit > least)[
            :_MOST_RIVALS
        ]

    def parent_of(self, evaluation: Evaluation) -> Evaluation | None:
        """The one that it grew from. Where the record names none, the best earlier fit of a parent's tree."""
        if evaluation.parent is not None:
            return self.evaluations[evaluation.parent]
        keys = [identity(tree) for tree in evaluation.origin.parents]
        return next((e for e in self.ranked if e.index < evaluation.index and e.as_parent.key in keys), None)

    def after(self, count: int) -> "SearchResult":
        """As it stood after this many evaluations."""
        return SearchResult(self.dataset, self.settings, self.evaluations[:count], self.setup)

    @property
    def best_of_each_size(self) -> list[Evaluation]:
        """The smallest first."""
        best = {size(evaluation.tree): evaluation for evaluation in reversed(self.ranked)}
        return [best[count] for count in sorted(best)]

    def text(self, tree: Kernel) -> str:
        """A parent or a candidate from an evaluation's origin, as the user would write it."""
        return self.setup.text(tree)

    def asides(self, model: Model | None = None) -> list[Aside]:
        """The rows of `setup.seen` that count for little or nothing in the best model, or in `model`. Not closures."""
        fitted = np.flatnonzero(~self.setup.aside)
        outliers = outliers_of(model or self.best) if self.ranked else ()
        return sorted([*self.setup.asides, *(one._replace(row=int(fitted[one.row])) for one in outliers)])

    @property
    def is_approximate(self) -> bool:
        return len(self.setup.scoring.rows) < len(self.setup.training)

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores should know."""
        notes = list(self.setup.scoring.notes)
        if self.ranked:
            notes += conditioning_notes(self.setup.training, self.best.rows)
            notes += [_on_warp(self.dataset, warp) for warp in self.best.scaling.warps]
            drifts = {leaf.dim for leaf in leaves(self.best.fit.tree) if leaf.definition.is_drift}
            notes += [_on_order(self.dataset, one) for one in self.best.scaling.placings if one.dim in drifts]
        if len(self.evaluations) > len(self.setup.transforms) and self.setup.scoring.leaves_out:
            notes.append(LEFT_OUT_NOTE)
        if left_out := len(self.settings.left_out):
            notes.append(f"{left_out:,} of the rows were left out, as you asked.")
        if self.settings.exclude:
            excluded = len(self.setup.split.excluded)
            notes.append(f"{excluded:,} of the rows lie in {' or '.join(self.settings.exclude)}, and were left out.")
        notes += notes_on_rows(self.setup.seen, self.asides(), self.setup.target)
        if (
            self.ranked
            and self.settings.counts is None
            and self.best.transform != Angle.name
            and (self.setup.target.is_whole or self.best.noise_model.is_whole)
        ):
            notes.append(
                f"'{self.dataset.target}' is taken as a count, so its band is whole numbers. --no-counts undoes that."
            )
        calendar, closes = self.setup.target.calendar, any(one.kind == "holidays" for one in self.setup.target.closures)
        if calendar and (closes or (self.ranked and has(self.ranked[0].tree, lambda one: one is HOLIDAYS))):
            notes += calendar.notes(is_guessed=self.settings.holidays is None)
        if self.setup.measured.loan:
            notes.append(BORROWS)
        if held_out := len(self.setup.split.held_out):
            which = "the last" if self.dataset.is_series else "a random"
            notes.append(f"The search never saw {which} {held_out:,} of the rows.")
        notes += [evaluation.note for evaluation in self.evaluations if evaluation.note]
        for cause, count in Counter(
            e.failure or "a numerical error" for e in self.evaluations if not e.fit
        ).most_common(_CAUSES_NAMED):
            notes.append(f"{count:,} of the {len(self.evaluations):,} fits failed: {cause}.")
        if (
            self.ranked
            and self.best.fit.noise.likelihood == GAUSSIAN
            and (phrase := self.best.observations.transform.phrase)
        ):
            notes.append(f"The best model is one of {phrase}'{self.dataset.target}'.")
        return notes

    @property
    def notes_on_settling(self) -> list[str]:
        """For a search without a budget that expected nothing more."""
        settings, count = self.settings, len(self.evaluations)
        is_early = settings.seconds is None and count < settings.evaluations
        return (
            [ENDED_EARLY.format(f"after {count} models")]
            if is_early and is_finished(settings, self.evaluations)
            else []
        )

    @property
    def notes_on_ending(self) -> list[str]:
        """For a search that has ended by itself."""
        name = self.settings.strategy
        if is_finished(self.settings, self.evaluations) or name == CUSTOM or strategy_class(name).ends_at_will:
            return self.notes_on_settling
        return ["The search ended early: it has tried every model within its size cap."]


def _on_warp(dataset: Dataset, warp: Warp) -> str:
    column = dataset.inputs[warp.dim]
    return (
        f"'{column.name}' has a long tail, and fits better on a logarithmic scale. Its lengthscales are those at "
        f"its median, {column.format_value(warp.median)}."
    )


def _on_order(dataset: Dataset, placing: Placing) -> str:
    column = dataset.inputs[placing.dim]
    levels = [column.levels[code] for code in np.argsort(placing.positions)]
    shown = levels if len(levels) <= _LEVELS_NAMED else [*levels[:3], "…", *levels[-3:]]
    order = "the order given" if column.is_ranked else "the order of their effects"
    return f"The levels of '{column.name}' are put in {order}: {' < '.join(shown)}."


@lru_cache(maxsize=_MODELS_KEPT)
def _model(setup: Setup, evaluation: Evaluation, rival_fits: tuple[Fit, ...]) -> Model:
    if evaluation.fit is None or evaluation.score is None:
        raise InputError(f"The fit of {evaluation.kernel} failed, so there is no model to show.")
    observations, problem = setup.observations(evaluation.transform), setup.problem(evaluation.transform)
    fit, score, solver = evaluation.fit, evaluation.score, setup.scoring.solver
    return Model(setup.training, observations, fit, score, solver, problem, setup.priors, rival_fits)


def best_scores(evaluations: Sequence[Evaluation]) -> Floats:
    """After each evaluation, the score of the best model so far; NaN until a fit succeeds.

    Under a prior on structure it can dip, when a shorter kernel takes the lead.
    """
    scores, best = [], None
    for evaluation in evaluations:
        if evaluation.fit and (best is None or evaluation.merit > best.merit):
            best = evaluation
        scores.append(best and best.score)
    return np.array(scores, dtype=float)


def run_search(
    dataset: Dataset, settings: SearchSettings, map_fits: MapFits = map, lender: Lender | None = None
) -> SearchResult:
    """A whole study, kept in memory."""
    setup = Setup(dataset, settings, lender=lender)
    return SearchResult(dataset, settings, list(Study(setup).run(map_fits)), setup)


def fit_model(dataset: Dataset, kernel: str, settings: SearchSettings | None = None) -> SearchResult:
    """Fits just this kernel: once, or with the transform `auto`, once under each transform."""
    given = settings or SearchSettings()
    # The user chose the model, so nothing is guessed that would change it. Only its periods are looked for with care.
    given = given.with_plain_noise(dataset.errors is not None)
    chooses = given.likelihood == AUTO or given.assumptions.transform == Bounded.name
    literal = {
        "transform": AUTO if chooses else "none",
        "priors": "wide",
        "bounds": (None, None),
        "holidays": NO_HOLIDAYS,
        "counts": None if given.likelihood in (AUTO, Counts.name) else False,
    }
    open_ones: dict[str, Any] = {name: value for name, value in literal.items() if getattr(given, name) is None}
    setup = Setup(dataset, replace(given, **open_ones, strategy="auto", start=kernel, max_size=MAX_BASE_KERNELS))
    setup.check()
    evaluations, settings, start = list[Evaluation](), setup.settings, setup.briefing.parse(kernel)
    for index, transform in enumerate(setup.transforms):
        task = FitTask(
            setup.problem(transform), start, setup.priors, (settings.seed, index, 1), settings.engine, effort=THOROUGH
        )
        outcome, proposal = timed_fit(task), Proposal(start, Origin(YOUR_START), transform=transform)
        evaluations.append(
            evaluation_of(setup, index, proposal, outcome, outcome[1] + sum(e.fit_seconds for e in evaluations))
        )
    return SearchResult(dataset, replace(settings, budget=len(evaluations), seconds=None), evaluations, setup)
