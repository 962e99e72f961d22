"""Comparisons of strategies, from Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from boems_core.api.display import summary_html
from boems_core.api.figures import in_panels
from boems_core.api.keywords import RACE_SETTINGS, RaceKeywords, with_keywords, with_reading
from boems_core.api.running import finished, open_run
from boems_core.base.declared import check_keywords, one_of
from boems_core.base.errors import InputError
from boems_core.plots import race
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.runs.comparing.comparison import DEFAULT_STRATEGIES, ComparisonLog, comparison_log, comparison_settings
from boems_core.runs.comparing.standings import Standings, medians, paired_differences
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.strategies import name_of

_PLOTS = ("evaluations", "seconds", "differences", "sizes", "kernels", "time")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The searches of several strategies on the same datasets and seeds.

    >>> from boems_core import compare
    >>> saw = range(30), [i % 5 for i in range(30)]
    >>> race = compare({"saw": saw}, ["cks", "random"], seeds=2, budget=3, workers=1)
    >>> race.medians()["strategy"].tolist(), len(race.history), len(race.differences())
    (['cks', 'random'], 12, 1)
    """

    _log: ComparisonLog

    @cached_property
    def _standings(self) -> Standings:
        return Standings(self._log)

    @cached_property
    def _by_search(self) -> pd.DataFrame:
        return self._standings.by_search(held_out=True)

    def __repr__(self) -> str:
        return f"Comparison({self._standings.headline.removesuffix('.')})"

    def _repr_html_(self) -> str:
        tables = (self.medians(), self.differences()) if self._standings.judged else ()
        return summary_html(self._standings.headline, self.notes, tables)

    @property
    def notes(self) -> list[str]:
        """What a reader of the tables should know."""
        named = zip(self._standings.dataset_names, self._log.datasets, strict=True)
        on_data = [f"{name}: {note}" for name, dataset in named for note in dataset.notes]
        return [*self._log.notes, *self._standings.notes, *on_data]

    @property
    def history(self) -> pd.DataFrame:
        """A row for each evaluation, with its time and the highest score so far: the data of the curves."""
        return self._standings.by_evaluation()

    def table(self) -> pd.DataFrame:
        """Returns a row for each dataset, strategy and seed: its final score, what it spent, and its kernel."""
        return self._by_search.copy()

    def medians(self) -> pd.DataFrame:
        """Returns a row for each dataset and strategy, with the medians of `table` over the seeds."""
        return medians(self._by_search)

    def differences(self) -> pd.DataFrame:
        """Returns a row for each dataset and pair of strategies: the mean difference by seed, and its 95% interval."""
        return paired_differences(self._by_search, self._standings.is_complete)

    def plot(self, kind: str | None = None, dataset: str | None = None) -> go.Figure:
        """Returns a Plotly figure.

        kind: The curves against "evaluations" or "seconds", by default whichever the budget is in, or "differences".
            "sizes", "kernels" and "time" say how the strategies searched, over all datasets.
        dataset: The name of the one to show. By default, each has a panel.
        """
        standings, names = self._standings, self._standings.dataset_names
        kind = one_of("plot", kind or ("seconds" if standings.is_timed else "evaluations"), _PLOTS)
        shown = names if dataset is None else [one_of("dataset", dataset, names)]
        if kind in ("evaluations", "seconds"):
            panels = {name: race.race_figure(standings, names.index(name), kind == "seconds") for name in shown}
        elif kind == "differences":
            pairs = self.differences()
            panels = {name: race.differences_figure(pairs[pairs["dataset"] == name]) for name in shown}
        elif kind == "time":
            panels = {"": race.time_figure(self._by_search)}
        else:
            panels = {"": (race.sizes_figure if kind == "sizes" else race.usage_figure)(standings)}
        return in_panels(panels, min(len(panels), 2), height=320)

    def resume(
        self, budget: int | None = None, seconds: float | None = None, workers: int | None = None
    ) -> "Comparison":
        """Returns a new Comparison with the same searches carried on, by `workers` processes.

        budget, seconds: The new total for each search. By default, the one that it had.
        """
        return Comparison(finished(self._log.continued(budget=budget, seconds=seconds), workers))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a new run file at `path`, for `load_comparison`, `boems report` or the Runs page."""
        RunWriter.create(Path(path), self._log).close()


@with_keywords
def compare(
    datasets: Mapping[str, tuple[Any, Any]],
    strategies: Sequence[str | type] = DEFAULT_STRATEGIES,
    *,
    seeds: int = 3,
    workers: int | None = None,
    **settings: RaceKeywords,
) -> Comparison:
    """Races strategies, and returns the Comparison. An interrupt ends it, and keeps what was evaluated.

    datasets: A pair (x, y) for each name.
    strategies: Their names. One's own settings follow colons, as in "boems:inner-budget=200".
    seeds: How many searches each strategy has on each dataset, with the seeds from 0.
    workers: Processes to use. By default, one for each core, up to 8.
    settings: As for `search_kernels`, for every strategy. Each search gets `budget` evaluations or `seconds`.

    >>> race = compare({"line": (range(20), range(20))}, strategies=["boems", "cks"], seeds=2, budget=3, workers=1)
    >>> race.table()[["strategy", "seed", "evaluations"]].values.tolist()
    [['boems', 0, 3], ['cks', 0, 3], ['boems', 1, 3], ['cks', 1, 3]]
    """
    check_keywords(settings, [*RACE_SETTINGS, "strategies", "seeds", "workers"])
    if not isinstance(datasets, Mapping) or not all(
        isinstance(d, tuple | list) and len(d) == 2 for d in datasets.values()
    ):
        raise InputError('Give the datasets as a dict of pairs, such as {"mine": (x, y)}.')
    texts = strategies.split(",") if isinstance(strategies, str) else list(map(name_of, strategies))
    if not all(isinstance(text, str) for text in texts):
        raise InputError("Give each strategy by its name. One of your own gets a name from register_strategy.")
    options, common = with_reading(settings)
    read = [load_dataset(Arrays(x, y, name=str(name)), options) for name, (x, y) in datasets.items()]
    log = comparison_log(read, comparison_settings(list(map(str, texts)), common, seeds, len(read)))
    return Comparison(finished(log, workers))


def load_comparison(run: str | os.PathLike[str]) -> Comparison:
    """Returns the Comparison of a stored `run`: the path of its run file, or its id.

    >>> import tempfile
    >>> race = compare({"line": (range(20), range(20))}, ["cks"], seeds=1, budget=2, workers=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     race.save(f"{folder}/race.jsonl")
    ...     load_comparison(f"{folder}/race.jsonl")
    Comparison(cks on line: 1 seed of 2 evaluations)
    """
    return Comparison(open_run(run, ComparisonLog))
