"""The searches of many groups, from Python."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from boems_core.api.display import summary_html
from boems_core.api.keywords import GroupKeywords, ReadKeywords, settings_from, with_keywords, with_reading
from boems_core.api.run import Run, horizon_or_plan, with_warnings
from boems_core.api.running import OutPath, finished, open_run
from boems_core.base.declared import check_keywords, declarations
from boems_core.base.errors import InputError
from boems_core.forecast.backtest import DEFAULT_ORIGINS, BacktestSettings
from boems_core.forecast.band import Band
from boems_core.forecast.periods import Total
from boems_core.forecast.table import Request
from boems_core.forecast.what_if import WhatIf
from boems_core.reading.files.source import Source
from boems_core.reading.grouping import open_groups
from boems_core.reading.options import ReadOptions
from boems_core.runs.execution.workers import open_workers
from boems_core.runs.groups import standings
from boems_core.runs.groups.forecasts import FEW_GROUPS, forecasting
from boems_core.runs.groups.starting import groups_log, updated_groups_log, with_backtests
from boems_core.runs.groups.what_ifs import comparing
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.writer import RunWriter

_GROUPS_SHOWN = 10


@dataclass(eq=False, repr=False)
class Groups:
    """A search for each group of a long table. `groups["north"]` is one group's `Run`.

    An interrupt keeps the finished groups, and `resume` does the rest.

    >>> from boems_core import search_groups
    >>> rows = {"shop": ["a", "b"] * 12, "day": [i // 2 for i in range(24)], "sales": [i + i % 3 for i in range(24)]}
    >>> shops = search_groups(rows, by="shop", x="day", y="sales", budget=1, workers=1)
    >>> list(shops), len(shops["a"].history), len(shops.forecast(3, workers=1))
    (['a', 'b'], 1, 6)
    """

    _log: GroupsLog

    def __repr__(self) -> str:
        return f"Groups({self._log.name!r}, searched={len(self._log.searched)} of {len(self._log.datasets)})"

    def _repr_html_(self) -> str:
        doubts = [f"Warning: {text}" for text in self.warnings]
        headline = f"{len(self._log.searched):,} of {len(self._log.datasets):,} groups searched, the worst first"
        return summary_html(headline, [*self.notes, *doubts], [self.table().head(_GROUPS_SHOWN)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __iter__(self) -> Iterator[str | tuple[str, ...]]:
        """The names of those that have a search: a label, or a tuple if several columns name a group."""
        for place, searched in self._log.searched.items():
            if searched.packed:
                labels = self._log.members[place].labels
                yield labels if len(labels) > 1 else labels[0]

    def __getitem__(self, name: Any) -> Run:
        labels, by = name if isinstance(name, tuple) else (name,), self._log.settings.by
        if len(labels) != len(by):
            raise InputError(f"A group is named by a label for each of {', '.join(by)}.")
        conditions = [f"{at + 1}={label}" if "=" in by[at] else f"{by[at]}={label}" for at, label in enumerate(labels)]
        return Run(standings.search_of(standings.only(self._log, conditions), 0))

    def table(self) -> pd.DataFrame:
        """Returns a row for each group, the worst first: its kernel, its error against the baseline, its warnings."""
        return standings.groups_table(self._log)

    def by_horizon(self) -> pd.DataFrame:
        """Returns a row for each step of the backtests: the median error against the baseline's, and the coverage."""
        return standings.by_horizon(self._log)

    @property
    def notes(self) -> list[str]:
        """How the groups did, and what was left out of them."""
        return [*self._log.notes, *standings.overview(self._log), *standings.remarks(self._log)[0]]

    @property
    def warnings(self) -> list[str]:
        """What puts the groups' results in doubt."""
        return standings.remarks(self._log)[1]

    @with_keywords
    def forecast(
        self,
        horizon: int | None = None,
        level: float | Sequence[float] = 95,
        median: bool = False,
        *,
        at: Source | None = None,
        total: Total | None = None,
        sum_groups: bool = False,
        skip_missing: bool = False,
        noise: bool = True,
        above: float | None = None,
        paths: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Returns every group's forecast in one DataFrame, as `boems forecast` prints it.

        horizon, level, median, at, total, noise, above, paths: As for `Run.forecast`.
        sum_groups, skip_missing: Whether to add their sum, and whether it may lack a group that has no forecast.
        workers, scheduler: As for `search_groups`.
        """
        log, band = self._log, Band.at(level, median, noise, total, above, paths)
        ahead = horizon_or_plan(horizon, at, log.dataset, log.settings.by)
        request = Request(ahead, band, sum_groups, skip_missing)
        with open_workers(workers, scheduler, gradual=len(log.datasets) <= FEW_GROUPS) as pool:
            *_, found = forecasting(log, request, pool.map)
        assert found
        return with_warnings(found.table, found.warnings)

    @with_keywords
    def what_if(
        self,
        plan: Source,
        base: Source,
        level: float | Sequence[float] = 95,
        *,
        total: Total | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> WhatIf:
        """Returns what a `plan` changes against a `base`: the `table` of every group and their sum, and the `total`.

        plan, base, level, total: As for `Run.what_if`.
        workers, scheduler: As for `search_groups`.
        """
        log, band = self._log, Band.at(level, total=total)
        new, old = (Request(horizon_or_plan(None, one, log.dataset, log.settings.by), band) for one in (plan, base))
        with open_workers(workers, scheduler, gradual=len(log.datasets) <= FEW_GROUPS) as pool:
            *_, found = comparing(log, new, old, pool.map)
        assert found
        return with_warnings(found.joined, found.warnings)

    def report(
        self,
        path: str | os.PathLike[str],
        horizon: int | None = None,
        at: Source | None = None,
        level: float | Sequence[float] = 95,
    ) -> None:
        """Writes the page of `boems report` as a new HTML file at `path`.

        `horizon`, `at` and `level` are as for `forecast`.
        """
        from boems_core.plots.report import groups_html  # Plotly is slow to import

        log, asks = self._log, horizon is not None or at is not None
        page = groups_html(
            log, horizon_or_plan(horizon, at, log.dataset, log.settings.by) if asks else None, Band.at(level)
        )
        with open(path, "x", encoding="utf-8", errors="replace") as file:
            file.write(page)

    @with_keywords
    def update(
        self,
        data: Source,
        budget: int | None = None,
        *,
        events: Any = None,
        out: OutPath = None,
        workers: int | None = None,
        scheduler: str | None = None,
        **reading: ReadKeywords,
    ) -> "Groups":
        """Returns new Groups with the rows of `data` too: a file or a DataFrame, of the new rows or of all.

        budget, events, reading: As for `Run.update`.
        out, workers, scheduler: As for `search_groups`.
        """
        check_keywords(reading, declarations(ReadOptions))
        chosen = settings_from(ReadOptions(**reading).spelled_as(self._log.dataset.read_with), events=events).events
        log = updated_groups_log(self._log, data, ReadOptions(**reading), budget, chosen)
        return Groups(finished(log, workers, scheduler, out))

    def backtest(
        self,
        horizon: int,
        origins: int = DEFAULT_ORIGINS,
        *,
        out: OutPath = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Backtests every group, and returns `table()`. These groups keep the results.

        horizon, origins: As for `Run.backtest`.
        out, workers, scheduler: As for `search_groups`.
        """
        self._log = finished(with_backtests(self._log, BacktestSettings(horizon, origins)), workers, scheduler, out)
        return self.table()

    def resume(
        self,
        budget: int | None = None,
        *,
        out: OutPath = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> "Groups":
        """Returns new Groups with those that were left, or with every search carried on to `budget` evaluations.

        out, workers, scheduler: As for `search_groups`.
        """
        return Groups(finished(self._log.continued(budget=budget), workers, scheduler, out))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a new run file at `path`, for `load_groups`, the command line or the Runs page."""
        RunWriter.create(Path(path), self._log).close()


@with_keywords
def search_groups(
    data: Source,
    by: str | Sequence[str],
    *,
    out: OutPath = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: GroupKeywords,
) -> Groups:
    """Searches each group of `data`, a DataFrame or a file, and returns the Groups.

    by: The column that names the groups, or several.
    out: A new run file, which gets each group as it ends.
    workers, scheduler: Processes to use, by default one for each core up to 8, or else a Dask scheduler's address.
    options: Those of `boems search`: `x`, `y` and the others for reading, and the settings of a search.

    >>> from boems_core import search_groups
    >>> rows = {"shop": ["a", "b"] * 12, "day": [i // 2 for i in range(24)], "sales": [i + i % 3 for i in range(24)]}
    >>> search_groups(rows, by="shop", x="day", y="sales", budget=1, workers=1)
    Groups('data by shop', searched=2 of 2)
    """
    reading, settings = with_reading(options)
    if not (columns := [by] if isinstance(by, str) else list(map(str, by))):
        raise InputError("Give the column that names the groups.")
    log = groups_log(open_groups(data, reading, columns), settings)
    return Groups(finished(log, workers, scheduler, out))


def load_groups(run: str | os.PathLike[str]) -> Groups:
    """Returns the Groups of a stored `run`: the path of its run file, or its id.

    >>> import tempfile
    >>> from boems_core import load_groups, search_groups
    >>> rows = {"shop": ["a", "b"] * 12, "day": [i // 2 for i in range(24)], "sales": [i + i % 3 for i in range(24)]}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = search_groups(rows, by="shop", x="day", y="sales", budget=1, workers=1, out=f"{folder}/shops.jsonl")
    ...     list(load_groups(f"{folder}/shops.jsonl"))
    ['a', 'b']
    """
    return Groups(open_run(run, GroupsLog))
