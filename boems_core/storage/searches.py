"""A kernel search as a kind of run."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.execution.workers import Workers
from boems_core.kernels.tree import Parametrized, walk
from boems_core.search.loop import search
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.storage.kinds import RunKind
from boems_core.storage.log import LOCAL_OWNER, RunLog

_SPOKEN_KINDS = {"comparison": "a comparison", "tuning": "a tuning run"}


def search_log(dataset: Dataset, settings: SearchSettings, owner: str = LOCAL_OWNER) -> RunLog:
    """A search that has yet to start. Settings that don't suit the data raise InputError here."""
    Setup(dataset, settings).check()
    return RunLog("search", (dataset,), settings, name=f"{dataset.name}, {settings.strategy}", owner=owner)


@lru_cache(maxsize=16)
def result_of(log: RunLog) -> SearchResult:
    if log.kind != "search":
        raise InputError(f"This is {_SPOKEN_KINDS[log.kind]}, not a kernel search. Open it on the Runs page.")
    setup = _setup(log.dataset, json.dumps(log.settings.to_json()))
    return SearchResult(log.dataset, log.settings, log.records, setup)


@lru_cache(maxsize=16)
def _setup(dataset: Dataset, settings: str) -> Setup:
    """One for all the snapshots of a growing run. The settings come as text, which can be hashed."""
    return Setup(dataset, SearchSettings.from_json(json.loads(settings)))


def check_evaluations(dataset: Dataset, evaluations: Sequence[Evaluation]) -> None:
    if [evaluation.index for evaluation in evaluations] != list(range(len(evaluations))):
        raise ValueError("its evaluations are out of order")
    for evaluation in evaluations:
        origin = evaluation.origin
        for tree in (evaluation.tree, *origin.parents, *(c.tree for c in origin.candidates)):
            dims = [node.dim or 0 for _, node in walk(tree) if isinstance(node, Parametrized)]
            if max(dims) >= len(dataset.inputs):
                raise ValueError("a kernel reads an input that the data lacks")


def _produce(log: RunLog, workers: Workers) -> Iterator[Evaluation]:
    return search(log.dataset, log.settings, log.records, workers.map)


def _continued(log: RunLog, changes: dict[str, Any]) -> dict[str, Any]:
    """A new budget lifts a limit on time, which would otherwise end the run again at once."""
    return {"seconds": None} | changes if "budget" in changes else changes


def _seconds_allowed(log: RunLog) -> float | None:
    if log.settings.seconds is None:
        return None
    return log.settings.seconds - (log.records[-1].seconds if log.records else 0.0)


KIND = RunKind(
    read_settings=SearchSettings.from_json,
    read_record=lambda stored, datasets, settings: Evaluation.from_json(stored),
    total=lambda datasets, settings: settings.evaluations,
    produce=_produce,
    check=lambda log: check_evaluations(log.dataset, log.records),
    continued=_continued,
    seconds_allowed=_seconds_allowed,
)
