"""What a run's long groups lend to one that is too short to show a season. It takes their rows, and no search.

A rehearsal fits its numbers: each lender's last season is foretold from the earlier seasons of the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.limits import MIN_ROWS
from boems_core.data.calendar import Calendar
from boems_core.data.dataset import Dataset
from boems_core.data.ranges import rows_within
from boems_core.gp.observations.loan import Basis, Loan, on_common_scale
from boems_core.gp.threads import one_thread
from boems_core.prepare.assumptions import Assumptions
from boems_core.search.setting_up import Setup

_FEWEST_LENDERS = 3
# These bound the cost.
_MOST_LENDERS, _MOST_SEASONS, _MOST_ROWS, _MOST_WAVES, _MOST_WAYS = 60, 5, 4_000, 26, 6
_PENALTIES = (0.003, 0.03, 0.3, 3.0)  # on roughness, for the rehearsal to choose from
_LEAST_GAIN = 0.05  # in the log of a squared error
_STRETCHES, _BY_CHANCE = 24, 0.01
_LAGS = np.geomspace(0.01, 0.7, 9)  # of a season


@dataclass(frozen=True)
class Lenders:
    """Some of a run's groups, all with one step of time. It is a `Lender`."""

    key: tuple[object, ...]
    datasets: tuple[Dataset, ...] = field(compare=False)

    def __call__(self, setup: Setup) -> Loan | None:
        """No row counts that is later than the last one which the borrower's search sees."""
        seen, settings = setup.seen, setup.settings
        end = float(seen.x[-1, seen.time_input])
        return _loan(self, end, max(seen.seasons, default=0.0), settings.exclude, settings.assumptions)


def lenders_of(datasets: Sequence[Dataset]) -> list[Lenders | None]:
    """For each dataset, the longest of those with its step."""

    def kind(one: Dataset) -> tuple[object, str] | None:
        return (
            None
            if one.time_input is None or len(one) < MIN_ROWS
            else (one.inputs[one.time_input].unit, f"{one.step:.3g}")
        )

    alike: dict[object, list[Dataset]] = {}
    shuffled = (datasets[place] for place in np.random.default_rng(0).permutation(len(datasets)))
    for one in sorted((one for one in shuffled if kind(one) and one.seasons), key=len, reverse=True):
        alike.setdefault(kind(one), []).append(one)
    found = {
        key: Lenders((key, *(one.fingerprint for one in some[:_MOST_LENDERS])), tuple(some[:_MOST_LENDERS]))
        for key, some in alike.items()
    }
    return [found.get(kind(one)) for one in datasets]


@lru_cache(maxsize=16)
@one_thread()
def _loan(lenders: Lenders, end: float, known: float, exclude: tuple[str, ...], assumed: Assumptions) -> Loan | None:
    """Of the seasons that are longer than the `known` one."""
    pasts = [
        one.take((one.x[:, one.time_input] <= end) & ~one.partial_rows & ~rows_within(one, exclude))
        for one in lenders.datasets
        if one.seasons[-1] > known
    ]
    pasts = [one for one in pasts if len(one) >= MIN_ROWS and np.ptp(one.y) and max(one.seasons, default=0) > known]
    if len(pasts) < _FEWEST_LENDERS:
        return None
    period = sorted(one.seasons[-1] for one in pasts)[-_FEWEST_LENDERS]
    pasts = [one for one in pasts if period in one.seasons]
    largest = max(pasts, key=lambda one: (len(one), one.y.mean()))
    periods = tuple(one for one in largest.seasons if one <= period)
    orders = tuple(min(int(one / largest.step / 2 + 0.01), _MOST_WAVES) for one in periods)
    basis = Basis(periods, orders, Calendar.of(largest, assumed.holidays, assumed.events, assumed.guesses))
    return _rehearsed(pasts, basis, known)


class _Past(NamedTuple):
    """One lender's last season, and what each penalty makes of all its rows."""

    times: Floats
    values: Floats
    weights: Floats
    """(penalties, 3, columns): from all its rows, from those before the last season, and from that season."""
    slope: float


def _past(series: Dataset, basis: Basis, multiplies: bool) -> _Past:
    period, times = basis.periods[-1], series.x[:, series.time_input]
    recent = np.flatnonzero(times > times[-1] - _MOST_SEASONS * period)
    rows = np.sort(np.random.default_rng(0).permutation(recent)[:_MOST_ROWS])
    times, values = times[rows], on_common_scale(series.y, multiplies)[rows]
    knots = np.linspace(times[0], times[-1], max(int(np.ptp(times) / period + 0.1), 1) + 1)
    trend = np.column_stack([np.interp(times, knots, one) for one in np.eye(len(knots))])
    columns, is_late = basis.at(times), times > times[-1] - period + series.step / 2
    waves = np.concatenate([np.repeat(np.arange(1.0, order + 1) ** 2, 2) for order in basis.orders])
    roughness = np.append(waves, np.ones(columns.shape[1] - len(waves)))

    def ridge(free: Floats, some: Floats, target: Floats) -> Floats:
        some = some - free @ np.linalg.lstsq(free, some, rcond=None)[0]
        grams = some.T @ some + np.multiply.outer(_PENALTIES, np.diag(roughness))
        return np.asarray(np.linalg.solve(grams, some.T @ target), dtype=float)

    whole = ridge(trend, columns, values)
    levels = np.linalg.lstsq(trend, values - columns @ whole[1], rcond=None)[0]
    rest = values - trend @ levels
    parts = [ridge(np.ones((part.sum(), 1)), columns[part], rest[part]) for part in (~is_late, is_late)]
    slope = np.sqrt(np.mean((np.diff(levels) / np.diff(knots)) ** 2))
    return _Past(times[is_late], values[is_late], np.stack([whole, *parts], axis=1), slope)


