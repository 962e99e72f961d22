"""Which of a search's models the page shows: the best, one that the user chose, or the best at an earlier step."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

from boems_core.data.dataset import Dataset
from boems_core.forecast.table import most_steps
from boems_core.gp.model import Model
from boems_core.plots.fit import default_horizon
from boems_core.runs.groups.standings import largest, search_of
from boems_core.runs.log import RunLog
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog, as_search
from boems_core.search.result import SearchResult
from boems_core.ui.state import Number, OneOf, session_cached


def steps_ahead(run: RunLog, data: Dataset) -> Number | None:
    """One choice for a run, each of its groups and its updates. None if `data`, which is of that run, has no future."""
    if not (most := most_steps(data)):
        return None
    usual = min(default_horizon(largest(run.datasets) if len(run.datasets) > 1 else data), most)
    tip, scope = (
        "How far past the end the fit and the forecast go.",
        f"{crc32(run.dataset.target.encode())}_{data.step}",
    )
    return Number("steps", max(usual, 1), "Steps ahead", tip, low=1, high=most, scope=scope)


def opened_group(groups: RunView) -> OneOf:
    """By its number, since an address should not hold users' labels."""
    log = groups.log
    assert isinstance(log, GroupsLog)
    numbers = [place + 1 for place, searched in log.searched.items() if searched.packed]
    tip = "Its fit, its explanation and all that a single search has."
    return OneOf(
        "group", None, "Open a group", tip, options=numbers, titles=lambda n: log.datasets[n - 1].name, scope=groups.id
    )


def opened_search(log: GroupsLog, place: int) -> SearchLog:
    """The search of the group at `place`, unpacked once for as long as the page uses it."""
    return session_cached(("group", log.searched[place].packed), lambda: search_of(log, place))


@dataclass(frozen=True)
class Focus:
    view: RunView
    groups: GroupsLog | None = None
    """The run of groups, if this is the search of the one at `place`, which is kept only as a part of it."""
    place: int = 0

    @property
    def is_group(self) -> bool:
        return self.groups is not None

    @property
    def log(self) -> SearchLog:
        return as_search(self.view.log)

    @property
    def whole(self) -> SearchResult:
        return self.log.result

    @property
    def replay(self) -> Number:
        count, first = len(self.whole.evaluations), 1 + min(e.index for e in self.whole.ranked)
        tip, scope = (
            "The whole page shows the search as it stood after this many evaluations.",
            f"{self.view.id}_{count}",
        )
        return Number("replay", count, "Replay the search", tip, low=first, high=count, style="slider", scope=scope)

    @cached_property
    def result(self) -> SearchResult:
        count = self.replay.value
        return self.whole.after(count) if count < len(self.whole.evaluations) else self.whole

    @property
    def _chosen(self) -> Number:
        return Number("model", None, low=1, high=len(self.result.evaluations), scope=self.view.id)

    @property
    def index(self) -> int:
        number: int | None = self._chosen.value
        return number - 1 if number and self.result.evaluations[number - 1].fit else self.result.best_evaluation.index

    @property
    def model(self) -> Model:
        return self.whole.model(self.index)

    @property
    def steps(self) -> Number | None:
        return steps_ahead(self.groups or self.log, self.whole.setup.split.kept)

    @property
    def horizon(self) -> int:
        return int(self.steps.value) if self.steps else 0

    @property
    def remarks(self) -> list[str]:
        """How what is shown differs from the best model of the whole search."""
        shown, count, found = len(self.result.evaluations), len(self.whole.evaluations), []
        if shown < count:
            found.append(
                f"Replay: the models, the forecast, the hold-out test and their downloads are those after {shown:,} "
                f"of the {count:,} evaluations."
            )
        if self.index != self.result.best_evaluation.index:
            found.append(
                f"The explanation and the checks are of model no. {self.index + 1}, not of the best. The forecast "
                "and the tests still average over the models."
            )
        return found

    @property
    def name(self) -> str:
        """For files."""
        shown = len(self.result.evaluations)
        return self.view.log.name + f"-after-{shown}" * (shown < len(self.whole.evaluations))

    def reset(self) -> None:
        self.choose(None)
        self.replay.forget()

    def key(self, name: str) -> str:
        return f"{name}_{self.view.id}"

    def choose(self, index: int | None) -> None:
        if index is None:
            self._chosen.forget()
        else:
            self._chosen.set(index + 1)
