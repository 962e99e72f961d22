"""Runs our methods and other libraries' on one objective, on equal terms."""

import math
import time
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from boems_core.base.arrays import Floats
from boems_core.base.numerals import numeral, numerals_apart
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.objectives import Objective
from boems_core.lab.bayesopt.optimizer import Optimizer
from boems_core.lab.bayesopt.peers import PEERS, Asker
from boems_core.lab.bayesopt.space import Point
from boems_core.lab.bayesopt.trials import DIRECTIONS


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


def by_entrant(results: Sequence[HeatResult]) -> dict[str, list[HeatResult]]:
    """On the seeds that all of them have finished, so that a stopped contest compares like with like."""
    found = {name: [r for r in results if r.entrant == name] for name in dict.fromkeys(r.entrant for r in results)}
    return {name: own[: min(map(len, found.values()))] for name, own in found.items()}


def _final_losses(results: Sequence[HeatResult], direction: str) -> dict[str, Floats]:
    """Each entrant's, by seed, with the leader first. A run that found no value is worse than any that did."""
    losses = {
        name: np.array([-DIRECTIONS[direction] * result.true_values[-1] for result in own])
        for name, own in by_entrant(results).items()
    }
    losses = {name: np.where(np.isnan(own), np.inf, own) for name, own in losses.items()}
    return dict(sorted(losses.items(), key=lambda pair: np.median(pair[1])))


def standings(results: Sequence[HeatResult], direction: str) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for entrant, losses in _final_losses(results, direction).items():
        values = -DIRECTIONS[direction] * losses
        lower, upper = np.quantile(values, 0.25, method="lower"), np.quantile(values, 0.75, method="higher")
        figures = {"median": np.median(values), "lower quartile": lower, "upper quartile": upper}
        rows.append(
            {
                "method": entrant_title(entrant),
                "seeds": len(values),
                **{name: value if np.isfinite(value) else np.nan for name, value in figures.items()},
                "seconds a suggestion": np.mean([result.seconds for result in by_entrant(results)[entrant]]),
            }
        )
    return rows


def verdict(results: Sequence[HeatResult], direction: str) -> str:
    """Which method leads and, by the sign test on shared seeds, whether chance could have put it there."""
    (leader, own), *others = _final_losses(results, direction).items()
    title, median = entrant_title(leader), -DIRECTIONS[direction] * float(np.median(own))
    if not math.isfinite(median):
        return "Most runs found no point at which the function has a value."
    if not others:
        return f"{title} ends at a median true value of {numeral(median)}."
    second, theirs = entrant_title(others[0][0]), others[0][1]
    first_text, second_text = numerals_apart(median, -DIRECTIONS[direction] * float(np.median(theirs)), 4)
    if first_text == second_text:
        return f"{title} and {second} tie, at a median true value of {first_text}."
    wins, defeats = int((own < theirs).sum()), int((own > theirs).sum())
    is_clear = 2 * bdtr(defeats, wins + defeats, 0.5) < 0.05
    return (
        f"{title} leads, with a median true value of {first_text} against {second_text} for {second}. It is ahead "
        f"on {wins} of {len(own)} seeds, which {'is more than chance would give' if is_clear else 'could be chance'}."
    )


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
