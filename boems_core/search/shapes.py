"""The base kernels that a move may bring in, each at a spread of values, as matrices on a few rows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.priors import Priors
from boems_core.gp.solvers.subsets import spread
from boems_core.kernels.covariance import covariance, variance
from boems_core.kernels.tree import Base
from boems_core.search.brief import Brief
from boems_core.search.palette import season

# More rows or entries would show fainter structure, but a look at a model's errors would cost more than a fit.
_MOST_ROWS, _MOST_ENTRIES, _MOST_LAGS = 200, 3_000_000, 256
_MOST_ROWS_OF_LONG_SERIES = 128  # whose solvers make a fit cheap
_LENGTHS_IN_TIME, _LONGEST, _LENGTHS_ELSEWHERE = 5, 4.0, (0.4, 1.2, 3.5)
_OFFSETS = (0.0, -2.5, 2.5)
_DETAILS = (0.4, 1.0, 2.5)  # times its prior's median, for a wave's plain parameter
_LIFETIMES = (0.7, 3.0, 15.0)  # in waves, for its other lengths
_FREQUENCIES_IN_A_PEAK = 8


class Waves(NamedTuple):
    """A kernel whose correlation swings, at so many frequencies that one is on any peak. Rows are by lag."""

    part: Base
    wavelength: str
    """The name of the parameter that sets its waves."""
    lags: Indices
    """(n, n)"""
    values: list[dict[str, Floats]]
    """For each setting of its other parameters: every parameter at each frequency."""
    shapes: Floats
    """(settings, frequencies, lags)"""
    spectra: Floats
    surprises: Floats

    def at(self, length: float) -> Base:
        """With waves of this length, and middling values otherwise."""
        values = self.values[len(self.values) // 2]
        nearest = np.argmin(np.abs(np.log(values[self.wavelength] / length)))
        return self.part.with_values({name: each[nearest] for name, each in values.items()} | {self.wavelength: length})


class Shapes:
    """`matrices[:, i]` is that of `variants[i]`, whose mean variance is 1, on the `chosen` rows of the problem."""

    def __init__(self, brief: Brief) -> None:
        problem, self._priors, self._time = brief.problem, brief.priors, brief.problem.time_input
        self._step, self._x = problem.finest_step, problem.rows.x
        self.parts = [part for part in dict.fromkeys(_parts(brief)) if self._is_sound(part)]
        swinging = {part: name for part in self.parts if (name := self._swinging_parameter(part))}
        listed = [(part, one) for part in self.parts if part not in swinging for one in self._variants(part)]
        most = _MOST_ROWS_OF_LONG_SERIES if problem.scoring.leaves_out else _MOST_ROWS
        count = min(most, math.isqrt(_MOST_ENTRIES // max(len(listed), 1)))
        every, rng = np.arange(problem.size), np.random.default_rng(0)
        self.is_whole = problem.size <= count
        self.chosen = every if self.is_whole else spread(every, count, rng)
        self.x = self._x[self.chosen]
        self._distances: dict[int, tuple[Floats, Indices]] = {}
        self.variants = [one.with_values({"variance": 1 / (self.power(one) or 1.0)}) for _, one in listed]
        self.places = {part: [i for i, (owner, _) in enumerate(listed) if owner == part] for part, _ in listed}
        self.surprises = np.array([surprise(one, self._priors) for one in self.variants])
        self.matrices = np.empty((len(self.x), len(listed), len(self.x)))
        for place, one in enumerate(self.variants):
            self.matrices[:, place] = self.matrix(one)
        # A part of the rows can't place a period finely enough for all of them. The fit's periodogram does.
        scanned = [part for part in swinging if self.is_whole or not part.definition.is_cycle]
        self.waves: list[Waves] = []
        for part in (part for part in scanned if np.ptp(self.x[:, part.dim])):
            with suppress(NumericalError):
                self.waves.append(self._waves(part, swinging[part]))

    def power(self, leaf: Base) -> float:
        """Its mean variance."""
        return leaf["variance"] if leaf.definition.stationary else float(variance(leaf, self.x).mean())

    def matrix(self, leaf: Base) -> Floats:
        kind = leaf.definition
        if leaf.dim is None or not kind.stationary:
            return covariance(leaf, self.x)
        if leaf.dim not in self._distances:
            column = self.x[:, leaf.dim]
            distinct, codes = np.unique(np.abs(column[:, None] - column).round(11), return_inverse=True)
            self._distances[leaf.dim] = distinct, codes.reshape(len(column), -1)
        distinct, codes = self._distances[leaf.dim]
        return (leaf["variance"] * kind.formula(distinct, *(leaf[p.name] for p in kind.shape_parameters))[0])[codes]

    def _is_sound(self, part: Base) -> bool:
        """A user's formula may fail at values that a scan tries. Its kernel then comes in by swaps alone."""
        if part.dim is None or not part.definition.stationary:
            return True
        try:
            self._swinging_parameter(part)
            for one in self._variants(part):
                covariance(one, self._x[:: max(len(self._x) // 8, 1)])
        except NumericalError:
            return False
        return True

    def _medians(self, part: Base) -> dict[str, float]:
        free = (one for one in part.definition.shape_parameters if one.name not in part.held)
        return {one.name: math.exp(self._priors.normal(part.name, one)[0]) for one in free}

    def _swinging_parameter(self, part: Base) -> str | None:
        """The length that sets its waves, found from its formula: if it is short, the correlation falls and rises."""
        kind, distances = part.definition, np.linspace(0, 3, 25)
        lengths = [one.name for one in kind.shape_parameters if one.role == "length" and one.name not in part.held]
        if kind.is_cycle or kind.is_drift:
            return "period" if "period" in lengths else None
        for name in lengths:
            values = self._medians(part) | dict.fromkeys(lengths, _LIFETIMES[-1]) | {name: 1.0}
            if np.diff(kind.formula(distances, *values.values())[0]).max() > 0.01:
                return name
        return None

    def _variants(self, part: Base) -> Iterator[Base]:
        lengths: tuple[float, ...] = _LENGTHS_ELSEWHERE
        if part.dim == self._time and part.dim is not None:
            lengths = tuple(np.geomspace(min(2 * self._step, 1.0), _LONGEST, _LENGTHS_IN_TIME))
            # Rows at the very same time, such as two flasks of one sample, may share an error of their own.
            lengths += (self._step / 10,) * bool((np.diff(self._x[:, part.dim]) == 0).any())
        medians = self._medians(part)
        roles = {one.name: one.role for one in part.parameters}
        grids = [
            {"length": lengths, "position": _OFFSETS}.get(roles[name], (value,)) for name, value in medians.items()
        ]
        for place in range(max(map(len, grids), default=1)):
            values = {name: grid[min(place, len(grid) - 1)] for name, grid in zip(medians, grids, strict=True)}
            yield part.with_values(values | {"variance": 1.0})

    def _waves(self, part: Base, name: str) -> Waves:
        column, kind = self.x[:, part.dim], part.definition
        span = float(np.ptp(column))
        cell = max(float(np.median(np.diff(np.unique(column)))), span / _MOST_LAGS)
        lags = np.rint(np.abs(column[:, None] - column) / cell).astype(np.intp)
        periods = 1 / np.arange(1 / span, 0.5 / cell + 1.001 / span, 1 / (_FREQUENCIES_IN_A_PEAK * span))
        periods = periods[periods >= min(2 * cell, periods[0])]
        others = [one for one in kind.shape_parameters if one.name != name]
        medians, count = self._medians(part), int(lags.max()) + 1
        grids = [_LIFETIMES if one.role == "length" else np.multiply(_DETAILS, medians[one.name]) for one in others]
        settings = [
            {name: 1.0} | {one.name: value for one, value in zip(others, chosen, strict=True)}
            for chosen in product(*grids[:2], *(grid[1:2] for grid in grids[2:]))
        ]
        # All its lengths grow in step, so the formula is called once for all frequencies.
        in_waves = np.arange(count) * cell / periods[:, None]
        shapes = np.array([kind.formula(in_waves, *(one[key] for key in medians))[0] for one in settings])
        values = [
            {p.name: one[p.name] * periods ** (p.role == "length") for p in kind.shape_parameters} for one in settings
        ]
        normals = {p.name: self._priors.normal(part.name, p) for p in kind.shape_parameters}
        surprises = [sum(0.5 * ((np.log(one[key]) - m) / s) ** 2 for key, (m, s) in normals.items()) for one in values]
        spectra = spectrum(shapes * np.bincount(lags.ravel()).astype(np.float32))
        return Waves(part, name, lags, values, shapes, spectra.astype(np.float32), np.array(surprises))


def spectrum(by_lag: Floats) -> Floats:
    """Of a matrix whose entries were summed by their lag, along the last axis."""
    return np.fft.rfft(by_lag, 2 * by_lag.shape[-1]).real


def surprise(leaf: Base, priors: Priors) -> float:
    """How far the log prior of its shape lies below the peak."""
    total = 0.0
    for parameter in (one for one in leaf.definition.shape_parameters if one.name not in leaf.held):
        (mean, deviation), value = priors.normal(leaf.name, parameter), leaf[parameter.name]
        total += 0.5 * (((value if parameter.role == "position" else math.log(value)) - mean) / deviation) ** 2
    return total


def _parts(brief: Brief) -> Iterator[Base]:
    """Along any input but time, one drift stands for all, and a swap reaches the others."""
    grammar, time = brief.grammar, brief.problem.time_input
    for part in grammar.bases:
        if part.dim == time or not part.definition.is_drift or part == grammar.on(part.dim or 0).smooth[0]:
            yield part
    for cycle, period in product(grammar.on(time).cycles if time is not None else (), brief.seasons):
        yield season(cycle, period)
