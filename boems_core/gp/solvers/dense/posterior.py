"""A Gaussian process conditioned on rows. It works in whatever units its tree and its rows share."""

from functools import cached_property

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky, lapack, solve_triangular

from boems_core.arrays import Floats
from boems_core.errors import NumericalError
from boems_core.kernels.covariance import covariance, variance
from boems_core.kernels.tree import Kernel

_CHUNK = 1_000


class Posterior:
    def __init__(self, tree: Kernel, noise: float, x: Floats, y: Floats) -> None:
        self.tree, self.noise, self.x, self.y = tree, noise, x, y
        matrix = covariance(tree, x)
        matrix[np.diag_indices(len(x))] += noise
        try:
            self.factor = cholesky(matrix.T, lower=True, overwrite_a=True)
        except (LinAlgError, ValueError) as error:
            raise NumericalError("the covariance matrix is not positive definite") from error
        self.alpha = cho_solve((self.factor, True), y, check_finite=False)

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        """The mean and variance of the function without noise, or of one additive `part` of it."""
        tree = part or self.tree
        means, explained = np.empty(len(x)), np.empty(len(x))
        for start in range(0, len(x), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            cross = covariance(tree, x[chunk], self.x)
            means[chunk] = cross @ self.alpha
            whitened = solve_triangular(self.factor, cross.T, lower=True, overwrite_b=True, check_finite=False)
            explained[chunk] = np.einsum("ij,ij->j", whitened, whitened)
        return means, np.maximum(variance(tree, x, white_noise=False) - explained, 0.0)

    def noise_at(self, x: Floats) -> Floats:
        """The noise variance, with that of any white-noise kernel."""
        return self.noise + np.maximum(variance(self.tree, x) - variance(self.tree, x, white_noise=False), 0.0)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of new observations."""
        mean, latent_variance = self.latent(x)
        return mean, latent_variance + self.noise_at(x)

    @cached_property
    def leave_one_out(self) -> tuple[Floats, Floats]:
        """The mean and variance of each row, given all the others."""
        precision = np.diag(lapack.dpotri(self.factor, lower=True)[0])
        return self.y - self.alpha / precision, 1.0 / precision

    @property
    def innovations(self) -> Floats:
        """Each row's standardized error, given the rows before it."""
        return self.factor.T @ self.alpha

    @property
    def likelihood_terms(self) -> tuple[float, float, float]:
        """The log likelihood is their sum: the fit to the data, the price of complexity, and a constant."""
        constant = -0.5 * len(self.y) * np.log(2 * np.pi)
        return float(-0.5 * self.y @ self.alpha), float(-np.log(np.diag(self.factor)).sum()), float(constant)
