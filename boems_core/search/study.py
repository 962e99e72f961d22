"""The one loop: ask a strategy for models, fit them, record them, and tell the strategy."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boems_core.base.errors import InputError, NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import THOROUGH, Effort, Fit, FitTask
from boems_core.gp.likelihoods.interface import GAUSSIAN
from boems_core.gp.threads import one_thread
from boems_core.search.records import Evaluation, Proposal, without_values
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import CUSTOM, STRATEGIES
from boems_core.search.strategies.base import YOUR_KERNEL, YOUR_START, StrategyMaker

MapFits = Callable[[Callable[[FitTask], Any], Sequence[FitTask]], Iterable[Any]]
"""An ordered, lazy `map`. It may run the tasks anywhere, and may raise to stop the search."""


def timed_fit(task: FitTask) -> tuple[Fit | str, float]:
    """The fit, or why it failed, and the seconds that it took."""
    started = time.perf_counter()
    try:
        result: Fit | str = fit(task)
    except NumericalError as error:
        result = str(error)
    return result, time.perf_counter() - started


def is_finished(settings: SearchSettings, evaluations: Sequence[Evaluation]) -> bool:
    """Whether a budget is spent, or the user gave none and the strategy expects nothing more."""
    if len(evaluations) >= settings.evaluations:
        return True
    if settings.seconds is not None:
        return bool(evaluations) and evaluations[-1].seconds >= settings.seconds
    return bool(evaluations) and settings.budget is None and evaluations[-1].is_settled


class Study:
    """A search that goes on from `history`. A run, a comparison's lane, a group and a backtest's origin are each one.

    Settings that don't suit the data raise InputError here, not when the first evaluation is asked for.
    """

    def __init__(self, setup: Setup, history: Sequence[Evaluation] = (), strategy: StrategyMaker | None = None) -> None:
        if strategy is None and setup.settings.strategy == CUSTOM:
            raise InputError(
                "This run used a strategy of your own that has no name, so it can't be continued. Give it one with "
                "register_strategy, and start again."
            )
        self._setup, self._settings, self._recorded = setup, setup.settings, tuple(history)
        self._strategy = (strategy or STRATEGIES[setup.settings.strategy])(setup.brief)
        self._note = ""

    def run(self, map_fits: MapFits = map) -> Iterator[Evaluation]:
        """The further evaluations, until a budget or the models run out."""
        settings, strategy = self._settings, self._strategy
        if is_finished(settings, self._recorded):
            return
        origin = None
        while not is_finished(settings, strategy.history):
            asked_at = time.perf_counter()
            first = len(strategy.history)
            batch = self._ask(first)
            thinking = time.perf_counter() - asked_at
            if not batch and first >= len(self._recorded):
                return
            tasks = [self._task(first + i, proposal) for i, proposal in enumerate(batch)]
            places = range(self._replay(batch), min(len(batch), settings.evaluations - first))
            if places and origin is None:
                origin = asked_at - (self._recorded[-1].seconds if self._recorded else 0.0)
            for i, outcome in zip(places, map_fits(timed_fit, [tasks[i] for i in places]), strict=False):
                seconds = time.perf_counter() - (origin or 0.0)
                evaluation = self._record(first + i, batch[i], outcome, seconds, thinking / len(batch))
                strategy.tell(evaluation)
                yield evaluation
                if is_finished(settings, strategy.history):
                    return

    def _replay(self, batch: list[Proposal]) -> int:
        """Tells the strategy what is recorded of the batch, which rebuilds its state. Returns how many need no fit."""
        remaining = self._recorded[len(self._strategy.history) :]
        known = remaining[: max(1, len(batch))]
        matches = [(e.as_parent.key, e.transform) for e in known] == [(p.key, p.transform) for p in batch[: len(known)]]
        for evaluation in known if matches else remaining:
            self._strategy.tell(evaluation)
        if matches:
            return len(known)
        self._note = (
            f"The run was continued after evaluation {len(self._recorded):,} by another release or on another "
            "machine, which would have chosen other models. It went on from the recorded ones, so it differs "
            "from an unbroken run."
        )
        return len(batch)

    def _ask(self, index: int) -> list[Proposal]:
        with one_thread():
            batch = self._strategy.ask(np.random.default_rng([self._settings.seed, index, 0]))
        return [replace(proposal, transform=self._transform_of(proposal)) for proposal in batch]

    def _transform_of(self, proposal: Proposal) -> str:
        best = self._strategy.best
        return proposal.transform or (best.transform if best else self._setup.transforms[0])

    def _task(self, index: int, proposal: Proposal) -> FitTask:
        problem, is_written = self._setup.problem(self._transform_of(proposal)), proposal.origin.operator == YOUR_KERNEL
        best = None if is_written else self._strategy.best
        shortfall = best.fit.shortfall if best and best.fit else 0.0  # which this fit will have too, until it ends
        leader = best.fit.loglik * problem.size - shortfall if best and best.fit else -np.inf
        to_beat = None
        if best and self._settings.score == "laplace":
            to_beat = (best.merit - self._strategy.structure_prior(proposal.tree)) * problem.size - shortfall
        if best and proposal.noise.scale is None and best.as_parent.noise.name != GAUSSIAN:
            proposal = replace(proposal, noise=best.as_parent.noise, parent=best.tree)
        return FitTask(
            problem,
            proposal.tree,
            self._setup.priors,
            (self._settings.seed, index, 1),
            self._settings.engine,
            proposal.noise,
            proposal.clues,
            self._effort(index, proposal),
            leader,
            to_beat,
            proposal.parent,
        )

    def _effort(self, index: int, proposal: Proposal) -> Effort:
        if proposal.origin.operator in (YOUR_KERNEL, YOUR_START):
            return THOROUGH  # no parent leads it to the highest peak
        effort = self._strategy.effort(proposal)
        return (
            effort.from_its_values if index < len(self._setup.measured.inherited) and proposal.noise.scale else effort
        )

    def _record(
        self, index: int, proposal: Proposal, outcome: tuple[Fit | str, float], seconds: float, thinking: float
    ) -> Evaluation:
        note, self._note = self._note, ""
        found = evaluation_of(self._setup, index, proposal, outcome, seconds)
        prior = self._strategy.structure_prior(found.tree)
        found = replace(found, structure_prior=prior, strategy_seconds=round(thinking, 5), note=note)
        return replace(found, is_settled=self._strategy.is_settled_by(found))


def evaluation_of(
    setup: Setup, index: int, proposal: Proposal, outcome: tuple[Fit | str, float], seconds: float
) -> Evaluation:
    """The record of a proposal's fit, `seconds` into its search."""
    result, fit_seconds = outcome
    found, failure = (None, result) if isinstance(result, str) else (result, "")
    tree, transform = found.tree if found else proposal.tree, proposal.transform or setup.transforms[0]
    score, origin = found.score(setup.settings.score) if found else None, without_values(proposal.origin)
    text, times = setup.text(tree, transform), (round(seconds, 4), round(fit_seconds, 5), 0.0)
    return Evaluation(index, text, tree, transform, found, score, 0.0, origin, *times, "", failure, proposal.ancestor)
