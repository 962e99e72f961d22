"""Further inputs whose future is not given: each is forecast too, and its doubt goes into the target's."""

from collections.abc import Collection
from functools import lru_cache
from zlib import crc32

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.draws import OwnDraws, SharedDraws
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.paths import check_paths, enough_paths, paths_of
from boems_core.forecast.sums import Prediction
from boems_core.reading.plans import NewRows
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

_BUDGET, _LATEST_ROWS = 6, 2_000  # for an input's own search
_FUTURES, _ENTRIES = (40, 400), 30_000_000  # as many as the rows ahead times those behind leave time for
_SHARED_FUTURES = 200  # the same for every group, whose paths are added one to one
_CYCLES_BACK = 26


def future_inputs(dataset: Dataset, horizon: int) -> Floats:
    """The (horizon, d) coordinates that follow the last row. An input that is not given keeps its last value."""
    times = dataset.future_times(horizon)
    if len(dataset.inputs) == 1:
        return times[:, None]
    if (known := len(dataset.future_x)) >= horizon:
        return dataset.future_x[:horizon]
    check_paths(horizon)
    x = np.vstack([dataset.future_x, np.tile(dataset.x[-1], (horizon - known, 1))])
    x[known:, dataset.time_input] = _own_series(dataset, 0).future_times(horizon - known)
    return x


def rows_at_steps(dataset: Dataset, x: Floats) -> NewRows:
    """Some of the `future_inputs`, as rows that know how many of them lack their further inputs."""
    time, rows = dataset.time_input or 0, NewRows.at(dataset, x)
    not_given = int(np.sum(x[:, time] > np.append(dataset.x[-1, time], dataset.future_x[:, time])[-1]))
    if not not_given or len(dataset.inputs) == 1:
        return rows
    name = dataset.inputs[time].name
    return NewRows(x, {name: rows.inputs[name]}, not_given=not_given)


def possible_futures(dataset: Dataset, rows: NewRows, used: Collection[int], shared: bool) -> tuple[Floats, Floats]:
    """The coordinates of the `rows` with a forecast of the inputs `used`, and (count, m, d) draws of them.

    Draws that are `shared` go with other groups' as the inputs' past errors did: one weather is drawn once.
    """
    known, time, x = len(rows.x) - rows.not_given, dataset.time_input or 0, rows.x.copy()
    count = _SHARED_FUTURES if shared else int(np.clip(_ENTRIES // (len(x) * len(dataset)), *_FUTURES))
    futures = np.tile(x, (count, 1, 1))
    for dim in set(used) - {time}:
        series, times = _own_series(dataset, dim), x[known:, [time]]
        if dataset.inputs[dim].levels or len(np.unique(series.y)) <= 2:
            paths = _as_before(series, times[:, 0], count, np.random.default_rng(dim))
            x[known:, dim] = [values[counts.argmax()] for values, counts in map(np.unique_counts, paths.T)]
        else:
            predictive = (forecaster := _forecaster(dataset, dim)).predictive(times)
            own = OwnDraws(count, np.random.default_rng(dim + 1))
            draws = SharedDraws(count, forecaster, crc32(series.target.encode())) if shared else own
            paths, x[known:, dim] = paths_of(forecaster, times, predictive, draws, True), predictive.mean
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
