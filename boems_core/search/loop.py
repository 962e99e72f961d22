"""The one loop: ask a strategy for models, fit them, and tell it the results."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boems_core.dataset.dataset import Dataset
from boems_core.dataset.scaling import Transform
from boems_core.errors import InputError, NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import Fit, FitTask
from boems_core.gp.threads import one_thread
from boems_core.search.records import Evaluation, Proposal, without_values
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import CUSTOM, strategy_class
from boems_core.search.strategies.base import YOUR_START, Strategy
from boems_core.search.strategies.custom import Custom, UserStrategy

MapFits = Callable[[Callable[[FitTask], Any], Sequence[FitTask]], Iterable[Any]]
"""An ordered, lazy `map`. It may run the tasks anywhere, and may raise to stop the search."""


def timed_fit(task: FitTask) -> tuple[Fit | None, float]:
    started = time.perf_counter()
    try:
        result = fit(task)
    except NumericalError:
        result = None
    return result, time.perf_counter() - started


def search(
    dataset: Dataset,
    settings: SearchSettings,
    history: Sequence[Evaluation] = (),
    map_fits: MapFits = map,
    strategy: UserStrategy | None = None,
) -> Iterator[Evaluation]:
    """The evaluations that follow `history`, until a budget or the models run out.

    Settings that don't suit the data raise InputError at once, not when the first evaluation is asked for.
    """
    setup = Setup(dataset, settings)
    if strategy is not None:
        return _Loop(setup, Custom(setup.brief, strategy, setup.parse)).run(tuple(history), map_fits)
    if settings.strategy == CUSTOM:
        raise InputError("This run used a strategy of your own, so it can't be continued. Start it again.")
    return _Loop(setup, strategy_class(settings.strategy)(setup.brief)).run(tuple(history), map_fits)


def is_finished(settings: SearchSettings, evaluations: Sequence[Evaluation]) -> bool:
    """Whether a budget is spent."""
    if len(evaluations) >= settings.evaluations:
        return True
    return bool(evaluations) and settings.seconds is not None and evaluations[-1].seconds >= settings.seconds


class _Loop:
    def __init__(self, setup: Setup, strategy: Strategy) -> None:
        self._setup, self._settings, self._strategy = setup, setup.settings, strategy

    def run(self, history: Sequence[Evaluation], map_fits: MapFits) -> Iterator[Evaluation]:
        settings, strategy = self._settings, self._strategy
        if is_finished(settings, history):
            return
        origin = None
        while not is_finished(settings, strategy.history):
            asked_at = time.perf_counter()
            first = len(strategy.history)
            batch = self._ask(first)
            thinking = time.perf_counter() - asked_at
            if not batch and first >= len(history):
                return
            tasks = [self._task(first + i, proposal) for i, proposal in enumerate(batch)]
            # Asking again for what is already known rebuilds the strategy's state.
            known = history[first : first + max(1, len(batch))]
            for evaluation in known:
                strategy.tell(evaluation)
            places = range(len(known), min(len(batch), settings.evaluations - first))
            if places and origin is None:
                origin = asked_at - (history[-1].seconds if history else 0.0)
            for i, outcome in zip(places, map_fits(timed_fit, [tasks[i] for i in places]), strict=False):
                seconds = time.perf_counter() - (origin or 0.0)
                evaluation = self._record(first + i, batch[i], outcome, seconds, thinking / len(batch))
                strategy.tell(evaluation)
                yield evaluation
                if is_finished(settings, strategy.history):
                    return

    def _ask(self, index: int) -> list[Proposal]:
        with one_thread():
            batch = self._strategy.ask(np.random.default_rng([self._settings.seed, index, 0]))
        return [replace(proposal, transform=self._transform_of(proposal)) for proposal in batch]

    def _transform_of(self, proposal: Proposal) -> Transform:
        best = self._strategy.best
        return proposal.transform or (best.transform if best else self._setup.transforms[0])

    def _task(self, index: int, proposal: Proposal) -> FitTask:
        problem, best = self._setup.problem(self._transform_of(proposal)), self._strategy.best
        leader = best.fit.loglik * len(problem.y) - problem.log_jacobian if best and best.fit else -np.inf
        return FitTask(
            problem,
            proposal.tree,
            self._setup.priors,
            (self._settings.seed, index, 1),
            self._settings.engine,
            proposal.noise,
            proposal.clues,
            leader,
            thorough=proposal.origin.operator == YOUR_START,
        )

    def _record(
        self, index: int, proposal: Proposal, outcome: tuple[Fit | None, float], seconds: float, thinking: float
    ) -> Evaluation:
        result, fit_seconds = outcome
        tree, transform = result.tree if result else proposal.tree, self._transform_of(proposal)
        return Evaluation(
            index,
            self._setup.text(tree, transform),
            tree,
            transform,
            result,
            result.score(self._settings.score) if result else None,
            self._strategy.structure_prior(tree),
            without_values(proposal.origin),
            round(seconds, 4),
            round(fit_seconds, 5),
            round(thinking, 5),
        )
