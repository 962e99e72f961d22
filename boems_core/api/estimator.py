"""The kernel search as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from boems_core.api.model import public
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_INPUTS, MIN_ROWS
from boems_core.base.seeds import Seed
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast.forecaster import Forecaster
from boems_core.kernels.written import Written
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


class KernelSearchRegressor(RegressorMixin, BaseEstimator):
    """Searches for a kernel, and predicts with the average over the best models.

    The arguments are those of `search_kernels`. Three have other names, because scikit-learn reserves
    theirs: `criterion` is the score, `target_transform` the transform and `random_state` the seed.
    After `fit`, `kernel_` is the best kernel as text and `model_` its model. One input is taken as time.

    >>> from boems_core import KernelSearchRegressor
    >>> regressor = KernelSearchRegressor(budget=3).fit([[i] for i in range(20)], [2 * i + i % 2 for i in range(20)])
    >>> round(regressor.score([[3], [8], [15]], [7, 16, 31]), 1)
    1.0
    """

    def __init__(
        self,
        strategy: str = "auto",
        budget: int = 50,
        kernels: str | None = None,
        criterion: str = "laplace",
        target_transform: str | None = None,
        start: str | Written | None = None,
        period: float | None = None,
        max_size: int | None = None,
        priors: Any = None,
        random_state: Seed | None = 0,
    ) -> None:
        self.strategy = strategy
        self.budget = budget
        self.kernels = kernels
        self.criterion = criterion
        self.target_transform = target_transform
        self.start = start
        self.period = period
        self.max_size = max_size
        self.priors = priors
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float, ensure_min_samples=MIN_ROWS)
        if X.shape[1] > MAX_INPUTS:
            raise InputError(f"X has {X.shape[1]} inputs, past the limit of {MAX_INPUTS}. Choose among them.")
        options = self.get_params()
        for ours, theirs in (("score", "criterion"), ("transform", "target_transform")):
            options[ours] = options.pop(theirs)
        options["seed"] = options.pop("random_state") or 0
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(1, X.shape[1] + 1)])
        time = 0 if X.shape[1] == 1 else None
        dataset = Dataset(X, y.astype(float), tuple(map(Column, names)), time_input=time)
        rows = np.arange(len(y)) if time is None else np.argsort(X[:, 0], kind="stable")
        result = run_search(dataset.take(rows), SearchSettings(**options))
        self.model_, self.kernel_ = public(result.best), result.best.kernel
        self._forecaster = Forecaster(result)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """With `return_std`, also the standard deviation, noise included."""
        check_is_fitted(self)
        predictive = self._forecaster.predictive(validate_data(self, X, dtype=float, reset=False))
        return (predictive.mean, predictive.std) if return_std else predictive.mean