def _variogram(values: Floats) -> Floats:
    """Half the mean squared change over each of the lags, along the first axis."""
    lags = np.maximum(np.rint(_LAGS * len(values)).astype(int), 1)
    return np.array([np.mean((values[lag:] - values[:-lag]) ** 2, axis=0) / 2 + 1e-300 for lag in lags])


def _rehearsed(series: Sequence[Dataset], basis: Basis, known: float) -> Loan | None:
    """None unless the others' pattern clearly helps a lender, beyond the seasons that the borrower knows."""
    from scipy.stats import pearsonr

    multiplies = all(one.y.min() >= 0 for one in series)
    pasts = [past for one in series if np.ptp((past := _past(one, basis, multiplies)).values)]
    if (count := len(pasts)) < _FEWEST_LENDERS:
        return None
    weights = np.array([past.weights for past in pasts])
    others = (weights[:, :, 1].sum(axis=0) - weights[:, :, 1]) / (count - 1)
    shown = 2 * sum(order for period, order in zip(basis.periods, basis.orders, strict=True) if period <= known)
    gains, stretches = (
        np.empty((count, len(_PENALTIES))),
        min(int(np.median([len(p.times) for p in pasts])), _STRETCHES),
    )
    courses = np.zeros((2, stretches, len(_PENALTIES)))
    for place, past in enumerate(pasts):
        columns, lent = basis.at(past.times), others[place].T
        alone, helped = (past.values[:, None] - columns[:, :end] @ lent[:end] for end in (shown, None))
        gains[place] = np.log(_variogram(alone) / _variogram(helped)).mean(axis=0)
        stretch = np.arange(len(alone)) * stretches // len(alone)
        means = (stretch == np.arange(stretches)[:, None]) / np.bincount(stretch)[stretch]
        courses += means @ np.array([alone, alone - helped])
    best = int(gains.mean(axis=0).argmax())
    gain = gains[:, best]
    if gain.mean() - 2 * gain.std(ddof=1) / np.sqrt(count) < _LEAST_GAIN or stretches < 4:
        return None
    # Lenders that drift together are one witness, not many. So their common rises and falls must recur too.
    if not pearsonr(*np.diff(courses[..., best]), alternative="greater").pvalue < _BY_CHANCE:
        return None
    mean = weights[:, best].mean(axis=0)
    ways, own = _ways(weights[:, best] - mean, basis.at(pasts[0].times))
    rests = [past.values - basis.at(past.times) @ one for past, one in zip(pasts, others[:, best] + own, strict=True)]
    drifts, noise = _straying(pasts, rests, basis.periods[-1])
    odds, slope = (np.sum(gain > 0) + 1) / (np.sum(gain <= 0) + 1), np.sqrt(np.mean([one.slope**2 for one in pasts]))
    return Loan(count, float(odds), multiplies, basis, shown, np.vstack([mean[0], ways]), drifts, noise, float(slope))


def _ways(weights: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """The ways in which lenders differ alike in their earlier seasons and in their last, and each one's earlier share.

    Chance gives that covariance negative eigenvalues as large as its positive ones, which tells the real ones apart.
    """
    whole, early, late = np.moveaxis(weights @ np.linalg.qr(columns - columns.mean(axis=0)).R.T, 1, 0)
    sizes, directions = np.linalg.eigh((early.T @ late + late.T @ early) / (2 * len(weights) - 2))
    kept = np.flatnonzero(sizes > max(-1.5 * sizes[0], 1e-9 * sizes[-1]))[-_MOST_WAYS:]
    units = np.linalg.lstsq(whole @ directions[:, kept], weights[:, 0], rcond=None)[0]
    return np.sqrt(sizes[kept, None]) * units, early @ directions[:, kept] @ units


def _straying(
    pasts: Sequence[_Past], rests: Sequence[Floats], period: float
) -> tuple[tuple[tuple[float, float], ...], float]:
    """The drifts and the noise whose variogram is that of the rehearsal's errors. The wildest lenders count less."""
    from scipy.optimize import nnls  # slow to import, and every command loads this module

    each = np.array([_variogram(rest) for rest in rests])
    seen = np.minimum(each, np.quantile(each, 0.95, axis=0)).mean(axis=0)
    lags = np.median([np.sqrt(2 * _variogram(past.times)) for past in pasts], axis=0)
    lengths = np.geomspace(2 * lags[0], 2 * period, 5)
    shapes = np.column_stack([np.ones(len(lags)), -np.expm1(-lags[:, None] / lengths)])
    noise, *sizes = nnls(shapes * seen[0] / seen[:, None], np.ones(len(seen)))[0] * seen[0]
    drifts = tuple((float(size), float(length)) for size, length in zip(sizes, lengths, strict=True) if size)
    least = 1e-6 * max(past.values.var() for past in pasts)  # rows without noise would leave no matrix to factor
    return drifts, float(max(noise, 0.1 * seen[0], least))
