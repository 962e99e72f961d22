"""What a comparison shows: curves, a table, and paired differences between entrants.

Every entrant is judged by the highest score that it found. A strategy's own choice of model may be another, since
it can prefer short kernels, but those preferences differ from one strategy to the next.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from boems_core.base.arrays import Floats, Mask
from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.explain.summary import history
from boems_core.forecast.holdout import OURS, holdout_outcomes
from boems_core.kernels.tree import leaves, size
from boems_core.runs.comparing.comparison import Lane, histories
from boems_core.runs.log import RunLog
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult
from boems_core.search.study import is_finished

ON_MEDIANS = (
    "Medians over seeds. The final score is the highest that a search found, and the area is the mean of its curve. "
    "The level is the median of all final scores on the dataset. A search that never reaches it counts as one "
    "evaluation more than the longest search there."
)
ON_DIFFERENCES = "Differences in the final score, paired by seed, with 95% confidence intervals."
_TIE = 1e-4  # two fits of one kernel can differ by this much
_POINTS_IN_TIME = 200


@dataclass(frozen=True, eq=False)
class Standings:
    log: RunLog

    @property
    def labels(self) -> list[str]:
        return self.log.settings.labels

    @property
    def is_timed(self) -> bool:
        return self.log.settings.seconds is not None

    @property
    def is_complete(self) -> bool:
        return len(self.log.records) >= self.log.total

    @cached_property
    def dataset_names(self) -> list[str]:
        """Distinct, even if two files have one name."""
        names = [dataset.name for dataset in self.log.datasets]
        return [name if names.count(name) == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)]

    @cached_property
    def results(self) -> dict[Lane, SearchResult]:
        """Of the searches that have a fitted model, each as far as it has come."""
        return {
            lane: SearchResult(self.log.datasets[lane.dataset], self.log.settings.of(lane), evaluations)
            for lane, evaluations in histories(self.log).items()
            if any(evaluation.fit for evaluation in evaluations)
        }

    @cached_property
    def judged(self) -> dict[Lane, SearchResult]:
        """On equal terms: the seeds that every entrant has begun, each as far as all on its dataset have come."""
        begun = Counter(lane[:2] for lane, evaluations in histories(self.log).items() if evaluations)
        shared = {lane: result for lane, result in self.results.items() if begun[lane[:2]] == len(self.labels)}
        found = {}
        for dataset in range(len(self.log.datasets)):
            own = {lane: result for lane, result in shared.items() if lane.dataset == dataset}
            reach = min(self._reach(list(own.values()), self.is_timed), self.log.settings.seconds or np.inf)
            for lane, result in own.items():
                count = int((_spent(result.evaluations, self.is_timed) <= reach).sum())
                found[lane] = result.after(max(count, 1 + min(e.index for e in result.ranked)))
        return found

    def _reach(self, results: Sequence[SearchResult], by_seconds: bool) -> float:
        """How far all of these have come, leaving aside those that have ended."""
        going = [r for r in results if not (self.is_complete or is_finished(r.settings, r.evaluations))]
        return min((_spent(result.evaluations, by_seconds)[-1] for result in going), default=np.inf)

    @property
    def headline(self) -> str:
        settings, names = self.log.settings, ", ".join(self.dataset_names)
        amount, unit = (settings.seconds, "second") if self.is_timed else (settings.budget, "evaluation")
        budget = f"{numeral(amount)} {unit}{'s' * (amount != 1)}"
        return f"{', '.join(self.labels)} on {names}: {settings.seeds} seed{'s' * (settings.seeds > 1)} of {budget}."

    @property
    def notes(self) -> list[str]:
        """What a reader of the tables should know."""
        notes, settings = [], self.log.settings
        if not self.is_complete:
            notes.append(
                "The race is unfinished. The tables compare the searches of a dataset only as far as all of them "
                "have come, on the seeds that every entrant has begun. Continue it for a verdict."
            )
        if self.is_timed and any(len(result.evaluations) >= settings.budget for result in self.judged.values()):
            notes.append(
                f"Some searches reached the limit of {settings.budget:,} evaluations before their time ran out."
            )
        for place, name in enumerate(self.dataset_names):
            if any(result.is_approximate for lane, result in self.judged.items() if lane.dataset == place):
                notes.append(f"{name}: the scores are approximate, because it has many rows.")
        return notes

    def curves(self, dataset: int, entrant: int, by_seconds: bool) -> tuple[Floats, Floats]:
        """An axis, and each seed's highest score along it (seeds, points). One that has ended stays level."""
        shown = self.judged if self.is_complete else self.results
        runs = [result for lane, result in shown.items() if lane[1:] == (dataset, entrant)]
        axis = np.unique(np.concatenate([[], *(_spent(result.evaluations, by_seconds) for result in runs)]))
        if runs and by_seconds and self.is_timed:
            axis = np.union1d(axis, [self.log.settings.seconds])
        axis = axis[axis <= self._reach(runs, by_seconds)]
        scores = np.reshape([_along(axis, r.evaluations, by_seconds) for r in runs], (len(runs), len(axis)))
        is_whole = np.isfinite(scores).all(axis=0)  # a median would dip as the slower seeds came in
        return axis[is_whole], scores[:, is_whole]

    def by_search(self, held_out: bool = False) -> pd.DataFrame:
        """A row for each search. `held_out` adds its error on the held-out rows, which takes a moment."""
        if not self.judged:
            raise InputError("Not every entrant has fitted a model yet. Continue the comparison first.")
        rows = []
        for dataset in range(len(self.log.datasets)):
            if own := {lane: result for lane, result in self.judged.items() if lane.dataset == dataset}:
                marks = _Marks.of(list(own.values()), self.is_timed)
                rows += [self.name_of(lane) | _row(result, marks, held_out) for lane, result in own.items()]
        return pd.DataFrame(rows)

    def by_evaluation(self) -> pd.DataFrame:
        return pd.DataFrame(
            self.name_of(lane) | {"evaluation": number} | row | {"highest score": best}
            for lane, result in self.results.items()
            for number, (row, best) in enumerate(zip(history(result), _highest(result.evaluations), strict=True), 1)
        )

    def name_of(self, lane: Lane) -> dict[str, Any]:
        return {"dataset": self.dataset_names[lane.dataset], "strategy": self.labels[lane.entrant], "seed": lane.seed}

    def winner(self, dataset: int, entrant: int) -> SearchResult | None:
        """The seed with the median score, so that luck does not speak for the entrant."""
        seeds = sorted((r for lane, r in self.judged.items() if lane[1:] == (dataset, entrant)), key=final_score)
        return seeds[(len(seeds) - 1) // 2] if seeds else None

    def evaluations_of(self, entrant: int) -> list[Evaluation]:
        return [e for lane, result in self.judged.items() if lane.entrant == entrant for e in result.evaluations]


def top_evaluation(result: SearchResult) -> Evaluation:
    """The one with the highest score."""
    return max(result.ranked, key=lambda evaluation: evaluation.score or 0.0)


def final_score(result: SearchResult) -> float:
    return float(_highest(result.evaluations)[-1])


def _highest(evaluations: Sequence[Evaluation]) -> Floats:
    """So far, after each evaluation; NaN until a fit succeeds."""
    return np.fmax.accumulate(np.array([evaluation.score for evaluation in evaluations], dtype=float))


def _spent(evaluations: Sequence[Evaluation], by_seconds: bool) -> Floats:
    return np.array([e.seconds if by_seconds else e.index + 1 for e in evaluations], dtype=float)


def _along(axis: Floats, evaluations: Sequence[Evaluation], by_seconds: bool) -> Floats:
    places = np.searchsorted(_spent(evaluations, by_seconds), axis, side="right")
    return np.append(np.nan, _highest(evaluations))[places]


class _Marks(NamedTuple):
    """What all searches of one dataset are measured against."""

    level: float
    longest: int
    axis: Floats
    """Of the area: evaluations, or seconds from the moment at which every search has a score."""
    by_seconds: bool

    @classmethod
    def of(cls, results: Sequence[SearchResult], by_seconds: bool) -> "_Marks":
        longest = max(len(result.evaluations) for result in results)
        axis = np.arange(1.0, longest + 1)
        if by_seconds:
            start = max(min(evaluation.seconds for evaluation in result.ranked) for result in results)
            axis = np.linspace(start, max(result.evaluations[-1].seconds for result in results), _POINTS_IN_TIME)
        return cls(float(np.median([final_score(result) for result in results])), longest, axis, by_seconds)


def _row(result: SearchResult, marks: _Marks, held_out: bool) -> dict[str, Any]:
    evaluations, top = result.evaluations, top_evaluation(result)
    reached = np.flatnonzero(_highest(evaluations) >= marks.level - _TIE)
    outcomes = holdout_outcomes(result) if held_out else {}
    return {
        "final score": final_score(result),
        "area under the curve": float(np.nanmean(_along(marks.axis, evaluations, marks.by_seconds))),
        **({"held-out RMSE": outcomes[OURS].rmse} if outcomes else {}),
        "reached level": bool(len(reached)),
        "evaluations to level": 1 + (int(reached[0]) if len(reached) else marks.longest),
        "evaluations": len(evaluations),
        "seconds": evaluations[-1].seconds,
        "seconds fitting": sum(e.fit_seconds for e in evaluations),
        "seconds choosing": sum(e.strategy_seconds for e in evaluations),
        "base kernels": size(top.tree),
        "kernel": top.label,
        "chosen kernel": result.best_evaluation.label,
        "chosen score": result.best_evaluation.score,
    }


def medians(by_search: pd.DataFrame) -> pd.DataFrame:
    details = ["seed", "kernel", "chosen kernel", "chosen score", "seconds fitting", "seconds choosing"]
    groups = by_search.drop(columns=details).groupby(["dataset", "strategy"], sort=False)
    reached = groups["reached level"].agg(lambda seeds: f"{seeds.sum()} of {len(seeds)}")
    return groups.median().assign(**{"reached level": reached}).reset_index()


def paired_differences(by_search: pd.DataFrame, is_complete: bool = True) -> pd.DataFrame:
    """Final scores of each pair of entrants on the same seeds, with Student's 95% interval if there are two seeds."""
    rows = []
    for dataset, searches in by_search.groupby("dataset", sort=False):
        finals = searches.pivot(index="seed", columns="strategy", values="final score")
        pairs = {(a, b): (finals[a] - finals[b]).dropna() for a, b in combinations(searches["strategy"].unique(), 2)}
        for ((first, second), differences), is_clear in zip(pairs.items(), _beyond_chance(pairs.values()), strict=True):
            count, mean = len(differences), differences.mean()
            margin = stdtrit(count - 1, 0.975) * differences.sem() if count > 1 else np.nan
            leader = first if mean > 0 else second
            if count < 2:
                verdict = "one seed can't tell them apart"
            elif differences.abs().max() < _TIE:
                verdict = "they tie"
            elif is_clear:
                verdict = f"{leader} is {'better' if is_complete else 'ahead'}"
            elif abs(mean) > margin:
                verdict = f"{leader} leads, but among {len(pairs)} pairs that could be chance"
            else:
                verdict = "these seeds can't tell them apart"
            verdict = verdict if is_complete else f"unfinished: {verdict} so far"
            rows.append((dataset, first, second, count, mean, mean - margin, mean + margin, verdict))
    columns = ["dataset", "first", "second", "seeds", "first − second", "lower", "upper", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def _beyond_chance(pairs: Collection[pd.Series]) -> Mask:
    """Which pairs' differences are not zero on average, by Holm's method: equal entrants give any 5% of the time."""
    with np.errstate(all="ignore"):
        p = np.array([2 * stdtr(len(one) - 1, -np.abs(one.mean()) / one.sem()) for one in pairs])
    order = np.argsort(p)  # with those last that have no test
    return np.logical_and.accumulate(p[order] * np.arange(len(p), 0, -1) < 0.05)[np.argsort(order)]


def base_kernel_shares(evaluations: Sequence[Evaluation]) -> dict[str, float]:
    counts = Counter(leaf.name for evaluation in evaluations for leaf in leaves(evaluation.tree))
    return {name: count / counts.total() for name, count in counts.items()}
