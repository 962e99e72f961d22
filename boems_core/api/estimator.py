"""The kernel search as a scikit-learn estimator."""

from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from boems_core.api.keywords import with_reading
from boems_core.api.model import public
from boems_core.base.limits import MIN_ROWS
from boems_core.base.seeds import Seed
from boems_core.explain.warnings import warnings_of
from boems_core.forecast.forecaster import Forecaster
from boems_core.kernels.written import Written
from boems_core.reading.coordinates import encode_rows
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search


class KernelSearchRegressor(RegressorMixin, BaseEstimator):
    """Searches for a kernel, and predicts with the average over the best models.

    The arguments are those of `search_kernels`. Three have other names, because scikit-learn reserves
    theirs: `criterion` is the score, `target_transform` the transform and `random_state` the seed.
    `reading` is a dict of the options for reading, such as {"dayfirst": True}. X is read as the `x` of any search is,
    so it may have dates, text and blanks. After `fit`, `kernel_` is the best kernel as text, `model_` its model, and
    `warnings_` and `notes_` say what puts the result in doubt and how the rows were read.

    >>> from boems_core import KernelSearchRegressor
    >>> regressor = KernelSearchRegressor(budget=3).fit([[i] for i in range(20)], [2 * i + i % 2 for i in range(20)])
    >>> round(regressor.score([[3], [8], [15]], [7, 16, 31]), 1)
    1.0
    """

    def __init__(
        self,
        strategy: str = "auto",
        budget: int | None = None,
        kernels: str | None = None,
        criterion: str = "laplace",
        target_transform: str | None = None,
        start: str | Written | None = None,
        period: float | None = None,
        max_size: int | None = None,
        priors: Any = None,
        random_state: Seed | None = 0,
        bounds: tuple[float | None, float | None] | str | None = None,
        reading: dict[str, Any] | None = None,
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
        self.bounds = bounds
        self.reading = reading

    def fit(self, X: Any, y: Any) -> Self:
        """Searches on the inputs `X` (rows, inputs) and the target `y` (rows,), and gives the estimator."""
        X, y = validate_data(self, X, y, ensure_min_samples=MIN_ROWS, y_numeric=True, **_checks_for(X))
        given = self.get_params()
        given |= {"score": given.pop("criterion"), "transform": given.pop("target_transform")}
        given |= {"seed": given.pop("random_state") or 0, **(given.pop("reading") or {})}
        options, settings = with_reading(given)
        result = run_search(load_dataset(Arrays(self._named(X), y), options), settings)
        self.model_, self.kernel_ = public(result.best), result.best.kernel
        self.warnings_, self.notes_ = warnings_of(result), [*result.dataset.notes, *result.notes]
        self._forecaster = Forecaster(result)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Returns the mean at each row of `X`. With `return_std`, also the standard deviation, noise included."""
        check_is_fitted(self)
        X = self._named(validate_data(self, X, reset=False, **_checks_for(X)))
        predictive = self._forecaster.predictive(encode_rows(self._forecaster.dataset, X, self._forecaster.inputs_used))
        return (predictive.mean, predictive.std) if return_std else predictive.mean

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _named(self, X: Any) -> pd.DataFrame:
        frame = pd.DataFrame(X)
        return frame.set_axis(getattr(self, "feature_names_in_", range(frame.shape[1])), axis=1)


def _checks_for(X: Any) -> dict[str, Any]:
    """scikit-learn's own checks would make one array of numbers of a frame's dates and text."""
    first = X[:1] if isinstance(X, list | np.ndarray) else []
    is_typed = any(isinstance(one, str | date | np.datetime64 | np.timedelta64) for one in np.ravel(first))
    return {"skip_check_array": is_typed or isinstance(X, pd.DataFrame), "ensure_all_finite": "allow-nan"}
