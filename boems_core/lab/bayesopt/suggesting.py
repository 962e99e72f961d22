"""The next rows of a sheet of experiments, each with what to expect of it and why it is worth trying."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from boems_core.base.declared import one_of
from boems_core.base.numerals import numeral
from boems_core.base.seeds import Seed, seed_from
from boems_core.base.wording import counted
from boems_core.gp.surface import Z95
from boems_core.gp.threads import one_thread
from boems_core.kernels.printing import kernel_text
from boems_core.lab.bayesopt.methods import Situation, next_points
from boems_core.lab.bayesopt.response_surface import SEARCH, columns_of
from boems_core.lab.bayesopt.sheet import OUTLOOK, Sheet, lines_in_words
from boems_core.lab.bayesopt.space import Point
from boems_core.lab.bayesopt.trials import DIRECTIONS, History, Trial, TrialPlan, nearest
from boems_core.lab.bayesopt.wild import BESIDE

_FAR = 0.3  # of some input's range


@dataclass(frozen=True, eq=False)
class Suggestions:
    """What `suggest` returns.

    >>> from boems_core import suggest
    >>> found = suggest({"x": [0, 1, 3, 4], "y": [4, 1, 1, 4]}, "y", "minimize", 1)
    >>> found.rows["x"].tolist(), len(found.sheet)
    ([2], 5)
    """

    rows: pd.DataFrame
    """The inputs, a blank result, the `expected` one, its 95% band from `lower` to `upper`, and the `reason`."""
    sheet: pd.DataFrame
    """The rows that were given, and then those."""
    notes: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.rows.to_string(index=False), *self.warnings, *self.notes])


def suggestions_for(sheet: Sheet, direction: str, count: int, ranges: Mapping[str, Any], seed: Seed) -> Suggestions:
    """`count` rows to add to the `sheet`. The other arguments are those of `suggest`."""
    space, results = sheet.space(ranges), sheet.results.dropna()
    plan = TrialPlan(space, direction=one_of("direction", direction, DIRECTIONS), kernel=SEARCH, seed=seed_from(seed))
    done, under_way = (rows.to_dict("records") for rows in (sheet.inputs.loc[results.index], sheet.under_way))
    trials = [Trial(point, y if np.isfinite(y) else None) for point, y in zip(done, results, strict=True)]
    points, now = next_points(before := Situation(plan, History.of(plan, trials, under_way)), count)
    notes = [*sheet.notes, "Chosen among: " + "; ".join(f"{name} {one}" for name, one in space.items()) + "."]
    if under_way:
        notes.append(f"Under way, with no result yet: {lines_in_words(sheet.under_way.index)}.")
    if np.isinf(results).any():
        notes.append(f"Failed: {lines_in_words(results.index[np.isinf(results)])}.")
    warnings = []
    if repeats := sum(point in (*done, *under_way, *points[:place]) for place, point in enumerate(points)):
        warnings.append(f"Everything within these ranges has been tried, so {counted(repeats, 'row')} had to repeat.")
    outlook: list[tuple[Any, ...]] = [(np.nan, np.nan, np.nan, "Spreads out: too few results for a model yet.")] * count
    if now.history.successes >= before.opening_trials and now.surrogate:
        with one_thread():
            outlook = [_outlook(now, point, trials) for point in points]
        if len(odd := [line for line in results.index[now.surrogate.wild] if np.isfinite(results[line])]):
            warnings.append(
                f"Far from what the other rows suggest, and not trusted: {lines_in_words(odd)}. "
                "Check for a slip, or repeat the experiment."
            )
        if found := now.surrogate.found:
            notes.append(f"A kernel search found {kernel_text(found, columns_of(space))}, which the model uses.")
    rows = pd.DataFrame(points).assign(**{str(results.name): np.nan})
    rows = pd.concat([rows, pd.DataFrame(outlook, columns=OUTLOOK)], axis=1)
    return Suggestions(rows, pd.concat([sheet.frame, rows], ignore_index=True), notes, warnings)


def _outlook(now: Situation, point: Point, trials: list[Trial]) -> tuple[float, float, float, str]:
    model, space, history = now.predictor, now.plan.space, now.history
    place, best = space.encode(point), next(row for row in history.ranking if row not in model.wild)
    (gain,), (doubt,) = model.predict(place[None])
    spread, expected = np.hypot(doubt, model.noise_std), now.plan.sign * gain
    chance = float(ndtr((gain - history.gains[best]) / spread))
    distances = np.abs(history.x - place)[:, space.is_ordered].max(axis=1, initial=0.0)
    is_new = (history.x != place)[:, ~space.is_ordered].any(axis=1) | (distances > _FAR)
    doubted = model.wild[history.gains[model.wild] > history.gains[best]]
    if nearest(place[None], history.x[doubted])[0] <= BESIDE:
        kind = "Tests a result that seems too good to be true"
    elif chance >= 0.5:
        kind = "Likely an improvement"
    else:
        kind = "Explores where no row is near" if is_new.all() else "Close to earlier rows, and still uncertain"
        kind = "Refines the best row" if not is_new[best] else kind
    changes = [
        f"{name} {_spoken(old)} → {_spoken(value)}"
        for name, value in point.items()
        if value != (old := trials[best].point[name])
    ]
    odds = "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
    reason = f"{kind}. Chance to beat {numeral(trials[best].value)}: {odds}. "
    reason += f"Changes from that row: {', '.join(changes)}." if changes else "It repeats that row."
    decimals = 2 - int(np.floor(np.log10(2 * Z95 * spread)))
    mean, lower, upper = np.round(expected + Z95 * spread * np.array([0, -1, 1]), decimals).tolist()
    return mean, lower, upper, reason


def _spoken(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"
