"""A comparison: one search for each dataset, entrant and seed, all taking turns."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, NamedTuple

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.execution.workers import Workers
from boems_core.search.loop import search
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.storage.kinds import RunKind
from boems_core.storage.log import LOCAL_OWNER, RunLog
from boems_core.storage.searches import check_evaluations

MAX_SEARCHES = 600
MAX_EVALUATIONS = 100_000
_FIRST_TURN = 5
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

    def to_json(self) -> dict[str, Any]:
        entrants = [[label, settings.to_json()] for label, settings in self.entrants]
        return {"entrants": entrants, "seeds": self.seeds, "budget": self.budget}

    @classmethod
    def from_json(cls, stored: Any) -> "ComparisonSettings":
        entrants = tuple((str(label), SearchSettings.from_json(one)) for label, one in stored["entrants"])
        return cls(entrants, stored["seeds"], stored["budget"])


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

    def to_json(self) -> dict[str, Any]:
        return {"lane": self.lane._asdict(), **self.evaluation.to_json()}


def comparison_log(datasets: Sequence[Dataset], settings: ComparisonSettings, owner: str = LOCAL_OWNER) -> RunLog:
    if not datasets:
        raise InputError("Choose at least one dataset.")
    _total(datasets, settings)
    for dataset, entrant in product(datasets, range(len(settings.entrants))):
        Setup(dataset, settings.of(Lane(0, 0, entrant))).check()
    return RunLog("comparison", tuple(datasets), settings, owner=owner)


def histories(log: RunLog) -> dict[Lane, list[Evaluation]]:
    places = product(range(log.settings.seeds), range(len(log.datasets)), range(len(log.settings.entrants)))
    found: dict[Lane, list[Evaluation]] = {Lane(*place): [] for place in places}
    for lane, evaluation in log.records:
        found[lane].append(evaluation)
    return found


class _Turn(NamedTuple):
    dataset: Dataset
    settings: SearchSettings
    history: tuple[Evaluation, ...]


def _take_turn(turn: _Turn) -> list[Evaluation]:
    done = len(turn.history)
    return list(islice(search(turn.dataset, turn.settings, turn.history), _end_of_turn(done) - done))


def _end_of_turn(done: int) -> int:
    """Turns lengthen, because each begins by rebuilding the strategy's state from the history."""
    end = _FIRST_TURN
    while end <= done:
        end = max(end + _FIRST_TURN, end * 3 // 2)
    return end


def _produce(log: RunLog, workers: Workers) -> Iterator[Entry]:
    known, budget = histories(log), log.settings.budget

    def begun(lane: Lane) -> tuple[Lane, Any]:
        turn = _Turn(log.datasets[lane.dataset], log.settings.of(lane), tuple(known[lane]))
        return lane, workers.submit(_take_turn, turn)

    # Results are taken in the order of this queue, so the file does not depend on which worker is faster.
    waiting = sorted(known, key=lambda lane: _end_of_turn(len(known[lane])))
    queue = deque(begun(lane) for lane in waiting if len(known[lane]) < budget)
    while queue:
        lane, future = queue.popleft()
        workers.wait([future])
        evaluations, end = future.result(), _end_of_turn(len(known[lane]))
        known[lane] += evaluations
        if len(known[lane]) == end < budget:
            queue.append(begun(lane))
        yield from (Entry(lane, evaluation) for evaluation in evaluations)


def _total(datasets: Sequence[Dataset], settings: ComparisonSettings) -> int:
    searches = len(datasets) * len(settings.entrants) * settings.seeds
    if searches > MAX_SEARCHES or searches * settings.budget > MAX_EVALUATIONS:
        raise InputError(
            f"That is {searches:,} searches of {settings.budget:,} evaluations, and a comparison may have "
            f"{MAX_SEARCHES} searches and {MAX_EVALUATIONS:,} evaluations in all. Choose fewer."
        )
    return searches * settings.budget


def _continued(log: RunLog, changes: dict[str, Any]) -> dict[str, Any]:
    if changes.get("budget", log.settings.budget) < (longest := max(map(len, histories(log).values()))):
        raise InputError(f"One search already has {longest:,} evaluations. The budget is the new total for each.")
    return changes


def _check(log: RunLog) -> None:
    for lane, evaluations in histories(log).items():
        check_evaluations(log.datasets[lane.dataset], evaluations)


KIND = RunKind(
    read_settings=ComparisonSettings.from_json,
    read_record=lambda stored, datasets, settings: Entry(Lane(**stored["lane"]), Evaluation.from_json(stored)),
    total=_total,
    produce=_produce,
    check=_check,
    continued=_continued,
)
