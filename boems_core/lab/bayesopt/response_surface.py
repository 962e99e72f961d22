"""Our Gaussian process, fitted to the trials of an ordinary space."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import pinvh

from boems_core.base.arrays import Floats, Indices
from boems_core.base.limits import MIN_ROWS
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.acquisition import ACQUISITIONS
from boems_core.gp.clues import Clues, data_clues
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import Fit, FitTask
from boems_core.gp.priors import Priors, priors_from
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import Kernel, base, has, has_changepoint, multiply, structure
from boems_core.kernels.units import to_standard_units
from boems_core.lab.bayesopt.space import Nominal, Range, Space
from boems_core.lab.bayesopt.trials import History, TrialPlan
from boems_core.lab.bayesopt.wild import wild_trials
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

SEARCH = "search"
_CLEAR_LEAD = 4.0  # in log evidence. The best of a search's many kernels gains up to about 3 by chance
_UNIFORM_STD = math.sqrt(1 / 12)
_MOST_TRIALS = 300
_DRAW_POINTS = 300
# Exact values are fitted on a larger scale, or the engine's floor on noise would blur the last digits.
_STRETCH_OF_EXACT = 30.0
# First trials that happen to agree don't show that the function is as flat as its noise.
_LEAST_SPREAD_IN_NOISE = 3.0


def columns_of(space: Space) -> tuple[Column, ...]:
    return tuple(
        Column(str(name), "category", tuple(map(str, p.options))) if isinstance(p, Nominal) else Column(str(name))
        for name, p in space.items()
    )


class ResponseSurface:
    """Of the gains at places in the unit cube. It needs one successful trial."""

    def __init__(self, plan: TrialPlan, history: History, like: "ResponseSurface | None" = None) -> None:
        """With `like`, it has that one's kernel and trials, but their values as they were told and no failures."""
        self._plan = plan
        self._box = history.x.min(axis=0, initial=0.0), history.x.max(axis=0, initial=1.0)
        latest = np.arange(len(history.x))[-_MOST_TRIALS // 2 :]
        rows = np.union1d(history.ranking[: _MOST_TRIALS // 2], latest)
        self._seed = plan.seed, history.successes if like else len(history.x)
        self._stretch = _STRETCH_OF_EXACT if plan.noise == 0 else 1.0
        self.wild: Indices = like.wild if like else rows[:0]
        """The trials whose results are taken for accidents. They are looked for only if the noise is unknown."""
        if not like and plan.noise is None:
            x, usual = self._standardized(history.x[rows]), _usual_kernel(plan.space)
            self.wild = rows[wild_trials(x, history.gains[rows], usual, self._priors(), self._seed)]
        rows = np.setdiff1d(rows[np.isfinite(history.gains[rows])] if like else rows, self.wild)
        self._aside = history.x[self.wild]
        # A failure counts as the worst result, which steers the search away from it.
        gains = np.nan_to_num(history.gains[rows], nan=np.nanmin(history.gains[rows]))
        gains = _with_short_tail(gains) if plan.noise is None and not like else gains
        spread = float(max(gains.std(), _LEAST_SPREAD_IN_NOISE * (plan.noise or 0.0)) or 1.0)
        self.centre, self.scale = float(gains.mean()), spread / self._stretch
        x, y = self._standardized(history.x[rows]), (gains - self.centre) / self.scale
        self.found: Kernel | None = like.found if like else None
        """The search's kernel, if it does better than the usual one alone."""
        fitted = self._fit(x, y, self._tree(self.found))
        if plan.kernel == SEARCH and not like and (found := self._searched(x, y)):
            other = self._fit(x, y, self._tree(found))
            if len(y) * (other.laplace - fitted.laplace) > _CLEAR_LEAD:
                self.found, fitted = found, other
        self._posterior = DenseSolver(Rows(x, y)).posterior(fitted.tree, np.full(len(y), fitted.noise.scale))
        self.noise_std = self.scale * math.sqrt(self._posterior.variances.min())
        self.believed = np.where(np.isnan(history.gains), -np.inf, self._latent(history.x)[0])
        """The standardized posterior mean at each trial, which unlike its value is free of noise."""

    def _fit(self, x: Floats, y: Floats, tree: Kernel) -> Fit:
        return fit(FitTask(self._problem(x, y, tree), tree, self._priors(), self._seed))

    def _searched(self, x: Floats, y: Floats) -> Kernel | None:
        if len(y) < MIN_ROWS or not np.ptp(y):
            return None
        codes = [np.unique(column, return_inverse=True)[1] for column in x.T]
        columns = tuple(
            Column(f"x{dim}") if is_ordered else Column(f"x{dim}", "category", tuple(map(str, np.unique(codes[dim]))))
            for dim, is_ordered in enumerate(self._plan.space.is_ordered)
        )
        data = Dataset(np.where(self._plan.space.is_ordered, x, np.transpose(codes)), y, columns)
        settings = SearchSettings(budget=30, transform="none", outliers="keep", seed=self._plan.seed)
        return structure(run_search(data, settings).best_evaluation.tree)

    def _standardized(self, x: Floats) -> Floats:
        """Over the cube, and any past trials that lie outside it."""
        low, high = self._box
        return ((x - low) / (high - low) - 0.5) / _UNIFORM_STD

    def _latent(self, x: Floats) -> tuple[Floats, Floats]:
        mean, variance = self._posterior.latent(self._standardized(x))
        return mean, np.sqrt(variance)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the gain, without noise."""
        mean, std = self._latent(x)
        return self.centre + self.scale * mean, self.scale * std

    def as_gain(self, value: Floats) -> Floats:
        """Of an acquisition that is a level of the function, such as a bound."""
        return self.centre + self.scale * self._stretch * value

    def acquisition(self, rng: np.random.Generator, pending: Floats) -> Callable[[Floats], Floats]:
        """The plan's, of places, while the trials at `pending` are under way."""
        chosen, best = ACQUISITIONS[self._plan.acquisition], float(self.believed.max())
        exploration = chosen.exploration if self._plan.exploration is None else self._plan.exploration
        belief = self._draw(rng) if chosen.samples else self._latent
        if len(pending) + len(self._aside) and not chosen.samples:
            belief = self._after(np.vstack([pending, self._aside]))
            best = float(self._latent(pending)[0].max(initial=best))

        def value(x: Floats) -> Floats:
            mean, std = belief(x)
            return chosen.value(mean / self._stretch, std / self._stretch, best / self._stretch, exploration)

        return value

    def _after(self, places: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
        """As if the trials under way had come out as expected, and free of noise.

        One more noisy reading would teach so little that the same point would be chosen again.
        """
        posterior, pending = self._posterior, self._standardized(places)
        weights = posterior.solve(covariance(posterior.tree, posterior.rows.x, pending))
        precision = pinvh(posterior.joint(pending)[1], rtol=1e-8)

        def belief(x: Floats) -> tuple[Floats, Floats]:
            x = self._standardized(x)
            mean, variance = posterior.latent(x)
            shared = covariance(posterior.tree, x, pending) - covariance(posterior.tree, x, posterior.rows.x) @ weights
            return mean, np.sqrt(np.maximum(variance - np.sum(shared @ precision * shared, axis=1), 1e-6 * variance))

        return belief

    def _draw(self, rng: np.random.Generator) -> Callable[[Floats], tuple[Floats, Floats]]:
        """A prior draw through many points, bent to the data by Matheron's rule. It is smooth in between."""
        posterior, space = self._posterior, self._plan.space
        n, tree = len(posterior.rows.y), posterior.tree
        points = np.vstack([posterior.rows.x, self._standardized(space.snap(rng.random((_DRAW_POINTS, len(space)))))])
        spreads, axes = np.linalg.eigh(covariance(tree, points, points))
        kept = spreads > 1e-9 * spreads.max()
        weights = axes[:, kept] @ (rng.normal(size=kept.sum()) / np.sqrt(spreads[kept]))
        seen = covariance(tree, posterior.rows.x, points) @ weights + np.sqrt(posterior.variances) * rng.normal(size=n)
        weights[:n] += posterior.solve(posterior.rows.y - seen)
        return lambda x: (covariance(tree, self._standardized(x), points) @ weights, np.zeros(len(x)))

    def _tree(self, found: Kernel | None) -> Kernel:
        """The usual kernel stays beside a `found` one, for the inputs and interactions that have yet to show."""
        space = self._plan.space
        if self._plan.kernel in (None, SEARCH):
            return found + _usual_kernel(space) if found else _usual_kernel(space)
        ends = np.array([p.ends if isinstance(p, Range) else (0, 1) for p in space.parameters])
        scaling = Scaling(ends.mean(axis=1), np.ptp(ends, axis=1) * _UNIFORM_STD, self.centre, self.scale)
        return to_standard_units(parse_kernel(str(self._plan.kernel), columns_of(space)), scaling)

    def _priors(self) -> Priors:
        known = self._plan.noise
        noise = (0.003, 2.0) if known is None else (max((known / self.scale) ** 2, 1e-9), 0.05)
        # Exact values can pin down a wider range of shapes. A lone parameter can't be idle, so its scale is short.
        variance, doubt = ((3.0 * self._stretch**2, 2.5), 1.2) if known == 0 else ((1.5, 1.2), 0.8)
        dims = len(self._plan.space)
        lengthscale = (0.7 * math.sqrt(dims), doubt) if dims > 1 else (0.5, 0.5)
        return priors_from({"variance": variance, "lengthscale": lengthscale, "noise": noise})

    def _problem(self, x: Floats, y: Floats, tree: Kernel) -> Problem:
        needs_clues = len(y) > 3 and (has(tree, lambda kernel: kernel.is_cycle) or has_changepoint(tree))
        clues = tuple(data_clues(column, y) if needs_clues else Clues() for column in x.T)
        fingerprint = Dataset(x, y, columns_of(self._plan.space)).fingerprint
        return Problem((fingerprint,), Rows(x, y), clues)


def _usual_kernel(space: Space) -> Kernel:
    product = multiply(base("MAT52" if is_ordered else "CAT", dim) for dim, is_ordered in enumerate(space.is_ordered))
    # The constant frees the level from the mean of the trials, which crowd where it is good. Along a
    # single parameter that optimism is cheap, and is what gets a search off a false peak.
    return product + base("C") if len(space) > 1 else product


def _with_short_tail(gains: Floats) -> Floats:
    """A few terrible settings would otherwise dwarf the differences between the good ones."""
    middle = np.median(gains)
    reach = gains.max() - middle
    if reach <= 0:
        return gains
    return np.where(gains < middle, middle - reach * np.log1p(np.abs(middle - gains) / reach), gains)


def importances(plan: TrialPlan, history: History) -> dict[str, float]:
    """Each parameter's share of the surrogate's variation over the space: Sobol's total index, normalized."""
    surrogate, space = ResponseSurface(plan, history), plan.space
    x, donors = (space.snap(u) for u in np.random.default_rng(0).random((2, 512, len(space))))
    before = surrogate.predict(x)[0]
    shifts = [surrogate.predict(np.where(chosen, donors, x))[0] - before for chosen in np.eye(len(space))]
    squares = np.mean(np.square(shifts), axis=1)
    return dict(zip(space.names, (squares / (squares.sum() or 1.0)).tolist(), strict=True))
