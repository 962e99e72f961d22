"""On a long series, the opening's later models start from the values of the first."""

import numpy as np
import pandas as pd
import pytest

from boems_core import search_kernels
from boems_core.kernels.tree import leaves

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS = pd.date_range("2022-01-01", periods=640)
RNG = np.random.default_rng(0)
COURSE = np.array([0, 0.1, 0.2, 0.1, 0.3, 0.9, -0.8])[DAYS.day_of_week] + np.linspace(0, 2, len(DAYS))
ERRORS = RNG.normal(0, 0.1, len(DAYS))


def searched(y, budget, **settings):
    told = []
    run = search_kernels(DAYS, y, budget=budget, workers=1, holidays="none", callback=told.append, **settings)
    return run, told


@pytest.mark.parametrize(("y", "transform"), [(np.exp(COURSE + ERRORS), "log"), (1.5 + COURSE + ERRORS, "none")])
def test_the_likelier_transform_leads_and_the_other_follows(y, transform):
    first, second = searched(y, 2)[1]
    assert first.transform == transform != second.transform and first.score > second.score
    assert first.kernel == second.kernel


def test_a_rival_from_the_first_models_values_ends_about_as_high_as_a_fit_of_its_own():
    y = 5 + COURSE + ERRORS + np.cumsum(RNG.normal(0, 0.03, len(DAYS)))
    rival = searched(y, 2, transform="none")[1][1]
    alone = searched(y, 1, transform="none", start=rival.kernel)[1][0]
    assert "DAMP" in rival.kernel and (alone.score - rival.score) * len(y) < 5


@pytest.mark.parametrize("payday", [0.0, 1.0])
def test_the_days_of_the_month_stay_in_the_opening_only_if_the_first_model_needs_them(payday):
    first, rival = searched(5 + COURSE + ERRORS + payday * (DAYS.day == 15), 2, transform="none")[1]
    assert "DOM" in first.kernel and ("DOM" in rival.kernel) == bool(payday)


def test_the_rivals_come_before_the_plain_models_and_keep_each_of_two_pulses():
    steps = np.arange(len(DAYS))
    y, told = ERRORS + 3 * (steps % 43 == 4) - 3 * (steps % 61 == 9), []
    search_kernels(steps, y, budget=3, workers=1, transform="none", callback=told.append)
    for rival in told[1:]:
        periods = [leaf["period"] * steps.std() for leaf in leaves(rival.tree) if leaf.name == "PER"]
        assert "DAMP" in rival.kernel and periods == pytest.approx([43, 61], rel=0.01)


def test_an_opening_that_is_stopped_anywhere_goes_on_as_an_unbroken_one():
    y = np.exp(COURSE + ERRORS)
    whole = searched(y, 9)[0].history[["kernel", "score"]]
    for stop in (1, 2, 4):
        assert searched(y, stop)[0].resume(budget=9, workers=1).history[["kernel", "score"]].equals(whole)
