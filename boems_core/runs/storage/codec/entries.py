"""A comparison's record: an evaluation, and the lane that it belongs to."""

from boems_core.runs.comparing.comparison import Entry, Lane
from boems_core.runs.log import RunLog
from boems_core.runs.storage.codec.evaluations import read_evaluation, write_evaluation
from boems_core.runs.storage.codec.values import Stored


def write_entry(entry: Entry) -> Stored:
    lane = entry.lane
    place = {"seed": lane.seed, "dataset": lane.dataset, "entrant": lane.entrant}
    return {"lane": place, **write_evaluation(entry.evaluation)}


def read_entry(stored: Stored, log: RunLog) -> Entry:
    counts = {"seed": log.settings.seeds, "dataset": len(log.datasets), "entrant": len(log.settings.entrants)}
    if any(stored["lane"][name] not in range(count) for name, count in counts.items()):
        raise ValueError("its lane is not one of the comparison's")
    lane = Lane(**{name: int(stored["lane"][name]) for name in counts})
    return Entry(lane, read_evaluation(stored, log.datasets[lane.dataset]))
