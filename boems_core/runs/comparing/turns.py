"""How a comparison's searches take turns on the workers."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from boems_core.data.dataset import Dataset
from boems_core.runs.comparing.comparison import Entry, Lane, histories
from boems_core.runs.execution.workers import Workers
from boems_core.runs.log import RunLog
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.study import Study, is_finished

_FIRST_TURN = 5


class _Turn(NamedTuple):
    dataset: Dataset
    settings: SearchSettings
    history: tuple[Evaluation, ...]


def _take_turn(turn: _Turn) -> list[Evaluation]:
    done = len(turn.history)
    study = Study(Setup(turn.dataset, turn.settings), turn.history)
    return list(islice(study.run(), _end_of_turn(done) - done))


def _end_of_turn(done: int) -> int:
    """Turns lengthen, because each begins by rebuilding the strategy's state from the history."""
    end = _FIRST_TURN
    while end <= done:
        end = max(end + _FIRST_TURN, end * 3 // 2)
    return end


def further_entries(log: RunLog, workers: Workers) -> Iterator[Entry]:
    known = histories(log)

    def goes_on(lane: Lane) -> bool:
        return not is_finished(log.settings.of(lane), known[lane])

    def begun(lane: Lane) -> tuple[Lane, Any]:
        turn = _Turn(log.datasets[lane.dataset], log.settings.of(lane), tuple(known[lane]))
        return lane, workers.submit(_take_turn, turn)

    # Results are taken in the order of this queue, so the file does not depend on which worker is faster.
    waiting = sorted(known, key=lambda lane: _end_of_turn(len(known[lane])))
    queue = deque(begun(lane) for lane in waiting if goes_on(lane))
    while queue:
        lane, future = queue.popleft()
        workers.wait([future])
        evaluations, end = future.result(), _end_of_turn(len(known[lane]))
        known[lane] += evaluations
        if len(known[lane]) == end and goes_on(lane):
            queue.append(begun(lane))
        yield from (Entry(lane, evaluation) for evaluation in evaluations)
