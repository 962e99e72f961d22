"""The grid solver against the dense one, on random trees, gaps and repeats, and near the noise floor.

python benchmarks/grid_exactness.py [--quick]
"""

import numpy as np
from harness import cached, options, table

from boems_core.base.errors import NumericalError
from boems_core.gp.layout import NOISE_FLOOR, Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.grid.likelihood import GridPoint
from boems_core.gp.solvers.terms import suits_a_grid
from boems_core.gp.threads import one_thread
from boems_core.kernels.covariance import covariance
from boems_core.kernels.tree import base, map_nodes
from boems_core.search.grammar import Grammar

GRAMMAR = Grammar(tuple(map(base, ("SE", "RQ", "PER", "LIN", "MAT12", "MAT32", "C", "WN"))), (0,), 10)
# The ranges of the noise and of the lengthscales, where the times have a deviation of 1.
REGIMES = {
    "usual": ((1e-3, 1.0), (0.05, 10.0)),
    "quiet": ((1e-5, 1e-3), (0.05, 10.0)),
    "at the floor, very smooth": ((1.01 * NOISE_FLOOR, 1e-5), (3.0, 100.0)),
}
QUANTITIES = ("likelihood", "gradient", "forecast", "covariance", "leave-one-out")


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_layout(regime, rng, suits):
    """A tree that `suits`, with values, and a noise."""
    noises, lengths = REGIMES[regime]
    while not (tree := GRAMMAR.admitted(GRAMMAR.random_tree(rng) + GRAMMAR.random_walk(rng))) or not suits(tree):
        pass
    ranges = {"variance": (0.1, 2.0), "length": lengths, "plain": (0.5, 3.0)}
    named = {"period": (0.02, 1.0), "width": (0.01, 0.3)}

    def drawn(p):
        return rng.normal() if p.role == "position" else log_uniform(rng, *named.get(p.name, ranges[p.role]))

    layout = Layout(map_nodes(tree, lambda _, node: node.with_values({p.name: drawn(p) for p in node.parameters})))
    return layout, log_uniform(rng, *noises)


def random_case(regime, rng):
    layout, noise = random_layout(regime, rng, lambda tree: suits_a_grid(tree, 0))
    ticks = np.arange(size := int(rng.integers(1_000, 1_500)))
    is_kept = (rng.random(size) > rng.choice([0, 0.01, 0.05])) & (abs(ticks - size // 3) >= rng.choice([0, 5, 30]))
    is_kept &= ticks % 7 < rng.choice([7, 7, 5])
    ticks = np.sort(np.append(ticks[is_kept], rng.choice(ticks[is_kept], rng.choice([0, 5]))))
    x = (np.append(ticks, size + np.arange(30))[:, None] - ticks.mean()) / ticks.std()
    matrix = covariance(layout.tree, x[:-30]) + noise * np.eye(len(ticks))
    return layout, noise, Rows(x[:-30], np.linalg.cholesky(matrix) @ rng.normal(size=len(ticks)), 0), x[-30:]


def answers(solver, layout, noise, future):
    point = solver.bind(layout)(layout.theta(noise))
    posterior = solver.posterior(layout.tree, solver.rows.variances(noise))
    return [point.value, point.gradient(), *posterior.joint(future), posterior.leave_one_out[0]], point


def compared(regime, seed):
    """Whether the grid solver kept the case, its differences, and the dense solver's from itself in another order."""
    rng = np.random.default_rng(seed)
    layout, noise, rows, future = random_case(regime, rng)
    try:
        dense = answers(DenseSolver(rows), layout, noise, future)[0]
        mirrored = Rows(np.column_stack([rows.x, rng.random(len(rows))])[::-1], rows.y[::-1])
        other = answers(DenseSolver(mirrored), layout, noise, np.column_stack([future, future]))[0]
    except NumericalError:
        return None
    other[-1] = other[-1][::-1]
    ours, point = answers(solver_for(rows), layout, noise, future)
    return isinstance(point, GridPoint), differences(ours, dense, len(rows)), differences(other, dense, len(rows))


def differences(found, dense, count):
    """The likelihood and its slopes are sums over the rows, and the other values are of a size near 1."""
    least = [count, count, 1, 1, 1]
    return [np.max(np.abs(a - b)) / max(np.max(np.abs(b)), c) for a, b, c in zip(found, dense, least, strict=True)]


if __name__ == "__main__":
    count, rows = 2 if options(__doc__, data=False).parse_args().quick else 20, []
    for regime in REGIMES:
        with one_thread():
            cases = [cached("grid_exactness", (regime, s), lambda r=regime, s=s: compared(r, s)) for s in range(count)]
        kept, ours, dense = zip(*filter(None, cases), strict=True)
        rows.append([regime, f"{sum(kept)} of {len(kept)}", *(f"{most:.0e}" for most in np.max(ours, axis=0))])
        rows.append(["the dense one, rows reversed", "", *(f"{most:.0e}" for most in np.max(dense, axis=0))])
    print(table(["largest difference", "on the grid", *QUANTITIES], rows))
