"""The distributions and the periodogram, against SciPy's."""

import numpy as np
import pytest
from scipy import integrate, signal, stats

from boems_core.gp.observations.members import Bell, Dispersion, Tally
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import LOGARITHM, ROOT, UNCHANGED, Bounded
from boems_core.gp.periodogram import is_regular, lomb_scargle


def bell(centre, spread, transform=UNCHANGED):
    return Bell(np.array([centre]), np.array([spread]), transform)


@pytest.mark.parametrize(
    "transform", [UNCHANGED, LOGARITHM, ROOT, Bounded(0, 9), Bounded(low=1), Bounded(high=9)], ids=str
)
def test_a_transforms_density_moments_and_code_agree(transform):
    one = bell(1.5, 0.25, transform)
    y = np.linspace(one.quantile(1e-12)[0], one.quantile(1 - 1e-12)[0], 4001)
    density = np.exp(one.log_density(y))
    mass, mean, square = (integrate.simpson(density * y**power, x=y) for power in range(3))
    assert (mass, mean, square - mean**2) == pytest.approx((1, *np.ravel(one.moments())), rel=1e-4)
    forward, inverse = transform.code
    assert eval(forward) == pytest.approx(z := transform.forward(y)) and eval(
        inverse, {"np": np, "z": z}
    ) == pytest.approx(y)


@pytest.mark.parametrize(
    ("ratio", "excess", "reference"),
    [(1, 0, stats.poisson(6)), (1, 0.5, stats.nbinom(2, 0.25)), (0.41, 0, stats.binom(11, 6 / 11))],
)
def test_counts_are_poisson_negative_binomial_or_binomial(ratio, excess, reference):
    tally, counts = Tally(bell(6, 1), Dispersion(ratio, excess, 1)), np.arange(10.0)
    assert tally.cdf(counts) == pytest.approx(reference.cdf(counts), abs=1e-5)
    assert tally.log_density(counts) == pytest.approx(reference.logpmf(counts), abs=1e-4)
    twice = Predictive((tally, tally), np.array([0.5, 0.5]), low=0.0)
    for level in (0.001, 0.025, 0.5, 0.975):
        assert tally.quantile(level) == twice.quantile(level) == reference.ppf(level)


def test_what_would_pass_a_limit_stays_at_it():
    kept = Predictive((bell(0.5, 1),), np.ones(1), low=0.0, high=2.0)
    assert kept.interval() == (0, 2) and kept.median == 0.5
    assert kept.mean == pytest.approx(stats.norm(0.5).expect(lambda y: np.clip(y, 0, 2)))


def test_lomb_scargle_is_scipys():
    rng = np.random.default_rng(0)
    x, y, weights = np.sort(rng.uniform(0, 50, 60)), rng.normal(size=60), rng.uniform(0.1, 1, 60)
    frequency, power = lomb_scargle(x, y, weights)
    centred = y - np.average(y, weights=weights)
    expected = signal.lombscargle(x, centred, 2 * np.pi * frequency, normalize=True, weights=weights)
    assert power == pytest.approx(expected * 59 / 2, abs=1e-3) and frequency[-1] > 15


def test_gaps_and_months_are_regular_and_random_times_are_not():
    rng, months = np.random.default_rng(0), np.arange(60).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    assert is_regular(months) and is_regular(np.flatnonzero(rng.random(200) < 0.8).astype(float))
    assert not is_regular(rng.uniform(0, 100, 100)) and not is_regular(np.arange(100) + rng.uniform(0, 0.4, 100))
