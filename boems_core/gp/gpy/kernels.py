"""The kernels that GPy lacks. This file needs only GPy, so that it can be pasted into a script."""

from typing import Any

import numpy as np
from GPy.core.parameterization import Param
from GPy.kern import Kern
from GPy.kern.src.stationary import Stationary
from paramz.transformations import Logexp
from scipy.special import expit


class OffsetLinear(Kern):
    """variance · (x − offset)(x′ − offset)"""

    def __init__(self, input_dim: int, variance: float, offset: float, active_dims: list[int]) -> None:
        super().__init__(input_dim, active_dims, "offset_linear")
        self.variance = Param("variance", variance, Logexp())
        self.offset = Param("offset", offset)
        self.link_parameters(self.variance, self.offset)

    def K(self, X: Any, X2: Any = None) -> Any:
        return self.variance[0] * (X - self.offset[0]) @ ((X if X2 is None else X2) - self.offset[0]).T

    def Kdiag(self, X: Any) -> Any:
        return self.variance[0] * (X[:, 0] - self.offset[0]) ** 2

    def update_gradients_full(self, dL_dK: Any, X: Any, X2: Any = None) -> None:
        left, right = X[:, 0] - self.offset[0], (X if X2 is None else X2)[:, 0] - self.offset[0]
        self.variance.gradient = left @ dL_dK @ right
        self.offset.gradient = -self.variance[0] * ((dL_dK @ right).sum() + (left @ dL_dK).sum())


class DampedTrend(Stationary):
    """variance · (100 exp(−r) − exp(−100 r)) / 99, at r lengthscales"""

    def __init__(self, input_dim: int, variance: float, lengthscale: float, active_dims: list[int]) -> None:
        super().__init__(input_dim, variance, lengthscale, False, active_dims, "damped_trend")

    def K_of_r(self, r: Any) -> Any:
        return self.variance * (100 * np.exp(-r) - np.exp(-100 * r)) / 99

    def dK_dr(self, r: Any) -> Any:
        return self.variance * (np.exp(-100 * r) - np.exp(-r)) * 100 / 99


class FromFormula(Kern):
    """variance · shape(|x − x′|, its parameters)"""

    def __init__(self, input_dim: int, variance: float, active_dims: list[int], shape: Any, **values: float) -> None:
        super().__init__(input_dim, active_dims, "from_formula")
        self.variance, self._formula = Param("variance", variance, Logexp()), shape
        # A period comes first, as in GPy's own periodic kernel.
        names = sorted(values, key=lambda name: name != "period")
        self.link_parameters(self.variance, *(Param(name, values[name], Logexp()) for name in names))

    def _shape(self, X: Any, X2: Any, **moved: float) -> Any:
        values = {one.name: float(one[0]) for one in self.parameters[1:]}
        return self._formula(np.abs(X - (X if X2 is None else X2).T), **values | moved)

    def K(self, X: Any, X2: Any = None) -> Any:
        return self.variance[0] * self._shape(X, X2)

    def Kdiag(self, X: Any) -> Any:
        return np.full(len(X), self.variance[0])

    def update_gradients_full(self, dL_dK: Any, X: Any, X2: Any = None) -> None:
        self.variance.gradient = np.sum(dL_dK * self._shape(X, X2))
        for one in self.parameters[1:]:
            step = 1e-6 * float(one[0])
            above, below = (self._shape(X, X2, **{one.name: float(one[0]) + by}) for by in (step, -step))
            one.gradient = self.variance[0] * np.sum(dL_dK * (above - below)) / (2 * step)


class Categorical(Kern):
    """variance if the two categories are equal, else variance · exp(−contrast). It is 0 between a name and a blank."""

    def __init__(self, input_dim: int, variance: float, contrast: float, active_dims: list[int]) -> None:
        super().__init__(input_dim, active_dims, "categorical")
        self.variance = Param("variance", variance, Logexp())
        self.contrast = Param("contrast", contrast, Logexp())
        self.link_parameters(self.variance, self.contrast)

    def K(self, X: Any, X2: Any = None) -> Any:
        return self.variance[0] * self._shape(X - (X if X2 is None else X2).T)

    def _shape(self, apart: Any) -> Any:
        return np.exp(-self.contrast[0] * (apart != 0)) * (np.abs(apart) < 1e6)

    def Kdiag(self, X: Any) -> Any:
        return np.full(len(X), self.variance[0])

    def update_gradients_full(self, dL_dK: Any, X: Any, X2: Any = None) -> None:
        apart = X - (X if X2 is None else X2).T
        weighted, differ = dL_dK * self._shape(apart), apart != 0
        self.variance.gradient = weighted.sum()
        self.contrast.gradient = -self.variance[0] * (weighted * differ).sum()


class Gate(Kern):
    """s(x)s(x′) for a logistic step s, rising if `sign` is 1 and falling if it is −1."""

    def __init__(self, input_dim: int, location: float, width: float, sign: int, active_dims: list[int]) -> None:
        super().__init__(input_dim, active_dims, "gate")
        self.sign = sign
        self.location = Param("location", location)
        self.width = Param("width", width, Logexp())
        self.link_parameters(self.location, self.width)

    def _step(self, X: Any) -> Any:
        return expit(self.sign * (X[:, 0] - self.location[0]) / self.width[0])

    def K(self, X: Any, X2: Any = None) -> Any:
        return np.outer(self._step(X), self._step(X if X2 is None else X2))

    def Kdiag(self, X: Any) -> Any:
        return self._step(X) ** 2

    def update_gradients_full(self, dL_dK: Any, X: Any, X2: Any = None) -> None:
        X2 = X if X2 is None else X2
        step = np.concatenate([self._step(X), self._step(X2)])
        by_step = np.concatenate([dL_dK @ self._step(X2), self._step(X) @ dL_dK])
        by_location = by_step * step * (step - 1) * self.sign / self.width[0]
        self.location.gradient = by_location.sum()
        self.width.gradient = by_location @ (np.vstack([X, X2])[:, 0] - self.location[0]) / self.width[0]


class ErrorBars(Kern):
    """The known variance of each row of the data. New points have none."""

    def __init__(self, input_dim: int, variances: list[float], active_dims: list[int]) -> None:
        super().__init__(input_dim, active_dims, "error_bars")
        self.variances = np.array(variances)

    def K(self, X: Any, X2: Any = None) -> Any:
        is_data = X2 is None and len(X) == len(self.variances)
        return np.diag(self.variances) if is_data else np.zeros((len(X), len(X if X2 is None else X2)))

    def Kdiag(self, X: Any) -> Any:
        return np.zeros(len(X))

    def update_gradients_full(self, dL_dK: Any, X: Any, X2: Any = None) -> None:
        """It has no parameters."""
