"""What a series' further inputs seem to do, by a regression whose errors remember their past.

It takes milliseconds where a fit takes seconds. So it settles each input's delay, and drafts the kernel's terms.
"""

from collections.abc import Iterable
from itertools import combinations, product, starmap
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from boems_core.base.arrays import Floats, Indices
from boems_core.data.dataset import Dataset
from boems_core.data.delays import Delay, delayed, on_even_steps
from boems_core.gp.threads import one_thread
from boems_core.kernels.tree import Base, Kernel, add
from boems_core.search.brief import Brief
from boems_core.search.palette import season

_LATEST_ROWS, _FEWEST_ROWS = 2_000, 40
_MOST_INPUTS = 6  # of which pairs are tried, and delays
_KNOTS, _HARMONICS, _ERROR_LAGS = 5, 6, 2
_LONGEST_DELAY, _MEMORIES = 24, (0.0, 0.3, 0.5, 0.7, 0.85)
_SLOW_SHARES = (0.3, 0.5, 0.7)
_CORNER = 0.25  # standard deviations of an input: a shorter lengthscale is sharper, and takes more columns
_MOST_INTERACTIONS = 3
_STRETCHES, _ROWS_IN_STRETCH = 24, 15
_HINT = 1.0  # in log evidence: enough for a term that costs little where it is idle
_LIKELY = 2.0  # in log evidence: a slow part shows faintly in the next step, and strongly in far ones
_CLEAR = 4.0  # in log evidence, beyond the log of the number of things that were tried


class Regression:
    """Of `y` on blocks of `columns`, with autoregressive errors."""

    def __init__(self, y: Floats, columns: list[Floats]) -> None:
        x, self._weights = np.hstack(columns), np.eye(_ERROR_LAGS + 1)[0]
        for _ in range(3):  # Cochrane and Orcutt's turns
            white = self._innovations(x)
            slopes = np.linalg.solve(white.T @ white + 1e-6 * np.eye(x.shape[1]), white.T @ self._innovations(y))
            errors = _lags(y - x @ slopes)
            self._weights = np.append(1.0, -np.linalg.lstsq(errors[:, 1:], errors[:, 0])[0])
        self._basis = orth(self._innovations(x), 1e-7)
        self._errors = self._unexplained(y)

    def _innovations(self, values: Floats) -> Floats:
        return _lags(values) @ self._weights

    def _unexplained(self, values: Floats) -> Floats:
        white = self._innovations(values)
        return white - self._basis @ (self._basis.T @ white)

    def gain(self, further: Floats) -> float:
        """The log evidence for these `further` columns, under Zellner's prior at its likeliest scale."""
        errors, (directions, sizes, _) = self._errors, np.linalg.svd(self._unexplained(further), full_matrices=False)
        explained = (errors @ directions)[sizes > 1e-4] ** 2
        free = len(errors) - self._basis.shape[1] - (count := len(explained))
        chi2 = -free * np.log(max(1 - explained.sum() / (errors @ errors + 1e-12), 1e-12))
        return float(chi2 - count - count * np.log(chi2 / count)) / 2 if chi2 > count > 0 else 0.0


def _lags(values: Floats) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(values, _ERROR_LAGS + 1, axis=0)[..., ::-1]


def _line(values: Floats) -> Floats:
    return ((values - values.mean()) / (values.std() or 1.0))[:, None]


def _curve(values: Floats, knots: int = _KNOTS) -> Floats:
    """A broken line."""
    line = _line(values)
    return np.maximum(line - np.unique(np.quantile(line, np.arange(knots) / knots)), 0.0)


