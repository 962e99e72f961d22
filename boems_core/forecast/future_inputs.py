"""Further inputs whose future is not given: each is forecast too, and its doubt goes into the target's."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.paths import check_paths, enough_paths, sample_paths
from boems_core.forecast.sums import Prediction
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

_BUDGET, _LATEST_ROWS = 6, 2_000  # for an input's own search
_FUTURES, _ENTRIES = (40, 400), 30_000_000  # as many as the rows ahead times those behind leave time for
_CYCLES_BACK = 26


def possible_futures(dataset: Dataset, horizon: int, used: Collection[int]) -> tuple[Floats, Floats]:
    """The likeliest (horizon, d) coordinates, and (count, horizon, d) draws. Only the inputs `used` are forecast."""
    check_paths(horizon)
    known, time = len(dataset.future_x), dataset.time_input or 0
    x = np.vstack([dataset.future_x, np.tile(dataset.x[-1], (horizon - known, 1))])
    x[known:, time] = _own_series(dataset, 0).future_times(horizon - known)
    futures = np.tile(x, (int(np.clip(_ENTRIES // (horizon * len(dataset)), *_FUTURES)), 1, 1))
    for dim in set(used) - {time}:
        series, times = _own_series(dataset, dim), x[known:, [time]]
        if dataset.inputs[dim].levels or len(np.unique(series.y)) <= 2:
            paths = _as_before(series, times[:, 0], len(futures), np.random.default_rng(dim))
            x[known:, dim] = [values[counts.argmax()] for values, counts in map(np.unique_counts, paths.T)]
        else:
            paths = sample_paths(forecaster := _forecaster(dataset, dim), times, len(futures), seed=dim + 1)
            x[known:, dim] = forecaster.predictive(times).mean
        futures[:, known:, dim] = paths
    return x, futures


def _own_series(dataset: Dataset, dim: int) -> Dataset:
    x, time = np.vstack([dataset.x, dataset.future_x])[-_LATEST_ROWS:], dataset.time_input or 0
    return Dataset(x[:, [time]], x[:, dim], (dataset.inputs[time],), dataset.inputs[dim].name, time_input=0)


@lru_cache(maxsize=8)
def _forecaster(dataset: Dataset, dim: int) -> Forecaster:
    return Forecaster(run_search(_own_series(dataset, dim), SearchSettings(budget=_BUDGET)))


def _as_before(series: Dataset, times: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Each coming week, or other cycle, repeats a recent one at random."""
    past = series.x[:, 0]
    recurring = [period for period in series.seasons if period <= np.ptp(past) / 4]
    period = 7.0 if 7.0 in recurring else min(recurring, default=series.step)
    cycles = np.ceil((times - past[-1]) / period - 1e-6).astype(int)
    back = rng.integers(np.clip(int(np.ptp(past) / period), 1, _CYCLES_BACK), size=(count, cycles.max() + 1))
    return series.y[np.searchsorted(past, times - period * (cycles + back[:, cycles]) - series.step / 2)]


def with_doubt(forecaster: Forecaster, given: Prediction, x: Floats, futures: Floats, band: Band) -> Prediction:
    """Each path of the prediction `given` at `x` moves as the heaviest model's fit does in one of the `futures`."""
    model, target = forecaster.models[0], forecaster.setup.target
    scaling, transform = model.scaling, model.observations.transform

    def fit(at: Floats) -> Floats:
        latent = scaling.y_mean + scaling.y_scale * model.posterior.mean(scaling.inputs(at))
        return transform.inverse(latent) * ~target.closed_at(at)

    usual, fits = fit(x), np.array(list(map(fit, futures)))
    scales = transform.multiplies & (usual > 0)
    factors, shifts = np.where(scales, fits / np.where(scales, usual, 1.0), 1.0), np.where(scales, 0.0, fits - usual)

    def paths(count: int, shared: bool) -> Floats:
        own, turns = given.paths(count, shared), np.arange(count) % len(futures)
        low = 0.0 if own.min() >= 0 and forecaster.dataset.y.min() >= 0 else target.low
        moved = np.clip(own * factors[turns] + shifts[turns], low, target.high)
        return moved if (own % 1).any() else np.rint(moved)

    mean = given.mean * factors.mean(axis=0) + shifts.mean(axis=0)
    return Prediction(mean, band.of_paths(mean, paths(enough_paths(len(x)), False)), paths)
