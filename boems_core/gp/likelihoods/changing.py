"""A noise whose log variance is a sum of smooth swings: with the level, along an input, or through a season."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset

# The prior deviation of a swing's k-th wave is this over k, as for a random walk.
_FIRST_WAVE = 0.8
_WAVES = {"level": 4, "time": 8, "input": 4, "season": 3}
_STEPS = 4
_DEGREES = 6  # Swings are compared by Student's t, so that a few large errors don't pass for one.
_LEAST_RANGE = 5.0
_PRICE = 3.0  # in log evidence, besides that of the choice among the swings: most noise does not change
_LARGEST_STEP = 1.5


@dataclass(frozen=True)
class Swing:
    """A season's repeats after `length`. Any other runs from `start` over `length`, and is level beyond."""

    kind: Literal["level", "time", "input", "season"]
    dim: int
    start: float
    length: float
    weights: tuple[float, ...] = ()

    @property
    def orders(self) -> Floats:
        return np.tile(np.arange(1.0, _WAVES[self.kind] + 1), 2 if self.kind == "season" else 1)

    def waves(self, x: Floats, level: Floats) -> Floats:
        """(m, weights), at these coordinates and this standardized level."""
        along = ((level if self.kind == "level" else x[:, self.dim]) - self.start)[:, None] / self.length
        if self.kind != "season":
            return np.cos(np.pi * np.clip(along, 0, 1) * self.orders) * _FIRST_WAVE / self.orders
        quarter_turns = np.repeat([0, np.pi / 2], _WAVES[self.kind])
        return np.cos(2 * np.pi * along * self.orders - quarter_turns) * _FIRST_WAVE / self.orders


def factors(swings: Sequence[Swing], x: Floats, level: Floats) -> Floats:
    """On the noise's variance."""
    return np.exp(sum((swing.waves(x, level) @ swing.weights for swing in swings), np.zeros(len(x))))


class Swings(NamedTuple):
    swings: tuple[Swing, ...]
    scale: float
    evidence: float
    price: float


def best_swings(data: Dataset, level: Floats, doubt: float, errors: Floats, known: Floats, scale: float) -> Swings:
    """For rows whose `errors` have the variance `known`, plus a noise of about `scale`. Each swing must pay its way.

    `doubt` is the usual standard deviation of their `level`.
    """
    # A level that hardly varies, told from the other rows, gives each row's own error away.
    left = [one for one in _candidates(data, level) if one.kind != "level" or one.length > _LEAST_RANGE * doubt]
    waves, price = {swing: swing.waves(data.x, level) for swing in left}, _PRICE + math.log(max(len(left), 1))

    def fitted(swings: list[Swing], start: Swings, steps: int) -> Swings:
        """By Fisher scoring. The scale's first column has a prior too wide to matter."""
        columns = np.column_stack([np.full(len(errors), 3.0), *(waves[swing] for swing in swings)])
        weights, earlier = np.zeros(columns.shape[1]), [weight for one in start.swings for weight in one.weights]
        weights[: 1 + len(earlier)] = math.log(start.scale / scale) / 3, *earlier
        for step in range(steps + 1):
            noise = scale * np.exp(columns @ weights)
            share, misfit = noise / (known + noise), errors**2 / (known + noise)
            curvature = 0.5 * (columns.T * share**2) @ columns + np.eye(len(weights))
            if step < steps:
                move = np.linalg.solve(curvature, 0.5 * columns.T @ (share * (misfit - 1)) - weights)
                weights += move / max(np.abs(columns @ move).max() / _LARGEST_STEP, 1.0)
        occam = weights[1:] @ weights[1:] + np.linalg.slogdet(curvature)[1] - math.log(curvature[0, 0])
        cost = price * len(swings) + 0.5 * float(occam)
        parts = np.split(weights[1:], np.cumsum([waves[swing].shape[1] for swing in swings]))
        found = tuple(replace(swing, weights=tuple(part.tolist())) for swing, part in zip(swings, parts, strict=False))
        surprise = (_DEGREES + 1) * np.log1p(misfit / (_DEGREES - 1))
        evidence = -0.5 * float(np.sum(surprise + np.log(known + noise))) - cost
        return Swings(found, scale * math.exp(3 * weights[0]), evidence, cost)

    best, chosen = fitted([], Swings((), scale, 0.0, 0.0), 2), list[Swing]()
    while left:
        swing = max(left, key=lambda one: fitted([*chosen, one], best, 1).evidence)
        if (wider := fitted([*chosen, swing], best, _STEPS)).evidence <= best.evidence:
            break
        best, chosen = wider, [*chosen, swing]
        left.remove(swing)
    return best


def _candidates(data: Dataset, level: Floats) -> Iterator[Swing]:
    def along(kind: Literal["level", "time", "input"], dim: int, values: Floats) -> Iterator[Swing]:
        low, high = np.quantile(values, [0.01, 0.99]).tolist()
        if high > low:
            yield Swing(kind, dim, low, high - low)

    yield from along("level", 0, level)
    for dim, column in enumerate(data.inputs):
        if len(column.levels or ()) <= _WAVES["input"] + 1:
            yield from along("time" if dim == data.time_input else "input", dim, data.x[:, dim])
    yield from (Swing("season", data.time_input or 0, 0.0, period) for period in data.seasons)