def _stretches(times: Floats) -> Floats:
    """Overlapping tents, which add up to any slow course."""
    places = (times - times[0]) / (np.ptp(times) or 1.0) * (count := min(len(times) // _ROWS_IN_STRETCH, _STRETCHES))
    return np.maximum(1 - np.abs(places[:, None] - np.arange(count + 1)), 0.0)


def _labels(values: Floats) -> Floats:
    return (values[:, None] == np.unique(values)[: 4 * _KNOTS]).astype(float)


def _waves(times: Floats, period: float, harmonics: int = _HARMONICS) -> Floats:
    angles = 2 * np.pi * times[:, None] / period * np.arange(1, harmonics + 1)
    return np.hstack([np.sin(angles), np.cos(angles)])


def _crossed(first: Floats, second: Floats) -> Floats:
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def _background(times: Floats, seasons: Iterable[float]) -> list[Floats]:
    return [np.ones((len(times), 1)), _curve(times), *(_waves(times, period) for period in seasons)]


def _tamed(y: Floats) -> Floats:
    """No single row decides."""
    low, high = np.quantile(y, [0.01, 0.99])
    return _line(np.clip(y, 1.2 * low - 0.2 * high, 1.2 * high - 0.2 * low))[:, 0]


@one_thread()
def delays_in(training: Dataset, whole: Dataset) -> tuple[Delay, ...]:
    """Those that the `training` rows show clearly. The `whole` data lends only its inputs."""
    time = training.time_input
    if time is None or len(whole.inputs) == 1 or len(training) < _FEWEST_ROWS or not np.diff(whole.x[:, time]).all():
        return ()
    rows, step, found = training.take(slice(-_LATEST_ROWS, None)), training.step, []
    times, y = rows.x[:, time], _tamed(rows.y)
    further = {dim: column.kind for dim, column in enumerate(rows.inputs) if dim != time}
    effects = {dim: (_labels if kind == "category" else _curve)(rows.x[:, dim]) for dim, kind in further.items()}
    hours = [_waves(times, period, _HARMONICS // 2) for period in training.seasons[:1]]
    for dim in [dim for dim, kind in further.items() if kind == "number"][:_MOST_INPUTS]:
        known = [*_background(times, training.seasons), *(one for other, one in effects.items() if other != dim)]
        even, places = on_even_steps(whole.x[:, time], whole.x[:, dim], step)
        course = _Course(even, np.rint(places[np.searchsorted(whole.x[:, time], times)]).astype(int))
        # An effect that only some hours show, such as a working day's, would else pass for a late one.
        by_hour = [_crossed(_line(rows.x[:, dim]), _waves(times, period)) for period in training.seasons[:1]]
        if sum(one.shape[1] for one in known + by_hour) > len(rows) / 2:
            break
        timing = _quick_timing(y, known + by_hour, course)
        if len(np.unique(rows.x[:, dim])) > _KNOTS:  # else a curve would gain by the values in between alone
            others = [_crossed(_line(rows.x[:, other]), one) for other in further if other != dim for one in hours]
            timing = _with_slow_part(y, known + others, course, timing, hours)
        if any(timing):
            found.append(Delay(dim, *timing, time, step, whole.x[:, [time, dim]]))
            effects[dim] = _curve(course.acting(timing))
    return tuple(found)


class _Timing(NamedTuple):
    steps: int = 0
    memory: float = 0.0
    slow: float = 0.0


class _Course(NamedTuple):
    """An input's values at `even` steps, and the `places` of the rows among them."""

    even: Floats
    places: Indices

    def acting(self, timing: _Timing) -> Floats:
        return delayed(self.even, *timing)[self.places]

    def placebo(self, timing: _Timing) -> Floats:
        """No input acts before it changes, so what that would gain is the regression's own fault."""
        return delayed(self.even[::-1], *timing)[::-1][self.places]


def _quick_timing(y: Floats, known: list[Floats], course: _Course) -> _Timing:
    """A delay and a memory, if they are clear."""
    timings = list(starmap(_Timing, product(range(min(_LONGEST_DELAY, len(y) // 10) + 1), _MEMORIES)))
    chances = np.array([1 / (1 + one.steps) for one in timings])  # a short delay is the likelier
    prices, curves = np.log(chances.sum() / chances), [_curve(course.acting(one)) for one in timings]
    best = int(np.argmax(list(map(Regression(y, known).gain, curves)) - prices))
    # Each is judged beside the other: an input that also acts at once would lose that by a delay.
    late, prompt = curves[best], curves[0]
    for_late, for_prompt = Regression(y, [*known, prompt]).gain(late), Regression(y, [*known, late]).gain(prompt)
    placebos = map(Regression(y, [*known, late, prompt]).gain, map(_curve, map(course.placebo, timings)))
    is_clear = for_late - 2 * for_prompt > _CLEAR + prices[best] and for_late > max(placebos)
    return timings[best] if is_clear else _Timing()


def _with_slow_part(y: Floats, known: list[Floats], course: _Course, quick: _Timing, hours: list[Floats]) -> _Timing:
    """Where errors remember their past, a fit goes by an input's quick changes, and a drift gets what comes slowly."""

    def columns(values: Floats) -> Floats:
        return np.hstack([_curve(values), *(_crossed(_line(values), one) for one in hours)])

    timings = [quick._replace(memory=memory, slow=slow) for memory, slow in product(_MEMORIES, _SLOW_SHARES)]
    gain = Regression(y, known).gain
    # Slowed down, an idle input would often pass for some of the drift.
    if (without := gain(columns(course.acting(quick)))) < _CLEAR:
        return quick
    gains = [gain(columns(course.acting(one))) for one in timings]
    return timings[int(np.argmax(gains))] if max(gains) > without + _LIKELY else quick


@one_thread()
def drafted_terms(brief: Brief, time: int) -> list[Kernel]:
    """A term for each further input, straight or bent, for each clear interaction, and for effects that wander."""
    rows, grammar = brief.problem.rows, brief.grammar
    x, y = rows.x[-_LATEST_ROWS:], _tamed(rows.y[-_LATEST_ROWS:])
    plain: dict[Base, Floats] = {}
    bent: dict[Base, Base] = {}
    for dim in (dim for dim in range(brief.inputs) if dim != time):
        offered = grammar.on(dim)
        for kernel in (offered.categories + offered.lines + offered.smooth)[:1]:
            plain[kernel] = (_labels if offered.categories else _line)(x[:, dim])
            if offered.smooth and not offered.categories:
                bent[kernel] = offered.smooth[0]
    known = [*_background(x[:, time], brief.seasons), *plain.values()]
    if not plain or len(y) < max(_FEWEST_ROWS, 2 * sum(one.shape[1] for one in known)):
        return list(plain)
    regression, found = Regression(y, known), list[Kernel](plain)
    straight = known
    for line, curve in bent.items():
        # A curve costs no more kernels than its line, so a hint is enough.
        if regression.gain(columns := _curve(values := x[:, line.dim])) > _HINT:
            found[found.index(line)], known = curve, [*known, columns]
            # One smooth curve rounds a corner off and is sure of that, and a rough one is too costly on long data.
            rounded = Regression(y, [*straight, _line(values) ** np.arange(2, _KNOTS)])
            if rounded.gain(_curve(values, 2 * _KNOTS)) > _HINT:
                found.append(curve.with_values({"lengthscale": _CORNER}, hold=True))
    factors = dict(list(plain.items())[:_MOST_INPUTS])
    for cycle, period in product(grammar.on(time).cycles[:1], brief.seasons):
        factors[season(cycle, period)] = _waves(x[:, time], period, _HARMONICS // 2)
    joined = [(a, b) for a, b in combinations(factors, 2) if a.dim != time]
    pairs = {_product(b, a, rows.x): _crossed(factors[a], factors[b]) for a, b in joined}
    for _ in range(min(len(pairs), len(plain), _MOST_INTERACTIONS)):
        regression = Regression(y, known)
        gains = {term: regression.gain(columns) for term, columns in pairs.items()}
        if gains[best := max(gains, key=gains.__getitem__)] < _CLEAR + np.log(len(pairs)):
            break
        found.append(best)
        known.append(pairs.pop(best))
    # An effect that wanders follows what no input tells, such as a season that the data has not seen twice.
    regression = Regression(y, [*known, stretches := _stretches(x[:, time])])
    lines = [line for line in factors if line.definition.is_line]
    if wandering := [line for line in lines if regression.gain(_crossed(plain[line], stretches)) > _HINT]:
        found += [drift * add(wandering) for drift in grammar.on(time).rough[:1]]
    return found


def _product(first: Base, second: Base, x: Floats) -> Kernel:
    """A line that scales a cycle is 0 at its input's mean, so that the cycle's own term is that of usual rows."""
    if first.definition.is_cycle and second.definition.is_line:
        return first * second.with_values({"offset": float(x[:, second.dim].mean())}, hold=True)
    return first * second
