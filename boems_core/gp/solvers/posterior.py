"""A Gaussian process conditioned on rows. It works in whatever units its tree and its rows share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.lookup import Lookup
from boems_core.kernels.covariance import column_variances, variance
from boems_core.kernels.tree import Base, Kernel

_CHUNK_ENTRIES = 2_200_000
ORDERED_ROWS = 2_200
"""Forecast errors from past origins need a triangular factor, so a solver may give them for only so many rows."""


class Posterior(ABC):
    """K is the covariance of the rows, with their noise's `variances`.

    A `part` is a sum of products in the expanded tree. A solver supplies the abstract methods, and may replace any
    other by a quicker one.
    """

    def __init__(self, tree: Kernel, variances: Floats, rows: Rows) -> None:
        self.tree, self.variances, self.rows = tree, variances, rows
        self._covariance = Lookup(rows)

    @abstractmethod
    def solve(self, columns: Floats) -> Floats:
        """K⁻¹ times a vector (n,) or columns (n, m)."""

    @abstractmethod
    def _log_determinant(self) -> float: ...

    @abstractmethod
    def _precisions(self) -> Floats:
        """The diagonal of K⁻¹."""

    @abstractmethod
    def _innovations(self) -> Floats: ...

    @abstractmethod
    def rolling_errors(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        """For h from 1 to `horizon`: the latest rows' errors if forecast from h rows before, and their variances.

        Each array ends at the last row. It reaches back to the first, or at least by ORDERED_ROWS less h.
        """

    def gram(self, columns: Floats) -> Floats:
        """The (m, m) products of (n, m) columns through K⁻¹."""
        return columns.T @ self.solve(columns)

    def _explained(self, cross: Floats) -> Floats:
        """The diagonal of cross·K⁻¹·crossᵀ."""
        return np.einsum("ij,ji->i", cross, self.solve(cross.T))

    @cached_property
    def _weights(self) -> Floats:
        return self.solve(self.rows.y)

    def _variance(self, tree: Kernel, x: Floats, white_noise: bool = False) -> Floats:
        return variance(tree, x, white_noise, self.rows.effects)

    def _crosses(self, tree: Kernel, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """The covariance of the points with the rows, a few points at a time."""
        size = max(_CHUNK_ENTRIES // len(self.rows), 1)
        for start in range(0, len(x), size):
            yield (chunk := slice(start, start + size)), self._covariance(tree, x[chunk], self.rows.x)

    def _times(self, part: Kernel, x: Floats, vectors: Floats) -> Floats:
        """The covariance of the points with the rows, times (n, m) vectors."""
        found = np.empty((len(x), vectors.shape[1]))
        for chunk, cross in self._crosses(part, x):
            found[chunk] = cross @ vectors
        return found

    def mean(self, x: Floats, part: Kernel | None = None) -> Floats:
        return self._times(part or self.tree, x, self._weights[:, None])[:, 0]

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        """The mean and variance of the function without noise."""
        tree = part or self.tree
        means, explained = np.empty(len(x)), np.empty(len(x))
        for chunk, cross in self._crosses(tree, x):
            means[chunk], explained[chunk] = cross @ self._weights, self._explained(cross)
        return means, np.maximum(self._variance(tree, x) - explained, 0.0)

    def joint(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and the (m, m) covariance of the function without noise."""
        cross = self._covariance(self.tree, x, self.rows.x)
        return cross @ self._weights, self._covariance(self.tree, x, x) - cross @ self.solve(cross.T)

    def over_rows(self, part: Kernel) -> tuple[Floats, Floats]:
        """At each row: the part's mean, and its prior covariance with its own average over the rows."""
        vectors = np.column_stack([self._weights, np.full(len(self.rows), 1 / len(self.rows))])
        means, with_average = self._times(part, self.rows.x, vectors).T
        return means, with_average

    def centred(self, x: Floats, part: Kernel, with_average: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of the part less its average over the rows. `over_rows` gives `with_average`."""
        return self._centred_by(self._explained, x, part, with_average)

    def _centred_by(
        self, explained: Callable[[Floats], Floats], x: Floats, part: Kernel, with_average: Floats
    ) -> tuple[Floats, Floats]:
        means, variances = np.empty(len(x)), self._variance(part, x) + with_average.mean()
        for chunk, cross in self._crosses(part, x):
            variances[chunk] -= 2 * cross.mean(axis=1)
            cross -= with_average
            means[chunk] = cross @ self._weights
            variances[chunk] -= explained(cross)
        return means, np.maximum(variances, 0.0)

    def averages(self, groups: list[Floats]) -> tuple[Floats, Floats]:
        """The mean and variance of the function's average over each group of points."""
        cross = self._average_crosses(groups)
        prior = np.array([self._covariance(self.tree, x, x).mean() for x in groups])
        return cross @ self._weights, np.maximum(prior - self._explained(cross), 0.0)

    def _average_crosses(self, groups: list[Floats]) -> Floats:
        return np.array([sum(cross.sum(axis=0) for _, cross in self._crosses(self.tree, x)) / len(x) for x in groups])

    def column_weights(self, term: Base) -> tuple[Floats, Floats]:
        """The mean and the covariance of the weights of a calendar term's columns."""
        effects = self.rows.effects
        if effects is None:
            return np.empty(0), np.empty((0, 0))
        variances = column_variances(term, effects)
        cross = (effects.columns(term.name, self.rows.x) * variances).T
        return cross @ self._weights, np.diag(variances) - cross @ self.solve(cross.T)

    def white_at(self, x: Floats) -> Floats:
        """The variance of the tree's white noise, which `latent` leaves out."""
        return np.maximum(self._variance(self.tree, x, white_noise=True) - self._variance(self.tree, x), 0.0)

    @cached_property
    def leave_one_out(self) -> tuple[Floats, Floats]:
        """The mean and variance of each row, given all the others."""
        precisions = self._precisions()
        return self.rows.y - self._weights / precisions, 1.0 / precisions

    @property
    def spot_checks(self) -> tuple[Indices, Floats, Floats]:
        """Enough rows to judge a band by, each with its mean and variance as `latent` would have it without that row.

        Like those of `leave_one_out`, the variances include the noise.
        """
        return np.arange(len(self.rows)), *self.leave_one_out

    @cached_property
    def innovations(self) -> Floats:
        """Each row's standardized error, given the rows before it."""
        return self._innovations()

    @property
    def likelihood_terms(self) -> tuple[float, float, float]:
        """The log likelihood is their sum: the fit to the data, the price of complexity, and a constant."""
        constant = -0.5 * len(self.rows) * np.log(2 * np.pi)
        return float(-0.5 * self.rows.y @ self._weights), -0.5 * self._log_determinant(), float(constant)
