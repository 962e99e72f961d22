"""A Gaussian process over models that predicts their scores from their distances to evaluated ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.acquisition import log_expected_improvement
from boems_core.search.distances import ModelDistance
from boems_core.search.records import Candidate, Evaluation, Proposal

_MOST_MODELS = 128
_LEADING_CANDIDATES = 6
_SQUARED_LENGTHSCALES = 4.0 ** np.arange(-3, 3)  # times the median squared distance
_NOISE_SHARES = np.array([1e-3, 1e-2, 0.05, 0.2, 1.0])[:, None]


class Prospects(NamedTuple):
    mean: Floats
    std: Floats
    log_improvement: Floats


class Surrogate:
    """Constant mean, covariance σ²·exp(−D/2ℓ²) and noise, by maximum likelihood. It predicts merit."""

    def __init__(self, history: Sequence[Evaluation], distance: ModelDistance) -> None:
        trained_on = _best_and_latest(history)
        self._distance = distance
        self.models = [evaluation.as_parent for evaluation in trained_on]
        merits = _floored(np.array([evaluation.merit for evaluation in trained_on]))
        self._best = float(merits.max())
        squares = distance.between(self.models, self.models)
        apart = squares[np.triu_indices(len(squares), 1)]
        typical = float(np.median(apart)) if apart.any() else 1.0
        # With few scores the likelihood can't choose, so stay at the median distance.
        choices = _SQUARED_LENGTHSCALES if len(merits) > 4 else np.ones(1)
        fits = [_Profile.of(squares, merits, max(typical, 1e-12) * choice) for choice in choices]
        self._fit = max(fits, key=lambda fit: fit.likelihood)

    def prospects(self, models: Sequence[Proposal]) -> Prospects:
        fit = self._fit
        similarity = np.exp(-0.5 * self._distance.between(models, self.models) / fit.squared_lengthscale)
        whitened = similarity @ fit.whitener
        mean = fit.mean + whitened @ fit.whitened_merits
        std = np.sqrt(fit.variance * np.maximum(1.0 - np.einsum("ij,ij->i", whitened, whitened), 1e-9))
        return Prospects(mean, std, log_expected_improvement(mean, std, self._best))

    def explained(self, chosen: Proposal, rivals: Sequence[Proposal]) -> Proposal:
        """The proposal with a record of what was expected of it and of the first few rivals."""
        models = [chosen, *[rival for rival in rivals if rival.key != chosen.key]][:_LEADING_CANDIDATES]
        candidates = tuple(
            Candidate(model.tree, float(mean), float(std), float(np.exp(log_improvement)))
            for model, mean, std, log_improvement in zip(models, *self.prospects(models), strict=True)
        )
        return replace(chosen, origin=replace(chosen.origin, candidates=candidates))


class _Profile(NamedTuple):
    """The best noise share for one lengthscale. The mean and the variance then have closed forms."""

    likelihood: float
    squared_lengthscale: float
    mean: float
    variance: float
    whitener: Floats
    whitened_merits: Floats

    @classmethod
    def of(cls, squares: Floats, merits: Floats, squared_lengthscale: float) -> "_Profile":
        eigenvalues, axes = np.linalg.eigh(np.exp(-0.5 * squares / squared_lengthscale))
        spectra = np.maximum(eigenvalues, 0.0) + _NOISE_SHARES
        rotated, ones = merits @ axes, axes.sum(axis=0)
        means = (ones * rotated / spectra).sum(axis=1) / (ones * ones / spectra).sum(axis=1)
        errors = (rotated - means[:, None] * ones) / np.sqrt(spectra)
        variances = np.maximum((errors**2).mean(axis=1), 1e-12) if len(merits) > 1 else np.ones(len(means))
        likelihoods = -len(merits) * np.log(variances) - np.log(spectra).sum(axis=1)
        i = int(np.argmax(likelihoods))
        return cls(likelihoods[i], squared_lengthscale, means[i], variances[i], axes / np.sqrt(spectra[i]), errors[i])


def _best_and_latest(history: Sequence[Evaluation]) -> list[Evaluation]:
    older, latest = history[: -_MOST_MODELS // 2], history[-_MOST_MODELS // 2 :]
    return [*sorted(older, key=lambda evaluation: -evaluation.merit)[: _MOST_MODELS // 2], *latest]


def _floored(merits: Floats) -> Floats:
    """A failure or one terrible score would otherwise set the scale of everything."""
    fitted = merits[np.isfinite(merits)]
    if not len(fitted):
        return np.zeros(len(merits))
    low = float(np.quantile(fitted, 0.25, method="lower"))
    return np.maximum(merits, max(low - (fitted.max() - low), fitted.min()))
