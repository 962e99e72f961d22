"""Data from kernels that nobody chose: random trees of the whole grammar, with values from the priors.

A draw is kept only if its rows can show its structure: without any one of its base kernels, a fit loses evidence.
"""

import numpy as np

from boems_core.base.errors import NumericalError
from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import LIGHT, FitTask
from boems_core.gp.layout import Layout
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.priors import priors_from
from boems_core.gp.rows import Rows
from boems_core.kernels.covariance import covariance
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.scales import scaled
from boems_core.kernels.simplify import simplify
from boems_core.kernels.tree import Base, ChangePoint, base, leaves, parametrized, replace, size, walk
from boems_core.search.pruning import without

ROWS, TABLE_INPUTS = 120, 5
SIZES = (3, 4, 5)
SHOWN = 4.0  # in log evidence
OPERATORS = (0.4, 0.4, 0.2)  # the chances of a sum, a product and a changepoint


def random_tree(count, bases, changes, rng):
    if count == 1:
        return bases[rng.integers(len(bases))]
    split = int(rng.integers(1, count))
    left, right = random_tree(split, bases, changes, rng), random_tree(count - split, bases, changes, rng)
    chances = np.array(OPERATORS) * (1, 1, changes)
    return (left + right, left * right, ChangePoint((left, right)))[rng.choice(3, p=chances / chances.sum())]


def is_shown(tree, noise, rows, priors, rivals):
    """`rivals` are trees without one of its parts. The first test needs no fit, and refuses most."""
    problem = Problem((rows.y.tobytes(),), rows, ())

    def misfit(one):
        factor = np.linalg.cholesky(covariance(one, rows.x) + noise * np.eye(ROWS))
        return ROWS / 2 * np.log((np.linalg.solve(factor, rows.y) ** 2).sum()) + np.log(np.diag(factor)).sum()

    def evidence(one):
        return ROWS * fit(FitTask(problem, one, priors, (0,), noise=Noise(scale=noise), effort=LIGHT)).laplace

    own = misfit(tree)
    if any(misfit(one) < own + SHOWN for one in rivals):
        return False
    own = evidence(tree)
    return all(evidence(one) < own - SHOWN for one in rivals)


def drawn(seed, names, is_table, plugin=None):
    """Standardized inputs, their target, and the kernel with its values. It holds the `plugin`, if one is named."""
    rng, priors = np.random.default_rng(seed), priors_from("wide" if is_table else "forecasting")
    x = rng.uniform(size=(ROWS, TABLE_INPUTS)) if is_table else np.arange(float(ROWS))[:, None]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    bases = list(dict.fromkeys(base(name, dim) for name in names if name != "CP" for dim in range(x.shape[1])))
    wanted = SIZES[seed[-1] % len(SIZES)]
    while True:
        shape = simplify(random_tree(wanted, bases, "CP" in names, rng))
        if size(shape) < wanted or (plugin and plugin not in [leaf.name for leaf in leaves(shape)]):
            continue
        prior = (layout := Layout(shape)).prior(priors)
        theta = rng.normal(prior.mean, prior.spread)
        tree, noise = layout.tree_at(theta), layout.noise_scale(theta)
        periods = [node.get(name) or 1 for node in parametrized(tree) for name in ("period", "wavelength")]
        if min(periods) < 2.5 * np.ptp(x) / ROWS:
            continue
        y = np.linalg.cholesky(covariance(tree, x) + noise * np.eye(ROWS)) @ rng.standard_normal(ROWS)
        tree, noise, y = scaled(tree, 1 / y.var()), noise / y.var(), (y - y.mean()) / y.std()
        placed = [(path, node) for path, node in walk(tree) if isinstance(node, Base)]
        rivals = [without(tree, {path}) for path, _ in placed]
        # A plug-in must also be more than a drift under another name.
        for path, leaf in (one for one in placed if one[1].name == plugin):
            drift = {"variance": leaf["variance"], "lengthscale": min(leaf["decay"], leaf["wavelength"] / 4)}
            rivals += [replace(tree, path, base(name, **drift)) for name in ("SE", "MAT12", "MAT32")]
        try:
            if is_shown(tree, noise, Rows(x, y, None if is_table else 0), priors, rivals):
                return x if is_table else x[:, 0], y, kernel_text(tree, values=True)
        except NumericalError:
            continue
