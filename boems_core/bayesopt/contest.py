"""Runs our methods and other libraries' on one objective, on equal terms."""

import math
import time
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boems_core.bayesopt.methods import METHODS
from boems_core.bayesopt.objectives import Objective
from boems_core.bayesopt.optimizer import Optimizer
from boems_core.bayesopt.peers import PEERS, Asker
from boems_core.bayesopt.plan import DIRECTIONS
from boems_core.bayesopt.space import Point


class Heat(NamedTuple):
    objective: Objective
    entrant: str
    """One of our methods, or of the peers."""
    trials: int
    seed: int


class HeatResult(NamedTuple):
    entrant: str
    true_values: list[float]
    """After each trial, at the point that the entrant recommends. A peer recommends its best reading."""
    seconds: float
    """For each suggestion, without the objective's own time."""


def entrant_title(entrant: str) -> str:
    return PEERS[entrant].title if entrant in PEERS else METHODS[entrant].title


def standings(results: Sequence[HeatResult]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for entrant in dict.fromkeys(result.entrant for result in results):
        finals, seconds = np.array([(r.true_values[-1], r.seconds) for r in results if r.entrant == entrant]).T
        quartiles = dict(
            zip(("median", "lower quartile", "upper quartile"), np.quantile(finals, [0.5, 0.25, 0.75]), strict=True)
        )
        rows.append(
            {
                "method": entrant_title(entrant),
                "seeds": len(finals),
                **quartiles,
                "seconds a suggestion": seconds.mean(),
            }
        )
    return rows


def run_heat(heat: Heat) -> HeatResult:
    objective, sign = heat.objective, -DIRECTIONS[heat.objective.direction]
    asker = _asker(heat)
    readings: list[tuple[float, Point]] = []
    true_values, seconds = [], 0.0
    with warnings.catch_warnings(action="ignore"):
        for index in range(heat.trials):
            started = time.process_time()
            point = objective.starts[index] if index < len(objective.starts) else asker.ask()
            seconds += time.process_time() - started
            loss = sign * objective.measure(point, heat.seed, index)
            readings += [(loss, point)] if math.isfinite(loss) else []
            started = time.process_time()
            if isinstance(asker, Optimizer):
                asker.tell(point, loss)
                best = asker.best.point if readings else None
            else:  # the peers take no failures, so they are told the worst reading
                asker.tell(point, loss if math.isfinite(loss) else max((r[0] for r in readings), default=0.0))
                best = min(readings, key=lambda reading: reading[0])[1] if readings else None
            seconds += time.process_time() - started
            true_values.append(_true_value(objective, best, sign, readings))
    return HeatResult(heat.entrant, true_values, seconds / max(heat.trials - len(objective.starts), 1))


def _true_value(objective: Objective, point: Point | None, sign: float, readings: list[tuple[float, Point]]) -> float:
    if point is None:
        return math.nan
    return float(objective.function(point)) if objective.noise else sign * min(loss for loss, _ in readings)


def _asker(heat: Heat) -> Asker:
    objective, initial = heat.objective, heat.objective.opening_trials(heat.entrant)
    noise = None if objective.is_rugged else objective.noise
    if heat.entrant in PEERS:
        return PEERS[heat.entrant].start(objective.space, noise, initial, heat.seed)
    return Optimizer(objective.space, heat.entrant, noise=noise, initial=initial, seed=heat.seed)
