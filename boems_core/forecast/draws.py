"""The standard normal numbers that paths are made of: a series' own, or ones that it shares with other series."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.columns import Column
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.periods import sums_by

_SCALES = (1, 4, 16, 64)  # in rows
_LATEST_ROWS = 1_000
# A scale's own correlation counts half once the past holds this many stretches of that length.
_STRETCHES_TO_TRUST = 4.0
_SLOTS, _POOL = 1_024, 2_048


class Draws(Protocol):
    """Each array has a row for each path. Within one series, all their numbers are independent."""

    def steps(self, times: Floats) -> Floats:
        """One for each of these sorted times."""

    def oddities(self, times: Floats) -> Floats:
        """The same, to decide which rows are outliers."""

    def lasting(self, count: int) -> Floats:
        """For what holds along a whole path."""


@dataclass(frozen=True, eq=False)
class OwnDraws:
    paths: int
    rng: np.random.Generator

    def lasting(self, count: int) -> Floats:
        return self.rng.standard_normal((self.paths, count))

    def steps(self, times: Floats) -> Floats:
        return self.lasting(len(times))

    oddities = steps


@dataclass(frozen=True, eq=False)
class SharedDraws:
    """Two series' numbers for one time are correlated as their past errors were, though neither knows the other.

    Every series weights one fixed table of normal numbers by its own past errors, each error by its time. That
    gives it a pool, from which all pick at the same places. Slow swings may be shared more or less than single rows
    are, so there is a pool for each of several scales of time.
    """

    paths: int
    forecaster: Forecaster
    stream: int = 0
    """Those of different streams are independent, as an input's must be of the target's."""

    def lasting(self, count: int) -> Floats:
        return self._picked(self._pools[-1], np.arange(count, dtype=np.uint64), salt=len(_SCALES))

    def oddities(self, times: Floats) -> Floats:
        models = self.forecaster.models
        data, rows = models[0].dataset, np.unique(np.concatenate([one.rows[one.outliers] for one in models]))
        pool = _pool(self._keys(data.x[rows, data.time_input]), np.ones(len(rows)), salt=0)
        return self._picked(pool, self._keys(times), salt=len(_SCALES) + 1)

    def steps(self, times: Floats) -> Floats:
        """Each scale supplies what its stretches' averages differ by within the next scale's. The sum is white."""
        keys, ticks = self._keys(times), np.rint(times / self.forecaster.dataset.step)
        total = np.zeros((self.paths, len(times)))
        for level, pool in enumerate(self._pools):
            numbers = self._picked(pool, keys, salt=level)
            total += _averaged(numbers, ticks // _SCALES[level]) if level else numbers
            if level + 1 < len(_SCALES):
                total -= _averaged(numbers, ticks // _SCALES[level + 1])
        return total

    @cached_property
    def _pools(self) -> list[Floats]:
        model = self.forecaster.models[0]
        errors = model.posterior.innovations[-_LATEST_ROWS:]
        keys = self._keys(model.dataset.x[model.rows[-len(errors) :], model.dataset.time_input])
        pools = [_pool(keys, errors, salt=0)]
        for scale in _SCALES[1:]:
            own = _pool(keys, np.convolve(errors, np.ones(scale))[: len(errors)], salt=scale)
            trust = len(errors) / (len(errors) + _STRETCHES_TO_TRUST * scale)
            blend = np.sqrt(trust) * own + np.sqrt(1 - trust) * pools[-1]
            pools.append(blend / blend.std())
        return pools

    def _keys(self, times: Floats) -> np.ndarray:
        """Rows at one time are told apart by their order."""
        dataset = self.forecaster.dataset
        stamps = time_stamps(dataset.inputs[dataset.time_input or 0], times).view(np.uint64)
        return _hashed(stamps) + (np.arange(len(times)) - np.searchsorted(times, times)).astype(np.uint64)

    def _picked(self, pool: Floats, keys: np.ndarray, salt: int) -> Floats:
        places = _hashed(_hashed(keys, salt + self.stream) + np.arange(self.paths, dtype=np.uint64)[:, None])
        return pool[places % np.uint64(len(pool))]


def draws_for_sums(forecaster: Forecaster, paths: int) -> Draws:
    """The rows of two tables can't be matched, so each table has draws of its own."""
    if forecaster.dataset.is_series:
        return SharedDraws(paths, forecaster)
    return OwnDraws(paths, np.random.default_rng(int(forecaster.dataset.fingerprint, 16)))


def time_stamps(column: Column, times: Floats) -> Floats:
    """Equal for one time in any series, whatever its coordinates and their rounding errors."""
    if column.kind == "time":
        return column.decode(times).astype(np.int64).astype(float)
    return np.array([float(f"{time:.12g}") for time in times])


def _hashed(keys: np.ndarray, salt: int = 0) -> np.ndarray:
    """SplitMix64's mixing function."""
    mixed = keys + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


@cache
def _table() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_SLOTS, _POOL), dtype=np.float32)


def _pool(keys: np.ndarray, weights: Floats, salt: int) -> Floats:
    """With each number's negative, since any mean would build up along a path."""
    slots = (_hashed(keys, salt) % np.uint64(_SLOTS)).astype(int)
    half = np.bincount(slots, weights, _SLOTS).astype(np.float32) @ _table()
    pool = np.concatenate([half, -half]).astype(float)
    return pool / pool.std()


def _averaged(numbers: Floats, stretches: Floats) -> Floats:
    """Each column replaced by the mean of those in its stretch."""
    _, of_column, sizes = np.unique(stretches, return_inverse=True, return_counts=True)
    return (sums_by(of_column, numbers) / sizes)[:, of_column]
