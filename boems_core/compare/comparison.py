"""A comparison: one search for each dataset, entrant and seed, all taking turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.run_log import LOCAL_OWNER, RunLog
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings

MAX_SEARCHES = 600
MAX_EVALUATIONS = 100_000
_OWN_SETTINGS: dict[str, type] = (
    dict.fromkeys(("kernels", "priors", "transform", "engine", "start", "period"), str)
    | dict.fromkeys(("inner_budget", "max_size", "population"), int)
    | dict.fromkeys(("crossover", "mutation"), float)
)


@dataclass(frozen=True)
class ComparisonSettings:
    entrants: tuple[tuple[str, SearchSettings], ...]
    """Each has a label. Its own seed and budget are not used."""
    seeds: int = 3
    budget: int = 50

    def __post_init__(self) -> None:
        if not self.entrants:
            raise InputError("Choose at least one strategy to compare.")
        if len(set(self.labels)) < len(self.entrants):
            raise InputError("Two entrants are the same. Give them different settings or labels.")
        if type(self.seeds) is not int or not 1 <= self.seeds <= MAX_SEARCHES:
            raise InputError(f"The number of seeds must be from 1 to {MAX_SEARCHES}, not {self.seeds}.")
        if len({settings.score for _, settings in self.entrants}) > 1:
            raise InputError("All entrants must use the same score, or their curves can't be compared.")
        SearchSettings(budget=self.budget)

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.entrants]

    def of(self, lane: "Lane") -> SearchSettings:
        return replace(self.entrants[lane.entrant][1], seed=lane.seed, budget=self.budget, seconds=None)


def entrant_from(text: str, shared: SearchSettings) -> tuple[str, SearchSettings]:
    """From a strategy and its own settings, as in "boems:inner-budget=200:kernels=SE PER"."""
    strategy, *assignments = (part.strip() for part in text.split(":"))
    own: dict[str, Any] = {}
    for name, _, value in (assignment.partition("=") for assignment in filter(None, assignments)):
        if (key := name.strip().lower().replace("-", "_")) not in _OWN_SETTINGS:
            known = ", ".join(_OWN_SETTINGS).replace("_", "-")
            raise InputError(f"'{name}' is not a setting of one strategy. Write NAME=VALUE, with one of {known}.")
        try:
            own[key] = _OWN_SETTINGS[key](value.strip())
        except ValueError:
            raise InputError(f"'{name}' takes a number, not '{value}'.") from None
    settings = replace(shared, strategy=strategy, **own)
    return ":".join([settings.strategy, *filter(None, assignments)]), settings


class Lane(NamedTuple):
    """One search of the comparison."""

    seed: int
    dataset: int
    entrant: int


class Entry(NamedTuple):
    lane: Lane
    evaluation: Evaluation


class ComparisonLog(RunLog):
    kind = "comparison"
    spoken_kind = "a comparison"

    def __post_init__(self) -> None:
        super().__post_init__()
        searches = self.planned // self.settings.budget
        if searches > MAX_SEARCHES or self.planned > MAX_EVALUATIONS:
            raise InputError(
                f"That is {searches:,} searches of {self.settings.budget:,} evaluations, and a comparison may have "
                f"{MAX_SEARCHES} searches and {MAX_EVALUATIONS:,} evaluations in all. Choose fewer."
            )

    @property
    def planned(self) -> int:
        return len(self.datasets) * len(self.settings.entrants) * self.settings.seeds * self.settings.budget

    def _changes_for(self, asked: dict[str, Any]) -> dict[str, Any]:
        if asked.get("budget", self.settings.budget) < (longest := max(map(len, histories(self).values()))):
            raise InputError(f"One search already has {longest:,} evaluations. The budget is the new total for each.")
        return asked


def comparison_log(datasets: Sequence[Dataset], settings: ComparisonSettings, owner: str = LOCAL_OWNER) -> RunLog:
    if not datasets:
        raise InputError("Choose at least one dataset.")
    log = ComparisonLog(tuple(datasets), settings, owner=owner)
    for dataset, entrant in product(datasets, range(len(settings.entrants))):
        Setup(dataset, settings.of(Lane(0, 0, entrant))).check()
    return log


def histories(log: RunLog) -> dict[Lane, list[Evaluation]]:
    places = product(range(log.settings.seeds), range(len(log.datasets)), range(len(log.settings.entrants)))
    found: dict[Lane, list[Evaluation]] = {Lane(*place): [] for place in places}
    for lane, evaluation in log.records:
        found[lane].append(evaluation)
    return found
