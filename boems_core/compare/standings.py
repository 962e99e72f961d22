"""What a comparison shows: curves, a table, and paired differences between entrants."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from boems_core.arrays import Floats
from boems_core.compare.comparison import Lane, histories
from boems_core.explain.summary import history
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.kernels.tree import leaves, size
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult, best_scores
from boems_core.storage.log import RunLog


@dataclass(frozen=True, eq=False)
class Standings:
    log: RunLog

    @cached_property
    def results(self) -> dict[Lane, SearchResult]:
        """Of the searches that have a fitted model."""
        return {
            lane: SearchResult(self.log.datasets[lane.dataset], self.log.settings.of(lane), evaluations)
            for lane, evaluations in histories(self.log).items()
            if any(evaluation.fit for evaluation in evaluations)
        }

    @property
    def labels(self) -> list[str]:
        return self.log.settings.labels

    def seeds_of(self, dataset: int, entrant: int) -> list[SearchResult]:
        return [result for lane, result in self.results.items() if lane[1:] == (dataset, entrant)]

    def curves(self, dataset: int, entrant: int, by_seconds: bool) -> tuple[Floats, Floats]:
        """An axis, and each seed's best score along it (seeds, points). One that has ended stays level."""
        runs = [result.evaluations for result in self.seeds_of(dataset, entrant)]
        own = [np.array([e.seconds if by_seconds else e.index + 1 for e in run]) for run in runs]
        axis = np.unique(np.concatenate([[], *own]))
        scores = [
            np.append(np.nan, best_scores(run))[np.searchsorted(steps, axis, side="right")]
            for run, steps in zip(runs, own, strict=True)
        ]
        return axis, np.reshape(scores, (len(runs), len(axis)))

    def level(self, dataset: int) -> float:
        """A score that all can be timed to: the median of all final scores on the dataset."""
        finals = [_final(result) for lane, result in self.results.items() if lane.dataset == dataset]
        return float(np.median(finals))

    def by_search(self, held_out: bool = False) -> pd.DataFrame:
        """A row for each search. `held_out` adds its error on the held-out rows, which takes a moment."""
        levels = {dataset: self.level(dataset) for dataset in {lane.dataset for lane in self.results}}
        return pd.DataFrame([self._row(lane, levels[lane.dataset], held_out) for lane in self.results])

    def by_evaluation(self) -> pd.DataFrame:
        return pd.DataFrame(
            self.name_of(lane) | {"evaluation": number} | row
            for lane, result in self.results.items()
            for number, row in enumerate(history(result), 1)
        )

    def name_of(self, lane: Lane) -> dict[str, Any]:
        return {"dataset": self.dataset_names[lane.dataset], "strategy": self.labels[lane.entrant], "seed": lane.seed}

    def _row(self, lane: Lane, level: float, held_out: bool) -> dict[str, Any]:
        result = self.results[lane]
        curve, evaluations = best_scores(result.evaluations), result.evaluations
        reached = np.flatnonzero(curve >= level)
        row = self.name_of(lane) | {
            "final score": _final(result),
            "area under the curve": float(np.nanmean(curve)),
            "evaluations to level": float(reached[0] + 1) if len(reached) else np.inf,
            "seconds": evaluations[-1].seconds,
            "seconds fitting": sum(e.fit_seconds for e in evaluations),
            "seconds choosing": sum(e.strategy_seconds for e in evaluations),
            "base kernels": size(result.best_evaluation.tree),
            "kernel": result.best_evaluation.kernel,
        }
        outcomes = holdout_outcomes(result) if held_out else {}
        return row | ({"held-out RMSE": outcomes[OURS].rmse} if outcomes else {})

    @cached_property
    def dataset_names(self) -> list[str]:
        """Distinct, even if two files have one name."""
        names = [dataset.name for dataset in self.log.datasets]
        return [name if names.count(name) == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)]

    def winner(self, dataset: int, entrant: int) -> SearchResult | None:
        """The seed with the median score, so that luck does not speak for the entrant."""
        seeds = sorted(self.seeds_of(dataset, entrant), key=_final)
        return seeds[(len(seeds) - 1) // 2] if seeds else None

    def evaluations_of(self, entrant: int) -> list[Evaluation]:
        return [evaluation for lane, evaluation in self.log.records if lane.entrant == entrant]


def _final(result: SearchResult) -> float:
    return float(best_scores(result.evaluations)[-1])


def medians(by_search: pd.DataFrame) -> pd.DataFrame:
    columns = by_search.drop(columns=["seed", "kernel", "seconds fitting", "seconds choosing"])
    return columns.groupby(["dataset", "strategy"], sort=False).median().reset_index()


def paired_differences(by_search: pd.DataFrame) -> pd.DataFrame:
    """Final scores of each pair of entrants on the same seeds, with Student's 95% interval."""
    rows = []
    for dataset, searches in by_search.groupby("dataset", sort=False):
        finals = searches.pivot(index="seed", columns="strategy", values="final score")
        for first, second in combinations(searches["strategy"].unique(), 2):
            differences = (finals[first] - finals[second]).dropna()
            count, mean = len(differences), differences.mean()
            margin = stdtrit(count - 1, 0.975) * differences.sem() if count > 1 else np.inf
            ahead = first if mean > 0 else second
            verdict = f"{ahead} is better" if abs(mean) > margin else "these seeds can't tell them apart"
            rows.append((dataset, first, second, count, mean, mean - margin, mean + margin, verdict))
    columns = ["dataset", "first", "second", "seeds", "first − second", "lower", "upper", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def base_kernel_shares(evaluations: Sequence[Evaluation]) -> dict[str, float]:
    counts = Counter(leaf.name for evaluation in evaluations for leaf in leaves(evaluation.tree))
    return {name: count / counts.total() for name, count in counts.items()}
