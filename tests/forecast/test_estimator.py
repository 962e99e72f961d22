import numpy as np
import pytest
from examples import table
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from boems_core import KernelSearchRegressor


def test_scikit_learns_own_checks(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    for estimator, check in estimator_checks_generator(KernelSearchRegressor(budget=1)):
        check(estimator)


def test_it_works_in_a_pipeline_and_in_cross_validation():
    data, model = table(90), make_pipeline(StandardScaler(), KernelSearchRegressor(budget=4))
    assert cross_val_score(model, data.x, data.y, cv=3).min() > 0.9
    unseen = table(seed=1)
    mean, std = model.fit(data.x, data.y).predict(unseen.x, return_std=True)
    assert np.median(std) == pytest.approx(0.1, rel=0.4)  # the table's noise
    assert np.sqrt(np.mean(((mean - unseen.y) / std) ** 2)) == pytest.approx(1, abs=0.3)
