"""Fits a standard model, sets aside the rows that it can't account for, and fits it again without them.

The outcome depends on neither the strategy nor the seed, so searches that screen the same rows can be compared.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening
from scipy.special import ndtr

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError, NumericalError
from boems_core.data.calendar import days_of
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import likely_country
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.task import ROUGH, FitTask
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.model import Model
from boems_core.gp.observations.transforms import UNCHANGED
from boems_core.gp.threads import one_thread
from boems_core.kernels.tree import Kernel, has
from boems_core.search.basis import Basis
from boems_core.search.informed_starts import informed_starts
from boems_core.search.screening.findings import Aside, Reason, Screening
from boems_core.search.screening.pursuit import pursue
from boems_core.search.screening.shocks import likely_shock, passing_closures
from boems_core.search.settings import SearchSettings

FEWEST_ROWS = 16
_STRETCH = 3_000  # rows that are screened together
_MOST_STRETCHES = 12
_ROUNDS = 3
# Standard deviations from a row's prediction by all the others.
_IN_SERIES, _IN_COUNTS, _IN_TABLE = 4.0, 5.0, 6.0
_LARGE_ERROR = 3.0
_WILD = 5.0  # times the range of the middle nine tenths, beyond it
_MOST_SHIFTS = 2
_NEAR = 0.1  # the change in the target's spread up to which a fit goes on from the last
_MOST_SHOCKS = 2
_LONGEST_RUN = 4  # of outliers, past which they are one shock
_REOPENED = 7  # rows beside new ones that are judged again
_ODD = ("outlier", "odd end")


@one_thread()
def screen(seen: Dataset, given: SearchSettings) -> Screening:
    return _screened(seen, given, _Screen.screening)


@one_thread()
def screen_again(
    seen: Dataset, given: SearchSettings, earlier: Screening, is_new: np.ndarray, model: Model
) -> Screening:
    """After a few rows were added. What was found `earlier` stands, and the earlier best `model` judges the rest."""
    return _screened(seen, given, lambda rows: rows.screening_again(earlier, is_new, model))


def _screened(seen: Dataset, given: SearchSettings, how: Callable[["_Screen"], Screening]) -> Screening:
    settings = SearchSettings(
        period=given.period, holidays=given.holidays, events=given.events, bounds=given.bounds, counts=given.counts
    )
    if len(seen) < FEWEST_ROWS or not (seen.is_series or _wild(seen.y).any()):
        return Screening.of_part_periods(seen)
    try:
        return how(_Screen(seen, settings))
    except (InputError, NumericalError):
        return Screening.of_part_periods(seen)  # the search meets the same trouble, and says what it is


def _wild(y: Floats) -> np.ndarray:
    low, high = np.quantile(y, [0.05, 0.95])
    return (high > low) & (np.abs(y - np.clip(y, low, high)) > _WILD * (high - low))


class _Screen:
    """Its masks are of the rows of `seen`."""

    def __init__(self, seen: Dataset, settings: SearchSettings) -> None:
        self._seen, self._settings = seen, settings
        basis = Basis(seen, settings)
        self._target, self._ignored = basis.target, basis.aside | seen.partial_rows
        self._is_early = (
            np.arange(len(seen)) < len(seen) - _STRETCH if seen.is_series else np.zeros(len(seen), dtype=bool)
        )
        self._transforms: tuple[str, ...] = ()
        self._times = seen.x[:, seen.time_input or 0]
        self._is_dated = seen.is_series and bool(seen.inputs[seen.time_input or 0].unit)

    def _closed(self) -> np.ndarray:
        closed = np.zeros_like(self._ignored)
        closed[~self._ignored] = passing_closures(self._seen.y[~self._ignored]) & self._is_dated
        return closed

    def screening(self) -> Screening:
        # A wild value would decide the scaling, and with it the first fit.
        outliers = _wild(self._seen.y) & ~self._ignored
        shock = self._closed()
        model = self._fitted(outliers | shock)
        # A shock comes first, or its deepest part would be taken for outliers and the rest left in.
        for _ in range(_MOST_SHOCKS if self._is_dated else 0):
            model, found = self._without_shock(model, outliers | shock)
            if not found.any():
                break
            shock |= found
        for remaining in reversed(range(_ROUNDS)):
            before = outliers & ~shock
            outliers, jumps, errors = self._pursued(model, self._ignored | shock)
            if not remaining or np.sum(outliers != before) <= 0.3 * before.sum():
                break
            model = self._fitted(outliers | shock, model)
        asides = self._asides(model, outliers, shock)
        outliers = np.isin(np.arange(len(outliers)), [one.row for one in asides if one.reason in _ODD])
        return Screening(asides, self._shifts(jumps), self._country(outliers | (np.abs(errors) > _LARGE_ERROR)))

    def screening_again(self, earlier: Screening, is_new: np.ndarray, model: Model) -> Screening:
        # What seemed odd at the old end may turn out to be the start of a new level.
        is_open = binary_dilation(is_new, iterations=_REOPENED) if self._seen.is_series else is_new
        outliers, shock = np.zeros_like(is_new), np.zeros_like(is_new)
        for aside in earlier.asides:
            outliers[aside.row], shock[aside.row] = aside.reason in _ODD, aside.reason == "shock"
        outliers &= ~is_open
        if (self._closed() & ~shock).any():
            return self.screening()
        usable = model.observations.transform.admits(self._seen.y) & ~(
            self._ignored | outliers | shock | self._is_early
        )
        model = model.conditioned_on(self._seen.take(usable), self._target)
        span = likely_shock(model) if self._seen.is_series else None
        # A shock is only known for one once the series has been back for a while, and judging it takes fits.
        if span and is_open.any() and span[1] + (span[1] - span[0]) >= self._times[is_open].min():
            return self.screening()
        found, jumps, _ = self._pursued(model, self._ignored | outliers | shock)
        later = self._shifts([row for row in jumps if is_open[row]])
        shifts = tuple(dict.fromkeys([*later, *earlier.shifts]))[:_MOST_SHIFTS]
        return Screening(self._asides(model, outliers | (found & is_open), shock), shifts, earlier.country)

    def _asides(self, model: Model, outliers: np.ndarray, shock: np.ndarray) -> tuple[Aside, ...]:
        long_runs = binary_opening(outliers, np.ones(_LONGEST_RUN + 1)) & self._seen.is_series
        outliers, shock = outliers & ~long_runs, shock | long_runs
        if _recur(self._times[outliers], self._times):
            outliers[:] = False
        reasons: dict[int, Reason] = dict.fromkeys(np.flatnonzero(outliers).tolist(), "outlier")
        if self._seen.is_series and (last := int(np.flatnonzero(~self._ignored)[-1])) in reasons:
            reasons[last] = "odd end"
        reasons |= dict.fromkeys(np.flatnonzero(shock).tolist(), "shock")
        reasons |= dict.fromkeys(np.flatnonzero(self._seen.partial_rows).tolist(), "part period")
        rows = np.array(sorted(reasons), dtype=int)
        expected = self._expected(model, rows, outliers | shock)
        return tuple(
            Aside(row, reasons[row], value) for row, value in zip(rows.tolist(), expected.tolist(), strict=True)
        )

    def _shifts(self, jumps: list[int]) -> tuple[float, ...]:
        return tuple(float(self._times[row - 1 : row + 1].mean()) for row in jumps[:_MOST_SHIFTS])

    def _fitted(self, aside: np.ndarray, last: Model | None = None) -> Model:
        """The best of the first informed starts on the latest rows. It goes on from the `last` one, if that is near."""
        basis = Basis(self._seen, self._settings, aside | self._ignored | self._is_early)

        def model(tree: Kernel, transform: str, noise: Noise = Noise()) -> Model:
            task = FitTask(
                basis.problem(transform),
                tree,
                basis.priors,
                (0,),
                noise=noise,
                effort=ROUGH.from_its_values if noise.scale else ROUGH,
            )
            found = fit(task)
            return Model(basis.training, basis.observations(transform), found, found.laplace)

        if (
            last
            and basis.transforms == self._transforms
            and abs(basis.training.y.std() / last.dataset.y.std() - 1) < _NEAR
        ):
            return model(last.fit.tree, last.transform, last.fit.noise)
        self._transforms = basis.transforms
        first, *others = (start.tree for start in informed_starts(basis.brief))
        best = max((model(first, transform) for transform in basis.transforms), key=lambda one: one.score)
        free_cycles = [tree for tree in others[:1] if has(tree, lambda kernel: kernel.is_cycle)]
        return max([best, *(model(tree, best.transform) for tree in free_cycles)], key=lambda one: one.score)

    def _stretches(self, usable: np.ndarray) -> list[Indices]:
        """The latest first."""
        rows = np.flatnonzero(usable)
        count = math.ceil(len(rows) / _STRETCH) if self._seen.is_series else 1
        return np.array_split(rows, count)[::-1][:_MOST_STRETCHES]

    def _pursued(self, model: Model, ignored: np.ndarray) -> tuple[np.ndarray, list[int], Floats]:
        """The outliers, the first rows after jumps, and the other rows' errors."""
        transform, y, is_count = model.observations.transform, self._seen.y, self._target.is_count
        outliers, jumps, errors = (_wild(y) | ~transform.admits(y)) & ~ignored, [], np.zeros(len(y))
        threshold = _IN_COUNTS if is_count else _IN_SERIES if self._seen.is_series else _IN_TABLE
        for stretch in self._stretches(transform.admits(y) & ~ignored):
            part = model.conditioned_on(self._seen.take(stretch))
            found, rows = pursue(part.posterior, threshold), stretch[part.rows]
            outliers[rows], errors[rows] = False, found.errors
            outliers[rows[found.outliers]] = True
            jumps += rows[found.jumps].tolist()
            if is_count:
                outliers[rows] &= _beyond_counts(y[rows], part, model)
        # The user has named what makes these rows different, and its effect can only be learned from them.
        is_named = self._seen.x[:, [column.has_blank for column in self._seen.inputs]].any(axis=1)
        return outliers & ~(is_named & transform.admits(y)), jumps, errors

    def _expected(self, model: Model, rows: Indices, aside: np.ndarray) -> Floats:
        usable = model.observations.transform.admits(self._seen.y) & ~aside & ~self._ignored
        expected = np.full(len(rows), np.median(self._seen.y))
        for stretch in self._stretches(usable) if len(rows) else ():
            # An earlier stretch overwrites what a later one said of its rows.
            near = rows <= (stretch[-1] if stretch[-1] < np.flatnonzero(usable)[-1] else len(usable))
            near &= rows > stretch[0] - _STRETCH
            part = model.conditioned_on(self._seen.take(stretch))
            mean = part.posterior.mean(part.scaling.inputs(self._seen.x[rows[near]]))
            expected[near] = part.observations.bell(mean, np.ones_like(mean)).quantile(0.5)
        return expected

    def _without_shock(self, model: Model, outliers: np.ndarray) -> tuple[Model, np.ndarray]:
        """A stretch is a shock if the other rows' model, with a plain normal distribution for it, is the likelier."""
        none = np.zeros_like(outliers)
        if (span := likely_shock(model)) is None:
            return model, none
        shock = (span[0] <= self._times) & (self._times <= span[1]) & ~self._ignored
        calm, rows = self._fitted(outliers | shock), np.flatnonzero(shock & ~outliers)
        offsets = self._seen.y[rows] - self._expected(calm, rows, outliers | shock)
        spread = max(float(offsets.std()), math.sqrt(calm.noise_variance) * (calm.transform == UNCHANGED.name), 1e-12)
        own = -len(rows) * (math.log(spread * math.sqrt(math.tau)) + 0.5) - 3 * math.log(len(model.dataset))
        return (calm, shock) if _log_evidence(calm) + own > _log_evidence(model) else (model, none)

    def _country(self, is_odd: np.ndarray) -> str | None:
        calendar = self._target.calendar
        if calendar is None or calendar.step != 1 or not calendar.has_days or calendar.region or calendar.events:
            return None
        days = days_of(calendar.column, self._times)
        is_unexplained_zero = (self._seen.y == 0) & ~self._ignored & (not self._target.is_count)
        found = likely_country(days[is_odd | is_unexplained_zero], days[~self._is_early])
        return found and found[0]


def _log_evidence(model: Model) -> float:
    """Of the rows in the user's units."""
    return len(model.dataset) * (model.score - math.log(model.dataset.y.std()))


def _beyond_counts(y: Floats, model: Model, clean: Model) -> np.ndarray:
    """Where counts are rare, any count is many standard deviations out. These are unlikely as counts too."""
    left_out = model.observations.predictive(
        model.dataset.x[model.rows], *model.posterior.leave_one_out, clean.dispersion
    )
    return np.minimum(left_out.cdf(y), 1 - left_out.cdf(y - 1)) < ndtr(-_IN_SERIES)


def _recur(odd_times: Floats, times: Floats) -> bool:
    """Whether the odd rows come at even intervals all through the series, which is a cycle for the search to find."""
    gaps = np.diff(odd_times)
    if len(gaps) < 3 or (usual := np.median(gaps)) * (len(gaps) + 2) < 0.8 * np.ptp(times):
        return False
    return bool(np.mean(np.abs(gaps / usual - 1) < 0.01) >= 0.8)
