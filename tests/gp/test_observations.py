"""The distributions and the periodogram, against SciPy's."""

import numpy as np
import pytest
from scipy import integrate, signal, stats

from boems_core.gp.likelihoods.counts import NegativeBinomial
from boems_core.gp.observations.distributions import Normal
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import LOGARITHM, UNCHANGED, Bounded, Power, Root
from boems_core.gp.periodogram import is_regular, lomb_scargle


def normal(centre, spread, transform=UNCHANGED):
    return Normal(np.array([centre]), np.array([spread]), transform)


@pytest.mark.parametrize(
    "transform", [UNCHANGED, LOGARITHM, Root(), Power(0.4), Bounded(0, 9), Bounded(low=1), Bounded(high=9)], ids=str
)
def test_a_transforms_density_moments_and_code_agree(transform):
    one = normal(1.5, 0.25, transform)
    y = np.linspace(one.quantile(1e-12)[0], one.quantile(1 - 1e-12)[0], 4001)
    density = np.exp(one.log_density(y))
    mass, mean, square = (integrate.simpson(density * y**power, x=y) for power in range(3))
    assert (mass, mean, square - mean**2) == pytest.approx((1, *np.ravel(one.moments())), rel=1e-4)
    forward, inverse = transform.code
    assert eval(forward) == pytest.approx(z := transform.forward(y)) and eval(
        inverse, {"np": np, "z": z}
    ) == pytest.approx(y)


@pytest.mark.parametrize(("dispersion", "reference"), [(0, stats.poisson(6)), (0.5, stats.nbinom(2, 0.25))])
def test_counts_are_poisson_or_negative_binomial(dispersion, reference):
    one, counts = NegativeBinomial(np.array([6.0]), np.array([dispersion])), np.arange(10.0)
    assert one.cdf(counts) == pytest.approx(reference.cdf(counts), abs=1e-5)
    assert one.log_density(counts) == pytest.approx(reference.logpmf(counts), abs=1e-4)
    twice, levels = Predictive((one, one), np.array([0.5, 0.5]), low=0.0, is_whole=True), [0.001, 0.025, 0.5, 0.975]
    assert [one.quantile(level)[0] for level in levels] == [twice.quantile(level)[0] for level in levels]
    assert one.quantile(np.repeat(levels, 5)[:, None])[::5, 0].tolist() == reference.ppf(levels).tolist()


def test_what_would_pass_a_limit_stays_at_it():
    kept = Predictive((normal(0.5, 1),), np.ones(1), low=0.0, high=2.0)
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
