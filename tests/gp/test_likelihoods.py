"""Each likelihood's evidence and predictions, against GPy, a Markov chain and sums over all cases."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, logsumexp

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.likelihoods.amounts import Censored
from boems_core.gp.likelihoods.changing import Swing, factors
from boems_core.gp.likelihoods.interface import Latent, Noise
from boems_core.gp.likelihoods.own import own_likelihood
from boems_core.gp.likelihoods.propagation import approximation_of
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.gp.observations.observations import Observations, Observed, Target
from boems_core.gp.observations.transforms import UNCHANGED, Angle, Power, Rate
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel

TREE = parse_kernel("SE(variance=1, lengthscale=0.7)")
X = np.linspace(-1.5, 1.5, 12)[:, None]
K = covariance(TREE, X, X) + 1e-9 * np.eye(len(X))
F = np.sin(2 * X[:, 0])


def approximated(y, transform, noise, y_scale=1.0, **target):
    scaling = Scaling(np.zeros(1), np.ones(1), 0.0, y_scale)
    observations = Observations(scaling, transform, Target(**target), noise.likelihood)
    observed = Observed(observations, Dataset(X, np.asarray(y, float), (Column("x"),)))
    found = approximation_of(DenseSolver(observed.rows), observed, TREE, noise).settled()
    posterior = DenseSolver(found.sites).posterior(TREE, found.sites.variances(found.likelihood.scale))
    return found, found.point.value + found.correction - len(y) * np.log(np.std(y)), *posterior.latent(X)


def sampled(log_density, chains=400, stages=600):
    """The log evidence, and the function's mean and variance: annealed importance sampling from the prior."""
    rng, factor = np.random.default_rng(0), np.linalg.cholesky(K)
    f, weights, kept = rng.standard_normal((chains, len(X))) @ factor.T, np.zeros(chains), []
    heats, now = np.append(np.linspace(0, 1, stages) ** 3, np.ones(stages)), log_density(f).sum(axis=1)
    for before, heat in itertools.pairwise(heats):
        weights += (heat - before) * now
        for _ in range(3):
            step = rng.uniform(0.05, 0.7)
            other = np.sqrt(1 - step**2) * f + step * rng.standard_normal(f.shape) @ factor.T
            then = log_density(other).sum(axis=1)
            moves = np.log(rng.random(chains)) < heat * (then - now)
            f, now = np.where(moves[:, None], other, f), np.where(moves, then, now)
        kept.append(f)
    draws = np.vstack(kept[-stages // 2 :])
    return logsumexp(weights) - np.log(chains), draws.mean(axis=0), draws.var(axis=0)


def assert_agrees(found, reference):
    _, evidence, mean, variance = found
    assert evidence == pytest.approx(reference[0], abs=0.1)
    assert mean == pytest.approx(reference[1], abs=0.03) and variance == pytest.approx(reference[2], rel=0.12)


@pytest.mark.parametrize(("rate", "dispersion"), [(0.3, 1.0), (2.0, 0.3), (6.0, 1e-4)])
def test_counts_agree_with_a_markov_chain(rate, dispersion):
    y, size = np.random.default_rng(1).poisson(rate * np.exp(F)), 1 / dispersion
    found = approximated(y, Rate(), Noise("counts", 0.1, (dispersion,)))
    assert_agrees(found, sampled(lambda f: stats.nbinom._logpmf(y, size, size / (size + np.exp(f)))))


def test_poisson_counts_agree_with_gpys_laplace_approximation():
    import GPy

    y = np.random.default_rng(1).poisson(12 * np.exp(F))
    inference, kernel = GPy.inference.latent_function_inference.Laplace(), GPy.kern.RBF(1, 1.0, 0.7)
    theirs = GPy.core.GP(X, y[:, None].astype(float), kernel, GPy.likelihoods.Poisson(), inference_method=inference)
    _, evidence, mean, _ = approximated(y, Rate(), Noise("counts", 0.1, (1e-7,)))
    assert evidence == pytest.approx(theirs.log_likelihood(), abs=0.05)
    assert mean == pytest.approx(theirs.predict_noiseless(X)[0][:, 0], abs=0.05)


def test_amounts_agree_with_a_markov_chain():
    y = np.maximum(F + np.random.default_rng(2).normal(0, 0.5, len(F)), 0) ** 2
    slope = np.log(0.5 / np.sqrt(np.where(y > 0, y, 1)))

    def log_density(f):
        return np.where(y > 0, stats.norm.logpdf(np.sqrt(y), f, 0.5) + slope, stats.norm.logcdf(-f / 0.5))

    assert 3 < np.sum(y == 0) < 9
    assert_agrees(approximated(y, Power(0.5), Noise("amounts", 0.25)), sampled(log_density))


def test_an_angle_agrees_with_a_markov_chain():
    y = (30 * (F + 0.3 + np.random.default_rng(3).normal(0, 0.5, len(F)))) % 360
    turns = 360 * np.arange(-1, 2)[:, None, None]
    reference = sampled(lambda f: logsumexp(-0.5 * ((y + turns - 30 * f) / 15) ** 2, axis=0) - np.log(15 * 2.506628))
    assert y.max() > 300
    assert_agrees(approximated(y, Angle(), Noise("circular", 0.25), y_scale=30.0), reference)


def test_a_changing_noise_is_a_normal_distribution():
    swing, y = Swing("input", 0, -1.5, 3.0, (2.0, -1.0, 0.0, 0.5)), F + 0.1
    variances = 0.1 * factors([swing], X, F)
    assert variances[0] == pytest.approx(0.1 * np.exp(0.8 * (2 - 1 / 2 + 0.5 / 4)))
    evidence = approximated(y, UNCHANGED, Noise(scale=0.1, swings=(swing,)))[1]
    assert evidence == pytest.approx(stats.multivariate_normal(cov=K + np.diag(variances)).logpdf(y))


def test_heavy_tails_agree_with_the_sum_over_all_sets_of_outliers():
    y = F + np.random.default_rng(4).normal(0, 0.1, len(F)) + 4 * (np.arange(len(F)) == 5)
    found, evidence, mean, _ = approximated(y, UNCHANGED, Noise(scale=0.01, outliers=(5,)), has_outliers=True)
    width, rng, terms, means = abs(y[5] - found.cavity.mean[5]), np.random.default_rng(0), [], []
    for outliers in (rows for count in range(4) for rows in itertools.combinations(range(len(y)), count)):
        kept = ~np.isin(np.arange(len(y)), outliers)
        inner = K[kept][:, kept] + 0.01 * np.eye(kept.sum())
        gain = np.linalg.solve(inner, K[kept]).T
        f = rng.normal(gain @ y[kept], np.sqrt(np.diag(K - gain @ K[kept])), (500, len(y)))
        far = logsumexp(stats.cauchy.logpdf(y - f, scale=width)[:, ~kept].sum(axis=1)) - np.log(len(f))
        prior = betaln(1 + len(outliers), 30 + kept.sum()) - betaln(1, 30)
        terms.append(stats.multivariate_normal(cov=inner).logpdf(y[kept]) + far + prior)
        means.append(gain @ y[kept])
    assert evidence == pytest.approx(logsumexp(terms), abs=0.1)
    assert mean == pytest.approx(np.exp(terms - logsumexp(terms)) @ means, abs=0.02)


def test_a_likelihood_of_ones_own_agrees_with_a_markov_chain(monkeypatch):
    kind = own_likelihood("logistic", lambda value, width=0.3: stats.logistic(value, width), "identity")
    monkeypatch.setitem(LIKELIHOODS, "logistic", kind)
    y = F + np.random.default_rng(5).logistic(0, 0.3, len(F))
    found = approximated(y, UNCHANGED, Noise("logistic", 0.1, (0.3,)))
    assert_agrees(found, sampled(lambda f: stats.logistic._logpdf((y - f) / 0.3) - np.log(0.3)))


def test_a_predicted_count_has_the_variance_of_its_scatter_and_of_the_doubt_about_its_rate():
    likelihood = approximated(np.arange(12) % 4, Rate(), Noise("counts", 0.1, (0.3,)))[0].likelihood
    rate = stats.lognorm(0.5, scale=np.e)
    found = likelihood.distribution(X[:1], Latent(np.ones(1), np.full(1, 0.25)), None).moments()
    assert np.ravel(found) == pytest.approx([rate.mean(), rate.mean() + 0.3 * rate.moment(2) + rate.var()])


def test_the_moments_of_an_amount_count_its_zeros():
    first, second = (stats.norm(0.3, 1).expect(lambda z, n=n: z**n, lb=0) for n in (2, 4))
    found = Censored(np.full(1, 0.3), np.ones(1), Power(0.5)).moments()
    assert np.ravel(found) == pytest.approx([first, second - first**2], rel=1e-4)
