"""A likelihood that is known by its density alone. Its sites are found by quadrature."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp

from boems_core.base.arrays import Floats, Indices, Mask
from boems_core.gp.likelihoods.interface import Latent, Likelihood, Noise, Tilted, matched
from boems_core.gp.observations.observations import filled
from boems_core.gp.observations.suspects import mask_of

_NODES, _NODE_WEIGHTS = hermegauss(12)
_PRIOR_SPREAD = 2.5  # of each value's logarithm
_NUDGE = 0.02
_FIRST_DOUBT = 0.05
_STEPS, _LARGEST_STEP = 8, 1.5
_FITTED_ROWS = 3_000


class ByQuadrature(Likelihood):
    """It has no noise that is fitted together with the kernel. Its own values take turns with that."""

    medians: ClassVar[dict[str, float]]
    """Of its values' priors, by name."""

    @abstractmethod
    def log_density(self, y: Floats, link: Floats, values: Sequence[float]) -> Floats:
        """Of each `y`, where the function is `link` on the transform's scale. Terms without `link` count too."""

    @cached_property
    def values(self) -> tuple[float, ...]:
        """Before any fit, what neighbouring rows leave unexplained. A rough kernel would take up a lesser noise."""
        if self.noise.values or not self.medians:
            return self.noise.values
        ordinary = ~mask_of(self.noise.outliers, len(self.observed.dataset))
        y = filled(self.observed.rows.y, ~ordinary)
        around = [np.roll(y, way * lag) for lag in (1, *self.observed.dataset.season_steps) for way in (-1, 1)]
        columns = np.column_stack([np.ones(len(y)), *around])
        cavity = Latent(columns @ np.linalg.lstsq(columns, y, rcond=None)[0], np.full(len(y), _FIRST_DOUBT))
        usual = replace(self, noise=replace(self.noise, values=tuple(self.medians.values())))
        return tuple(np.exp(usual._mode(cavity, ordinary)[0]).tolist())

    def parameters(self) -> dict[str, float]:
        return {f"noise.{name}": value for name, value in zip(self.medians, self.values, strict=True)}

    def _at(self, y: Floats, f: Floats, values: Sequence[float]) -> Floats:
        scaling = self.observed.observations.scaling
        found = self.log_density(y, scaling.y_mean + scaling.y_scale * f, values)
        return np.where(found > -1e100, found, -1e100)

    def _nodes(self, rows: Indices | slice, cavity: Latent) -> tuple[Floats, Floats]:
        """(nodes, rows): values of the function with any loan, and the logs of their weights under the cavity.

        Half of them follow the cavity, and half its product with the row's density, which may be far narrower.
        """
        y, borrowed = self.observed.dataset.y[rows], self.observed.borrowed[rows]
        cavity = Latent(cavity.mean[rows] + borrowed, cavity.variance[rows])
        mode = guess = self.observed.rows.y[rows] + borrowed
        for _ in range(2):
            below, at, above = self._at(y, mode + _NUDGE * np.arange(-1, 2)[:, None], self.values)
            stiffness = np.clip((2 * at - below - above) / _NUDGE**2, 0.0, 1e12)
            variance = 1 / (1 / cavity.variance + stiffness)
            mode = mode + variance * ((above - below) / (2 * _NUDGE) + (cavity.mean - mode) / cavity.variance)
            mode = np.clip(mode, np.minimum(guess, cavity.mean) - 1, np.maximum(guess, cavity.mean) + 1)
        near = Latent(mode, variance)
        nodes = np.vstack([one.mean + _NODES[:, None] * np.sqrt(one.variance) for one in (cavity, near)])
        own, other = (-0.5 * ((nodes - one.mean) ** 2 / one.variance + np.log(one.variance)) for one in (cavity, near))
        return nodes, np.log(np.tile(_NODE_WEIGHTS / _NODE_WEIGHTS.sum(), 2))[:, None] - np.logaddexp(0, other - own)

    def tilted(self, cavity: Latent) -> Tilted:
        rows, y = self.observed.rows, self.observed.dataset.y
        nodes, weights = self._nodes(slice(None), cavity)
        weights += self._at(y, nodes, self.values)
        log_density = logsumexp(weights, axis=0)
        weights = np.exp(weights - log_density)
        mean = np.sum(weights * nodes, axis=0)
        variance = np.maximum(np.sum(weights * (nodes - mean) ** 2, axis=0), 1e-6 * cavity.variance)
        targets, variances = matched(cavity, mean - self.observed.borrowed, variance)
        return Tilted(replace(rows, y=targets, own_noise=variances, noise_shape=np.zeros(len(y))), log_density)

    def refitted(self, cavity: Latent, ordinary: Mask) -> Noise:
        logs, stiffness = self._mode(cavity, ordinary)
        away = (logs - np.log(list(self.medians.values()))) / _PRIOR_SPREAD
        price = 0.5 * np.sum(away**2 + np.log(stiffness * _PRIOR_SPREAD**2))
        return replace(self.noise, values=tuple(np.exp(logs).tolist()), price=float(price))

    def log_spreads(self, cavity: Latent, ordinary: Mask) -> dict[str, float]:
        return dict(zip(self.parameters(), (self._mode(cavity, ordinary)[1] ** -0.5).tolist(), strict=True))

    def _mode(self, cavity: Latent, ordinary: Mask) -> tuple[Floats, Floats]:
        """The values' logs and curvatures, by Newton's steps up the density of each row given the others."""
        rows = np.flatnonzero(ordinary)
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, _FITTED_ROWS).astype(int))]
        y, prior, logs = self.observed.dataset.y[rows], np.log(list(self.medians.values())), np.log(self.values)
        nodes, weights = self._nodes(rows, cavity)

        def log_posterior(at: Floats) -> float:
            each = logsumexp(weights + self._at(y, nodes, np.exp(at).tolist()), axis=0)
            return float(each.mean() * ordinary.sum() - 0.5 * np.sum((at - prior) ** 2) / _PRIOR_SPREAD**2)

        stiffness = np.ones(len(logs))
        for _ in range(_STEPS):
            before = logs.copy()
            for place, nudge in enumerate(_NUDGE * np.eye(len(logs))):
                below, at, above = (log_posterior(logs + way * nudge) for way in (-1, 0, 1))
                stiffness[place] = max((2 * at - below - above) / _NUDGE**2, _PRIOR_SPREAD**-2)
                logs[place] += np.clip((above - below) / (2 * _NUDGE * stiffness[place]), -_LARGEST_STEP, _LARGEST_STEP)
            if stiffness @ (logs - before) ** 2 < 1:
                break
        return logs, stiffness
