"""The posterior by a Cholesky factorization."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky, lapack, solve_triangular

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.posterior import Posterior
from boems_core.kernels.tree import Kernel


class DensePosterior(Posterior):
    def __init__(self, tree: Kernel, variances: Floats, rows: Rows, matrix: Floats | None = None) -> None:
        """`matrix` has the tree's covariance of the rows above its diagonal, if that is known. It is overwritten."""
        super().__init__(tree, variances, rows)
        matrix = self._covariance(tree, rows.x, rows.x) if matrix is None else matrix
        matrix[np.diag_indices(len(rows))] = self._variance(tree, rows.x, white_noise=True) + variances
        try:
            self._factor = cholesky(matrix.T, lower=True, overwrite_a=True)
        except (LinAlgError, ValueError) as error:
            raise NumericalError("the covariance matrix is not positive definite") from error

    def solve(self, columns: Floats) -> Floats:
        return cho_solve((self._factor, True), columns, check_finite=False)

    def _explained(self, cross: Floats) -> Floats:
        whitened = solve_triangular(self._factor, cross.T, lower=True, check_finite=False)
        return np.einsum("ij,ij->j", whitened, whitened)

    def _log_determinant(self) -> float:
        return 2.0 * float(np.log(np.diag(self._factor)).sum())

    def _precisions(self) -> Floats:
        return np.diag(lapack.dpotri(self._factor, lower=True)[0])

    def last_left_out(self, count: int) -> tuple[Floats, Floats]:
        """The end of `leave_one_out`, for which the factor's corner is enough."""
        inverse = lapack.dtrtri(self._factor[-count:, -count:], lower=True)[0]
        precisions = np.einsum("ij,ij->j", inverse, inverse)
        return self.rows.y[-count:] - self._weights[-count:] / precisions, 1.0 / precisions

    def _innovations(self) -> Floats:
        return self._factor.T @ self._weights

    def rolling_errors(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        """With K = LLᵀ and y = Lz, a forecast from h rows before errs by the last h terms of that row of Lz."""
        n = len(self.rows)
        errors, variances = np.zeros(n), np.zeros(n)
        for lag in range(horizon):
            loadings = self._factor.diagonal(-lag)
            errors[lag:] += loadings * self.innovations[: n - lag]
            variances[lag:] += loadings**2
            yield errors[lag:].copy(), variances[lag:].copy()
