"""A comparison: one search for each dataset, entrant and seed, all taking turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from boems_core.base.declared import check_declared, declarations, one_of, setting
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BUDGET
from boems_core.data.dataset import Dataset
from boems_core.runs.checks import check_evaluation, check_order
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings

MAX_SEARCHES = 600
MAX_EVALUATIONS = 100_000
DEFAULT_STRATEGIES = ("auto", "boems", "cks", "random")
# Entrants that differed in these would not be measured alike.
_SAME_FOR_ALL = ("strategy", "seed", "budget", "seconds", "score", "holdout", "exclude", "outliers", "bounds", "events")


@dataclass(frozen=True)
class ComparisonSettings:
    entrants: tuple[tuple[str, SearchSettings], ...]
    """Each has a label. Its own seed, budget and seconds are not used."""
    seeds: int = setting(3, int, "Searches of each strategy on each dataset.", label="Seeds", limits=(1, MAX_SEARCHES))
    budget: int = setting(50, int, "For each search.", label="Evaluations", limits=(1, MAX_BUDGET))
    seconds: float | None = setting(
        None, float, "For each search, not counting its wait for a worker.", label="Seconds", limits=(0.001, 1e7)
    )

    def __post_init__(self) -> None:
        check_declared(self)
        if not self.entrants:
            raise InputError("Choose at least one strategy to compare.")
        if len(set(self.labels)) < len(self.entrants):
            raise InputError("Two entrants are the same. Give them different settings or labels.")
        if len({settings.score for _, settings in self.entrants}) > 1:
            raise InputError("All entrants must use the same score, or their curves can't be compared.")

    def up_to_the_limit(self, datasets: int) -> int:
        """The most evaluations that each search may have, which is the budget of a race against the clock alone."""
        return max(min(MAX_BUDGET, MAX_EVALUATIONS // (max(datasets, 1) * len(self.entrants) * self.seeds)), 1)

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.entrants]

    def of(self, lane: "Lane") -> SearchSettings:
        """No entrant sets rows aside by default, or its scores would be of other rows than its rivals'."""
        own = self.entrants[lane.entrant][1]
        return replace(own.with_plain_noise(), seed=lane.seed, budget=self.budget, seconds=self.seconds)


def comparison_settings(texts: Sequence[str], shared: SearchSettings, seeds: int, datasets: int) -> ComparisonSettings:
    """`shared` has the budget of each search, and whatever else the entrants have in common."""
    entrants = tuple(entrant_from(text, shared) for text in texts if text.strip())
    settings = ComparisonSettings(entrants, seeds, shared.evaluations, shared.seconds)
    if shared.seconds and shared.budget is None:
        return replace(settings, budget=settings.up_to_the_limit(datasets))
    return settings


def entrant_from(text: str, shared: SearchSettings) -> tuple[str, SearchSettings]:
    """From a strategy and its own settings, as in "boems:inner-budget=200:kernels=SE PER"."""
    strategy, *assignments = (part.strip() for part in text.split(":"))
    known = {name: one for name, one in declarations(shared).items() if one.label and name not in _SAME_FOR_ALL}
    own: dict[str, Any] = {}
    for name, _, value in (assignment.partition("=") for assignment in filter(None, assignments)):
        if (key := name.strip().lower().replace("-", "_")) not in known:
            names = ", ".join(known).replace("_", "-")
            raise InputError(f"'{name}' is not a setting of one strategy. Write NAME=VALUE, with one of {names}.")
        if known[key].kind is bool:
            own[key] = one_of(f"value of '{name}' such as", value, ("yes", "no")) == "yes"
            continue
        try:
            own[key] = known[key].kind(value.strip())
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


@dataclass(frozen=True, eq=False)
class ComparisonLog(RunLog):
    kind = "comparison"
    spoken_kind = "a comparison"
    record_type = Entry

    settings: ComparisonSettings

    def __post_init__(self) -> None:
        super().__post_init__()
        searches = self.planned // self.settings.budget
        if searches > MAX_SEARCHES or self.planned > MAX_EVALUATIONS:
            raise InputError(
                f"That is {searches:,} searches of {self.settings.budget:,} evaluations, and a comparison may have "
                f"{MAX_SEARCHES} searches and {MAX_EVALUATIONS:,} evaluations in all. Choose fewer."
            )

    def check(self) -> None:
        super().check()
        for evaluations in histories(self).values():
            check_order(evaluations)

    def check_record(self, record: Entry) -> None:
        counts = Lane(self.settings.seeds, len(self.datasets), len(self.settings.entrants))
        if any(place not in range(count) for place, count in zip(record.lane, counts, strict=True)):
            raise ValueError("its lane is not one of the comparison's")
        check_evaluation(record.evaluation, self.datasets[record.lane.dataset])

    @property
    def planned(self) -> int:
        return len(self.datasets) * len(self.settings.entrants) * self.settings.seeds * self.settings.budget

    @property
    def seconds_allowed(self) -> float | None:
        """As if the searches ran one after another."""
        if (seconds := self.settings.seconds) is None:
            return None
        return sum(max(seconds - (own[-1].seconds if own else 0.0), 0.0) for own in histories(self).values())

    def _changes_for(self, asked: dict[str, Any]) -> dict[str, Any]:
        """A new budget of one kind lifts that of the other, which would end the searches again at once."""
        lanes = [own for own in histories(self).values() if own]
        if asked.get("budget", self.settings.budget) < (longest := max(map(len, lanes), default=0)):
            raise InputError(f"One search already has {longest:,} evaluations. The budget is the new total for each.")
        if "seconds" in asked:
            return {"budget": self.settings.up_to_the_limit(len(self.datasets))} | asked
        return {"seconds": None} | asked if "budget" in asked else asked


def comparison_log(
    datasets: Sequence[Dataset], settings: ComparisonSettings, owner: str = LOCAL_OWNER
) -> ComparisonLog:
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
