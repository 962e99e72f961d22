"""Brings each group's search to where the run's settings want it: begun, updated, continued or backtested."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from boems_core.base.errors import InputError, NumericalError
from boems_core.data.dataset import Dataset
from boems_core.explain.warnings import warnings_of
from boems_core.forecast.backtest import backtesting, by_step, pooled
from boems_core.forecast.holdout import OURS, Outcomes, best_baseline, holdout_outcomes, rehearsal_outcomes
from boems_core.forecast.level import check_searchable
from boems_core.runs.execution.workers import Workers
from boems_core.runs.groups.lending import Lenders, lenders_of
from boems_core.runs.groups.packing import opened, packed
from boems_core.runs.groups.pilots import Pilot, models_for, pilot_places, pilots_from
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog, GroupsSettings, Score, Searched, Standing
from boems_core.runs.storage.searches import SearchLog, updated_log
from boems_core.runs.updating.account import has_changed, on_revisions
from boems_core.search.result import ENDED_EARLY
from boems_core.search.setting_up import Setup
from boems_core.search.study import Study, is_finished

BACKTEST, NEW_ROWS, HELD_OUT, OWN_ROWS = "backtest", "new rows", "held-out rows", "own rows"
UNCHANGED = "same kernel"
_AHEAD_FOR_EACH_WORKER = 3


class _GroupSearch(NamedTuple):
    group: int
    dataset: Dataset
    settings: GroupsSettings
    earlier: Searched | None
    lenders: Lenders | None
    pilots: tuple[Pilot, ...]


def further_groups(log: RunLog, workers: Workers) -> Iterator[Searched]:
    """Each as soon as it is finished, so that none waits behind a slow one, where a kill would lose it."""
    assert isinstance(log, GroupsLog)
    done, places = {searched.group: searched for searched in log.records}, pilot_places(log)
    lenders = lenders_of(log.datasets)

    def tasks(some: Iterable[int], pilots: tuple[Pilot, ...] = ()) -> Iterator[_GroupSearch]:
        for at in (at for at in some if at not in done):
            yield _GroupSearch(at, log.datasets[at], log.settings, log.earlier.get(at), lenders[at], pilots)

    for searched in _as_finished(tasks(places), workers):
        done[searched.group] = searched
        yield searched
    if len(done) < len(log.datasets):
        yield from _as_finished(tasks(range(len(log.datasets)), pilots_from([done[at] for at in places])), workers)


def _as_finished(tasks: Iterator[_GroupSearch], workers: Workers) -> Iterator[Searched]:
    going: list[Future[Searched]] = []
    while True:
        room = max(_AHEAD_FOR_EACH_WORKER * workers.size - len(going), 0)
        going += [workers.submit(search_group, task) for task in islice(tasks, room)]
        if not going:
            return
        for future in workers.wait(going):
            going.remove(future)
            yield future.result()


def search_group(task: _GroupSearch) -> Searched:
    try:
        check_searchable(task.dataset)
        log = _begun(task)
        if log.measured is None:
            setup = Setup(log.dataset, log.settings, lender=task.lenders)
            log = log.with_measured(replace(setup.measured, of_sisters=models_for(setup, task.pilots)))
        log = log.finished(Study(log.result.setup, log.records).run())
        trouble = []
        try:
            if wanted := task.settings.backtest:
                for backtest in backtesting(log.dataset, log.fresh_settings, wanted, log.backtest, lender=task.lenders):
                    log = replace(log, backtest=backtest)
        except InputError as error:
            log, trouble = replace(log, backtest=None), [f"It has no backtest. {error}"]
        return Searched(task.group, task.dataset.fingerprint, _standing(log, trouble), packed(log))
    except (InputError, NumericalError) as error:
        return Searched(task.group, task.dataset.fingerprint, Standing(problem=str(error)), b"")


def _begun(task: _GroupSearch) -> SearchLog:
    dataset, wanted = task.dataset, task.settings.search
    if task.earlier is None or not task.earlier.packed:
        return SearchLog((dataset,), wanted)
    log = opened(task.earlier)
    if log.dataset.fingerprint != dataset.fingerprint or log.settings.events != wanted.events:
        log = updated_log(log, dataset, task.settings.further, wanted.events, task.lenders)
    else:
        log = replace(log, datasets=(dataset,))  # which may have a newer plan at its end
    is_short = task.settings.further is None and wanted.seconds is None and not is_finished(wanted, log.records)
    return log.continued(budget=max(wanted.evaluations, log.planned * bool(log.updates))) if is_short else log


def _standing(log: SearchLog, trouble: list[str]) -> Standing:
    result, (tested_on, outcomes) = log.result, _latest_test(log)
    steps = by_step(log.backtest.tested) if log.backtest else {}
    rival = best_baseline(outcomes) if outcomes else ""
    changes, revisions = "", []
    if log.updates:
        update = log.updates[-1]
        revisions = on_revisions(update)
        structure = f"was {update.kernel_before}" if has_changed(update, result) else UNCHANGED
        changes = f"{update.added:,} new, {f'{update.revised:,} revised, ' * bool(update.revised)}{structure}"
    return Standing(
        kernel=result.best_evaluation.label,
        tested_on=tested_on if outcomes else "",
        score=_score(outcomes, rival) if outcomes else None,
        baseline=rival,
        by_step={step: _score(one, rival) for step, one in steps.items()},
        update=changes,
        notes=(*result.notes, *[ENDED_EARLY.format("early")] * bool(result.notes_on_settling)),
        warnings=(*trouble, *revisions, *warnings_of(result)),
        evaluations=len(log.records),
    )


def _latest_test(log: SearchLog) -> tuple[str, Mapping[str, Outcomes]]:
    if log.backtest:
        return BACKTEST, pooled(log.backtest.tested)
    if log.updates and log.updates[-1].outcomes:
        return NEW_ROWS, log.updates[-1].outcomes
    if outcomes := holdout_outcomes(log.result):
        return HELD_OUT, outcomes
    return OWN_ROWS, rehearsal_outcomes(log.result)


def _score(outcomes: Mapping[str, Outcomes], rival: str) -> Score:
    return Score(outcomes[OURS].rmse, outcomes[rival].rmse, float(outcomes[OURS].covered.mean()))
