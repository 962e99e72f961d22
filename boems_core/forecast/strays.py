"""How a forecast's band allows for outliers as frequent and as large as the past's."""

from dataclasses import replace

import numpy as np

from boems_core.gp.observations.members import Bell
from boems_core.gp.observations.predictive import Predictive
from boems_core.search.setting_up import Setup

_MOST_GROUPS = 4  # on each side
_SCATTER = 0.25  # of a stray's distance from the usual value
# That one odd last row begins a new level, in a series with no other outlier.
_CHANCE_OF_NEW_LEVEL = 0.25
_PAST_BELIEF = 10.0  # times the range of all other rows


def chance_of_new_level(setup: Setup) -> float:
    """That the last row, which was set aside, shows how the series goes on."""
    asides = setup.screening.asides
    ends = [aside for aside in asides if aside.reason == "odd end"]
    if not ends or abs(setup.seen.y[ends[0].row] - ends[0].expected) > _PAST_BELIEF * np.ptp(setup.training.y):
        return 0.0
    return _CHANCE_OF_NEW_LEVEL / (1 + sum(aside.reason == "outlier" for aside in asides))


def with_strays(usual: Predictive, setup: Setup, is_ahead: np.ndarray, multiplies: bool) -> Predictive:
    """A shock counts as one outlier, since it is one occasion."""
    asides, seen = setup.screening.asides, setup.seen
    odd = [aside for aside in asides if aside.reason in ("outlier", "odd end")] + [
        shock[len(shock) // 2] for shock in setup.screening.shocks
    ]
    if not odd:
        return usual
    actual, expected = seen.y[[aside.row for aside in odd]], np.array([aside.expected for aside in odd])
    as_ratio = (multiplies | (actual < expected)) & (actual >= 0) & (expected > 0)
    factors = np.where(as_ratio, actual / np.where(as_ratio, expected, 1.0), 1.0)
    offsets = np.where(as_ratio, 0.0, actual - expected)

    def stray(rows: np.ndarray, where: np.ndarray | bool = True) -> Bell:
        centres = np.where(where, factors[rows, None] * usual.mean + offsets[rows, None], usual.mean)
        centre = np.median(centres, axis=0)
        shrunk = usual.std * np.where(where, min(float(np.median(factors[rows])), 1.0), 1.0)
        return Bell(centre, np.maximum(np.hypot(shrunk, _SCATTER * (centre - usual.mean)), 1e-300))

    order, lows = np.argsort(actual - expected), int(np.sum(actual < expected))
    groups = [rows for side in np.split(order, [lows]) for rows in np.array_split(side, _MOST_GROUPS) if len(rows)]
    strays = [(len(rows) / len(seen), stray(rows)) for rows in groups]
    if chance := chance_of_new_level(setup):
        strays.append((chance, stray(np.flatnonzero([aside.reason == "odd end" for aside in odd]), is_ahead)))
    return replace(usual, strays=tuple(strays))
