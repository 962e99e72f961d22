"""The grid solver's speed: one step beside the dense solver and GPy, and whole fits beside GPy's.

python benchmarks/grid_speed.py ABCD [--quick]

Times are processor times.
"""

import time

import numpy as np
from harness import cached, options, table
from scipy.stats import gmean

from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.gpy_engine import GPyLikelihood
from boems_core.gp.fitting.problem import Problem
from boems_core.gp.fitting.task import THOROUGH, FitTask
from boems_core.gp.layout import Layout
from boems_core.gp.observations.observations import Observations
from boems_core.gp.priors import priors_from
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.scoring import scoring_for
from boems_core.gp.threads import one_thread
from boems_core.kernels.parse import parse_kernel
from boems_core.reading.loading import load_dataset

PRIORS = priors_from("wide")
KERNEL = "SE*PER + RQ + LIN"
FITTED = (KERNEL, "SE", "SE + PER", "LIN*PER + SE", "RQ*PER + SE*LIN")
MONTHLY = ("gas-production", "sulphuric", "unemployment")


def rows_of(size, gaps=0):
    rng = np.random.default_rng(0)
    days = np.sort(rng.permutation(size + gaps)[gaps:])
    return Rows((days[:, None] - days.mean()) / days.std(), np.sin(days / 3) + rng.normal(0, 0.3, size), 0)


def least_seconds(calls, repeats):
    """The calls take turns, so that a change in the machine's speed falls on all alike."""

    def seconds(call):
        started = time.process_time()
        call()
        return time.process_time() - started

    return np.min([[min(seconds(call), seconds(call)) for call in calls] for _ in range(repeats)], axis=0)


def one_step(size, gaps, repeats):
    rows, layout = rows_of(size, gaps), Layout(parse_kernel(KERNEL))
    theta, grid = layout.prior(PRIORS).mean, solver_for(rows).bind(layout)

    def step(likelihood):
        point = likelihood(theta)
        return point.gradient(), point.curvature()

    if size > 2_000:
        return [f"{1e3 * least_seconds([lambda: step(grid)], repeats)[0]:.1f}", "", ""]
    dense, gpy = DenseSolver(rows).bind(layout), GPyLikelihood(layout, rows.x, rows.y)
    calls = [lambda: step(grid), lambda: step(dense), lambda: grid(theta).gradient(), lambda: gpy(theta)]
    ours, theirs, slope, their_slope = least_seconds(calls, repeats)
    return [f"{1e3 * ours:.1f}", f"{theirs / ours:.1f}", f"{their_slope / slope:.0f}"]


def one_fit(dataset, kernel, engine):
    """Its seconds, and the log posterior at which it ends."""
    plan = scoring_for(dataset, "auto" if engine == "fast" else "dense", dense_rows=600)
    problem, started = Problem.of(dataset, Observations.of(dataset), plan), time.process_time()
    found = fit(FitTask(problem, parse_kernel(kernel), PRIORS, (0,), engine, effort=THOROUGH))
    seconds, layout = time.process_time() - started, Layout(found.tree)
    return seconds, found.loglik * len(dataset) + layout.prior(PRIORS).log_density(layout.theta(found.noise.scale))


def whole_fits(folder, names, kernels):
    fits = {}
    for name in names:
        data = load_dataset(folder / "abcd" / f"{name}-train.csv")
        fits[f"{name}, {len(data)} rows"] = np.array(
            [
                [
                    cached(f"grid_fits_{e}", (name, k), lambda d=data, k=k, e=e: one_fit(d, k, e))
                    for e in ("fast", "gpy")
                ]
                for k in kernels
            ]
        )
    fits["all"] = np.concatenate(list(fits.values()))
    return [
        [name, len(f), f"{gmean(f[:, 1, 0] / f[:, 0, 0]):.0f}", (f[:, 0, 1] > f[:, 1, 1] - 0.1).sum()]
        for name, f in fits.items()
    ]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", choices=("steps", "fits"))
    arguments = parser.parse_args()
    quick = arguments.quick
    with one_thread():
        if arguments.only != "fits":
            shapes = [(365, 0)] if quick else [(365, 0), (1_100, 0), (1_100, 30), (2_000, 0), (8_000, 0), (20_000, 0)]
            rows = [[f"{size:,}", gaps, *one_step(size, gaps, 1 if quick else 3)] for size, gaps in shapes]
            header = ["rows", "gaps", "ms a step", "times as fast as dense", "gradient, times as fast as GPy"]
            print(table(header, rows), flush=True)
    if arguments.only != "steps":
        rows = whole_fits(arguments.data, MONTHLY[-1:] if quick else MONTHLY, FITTED[1:2] if quick else FITTED)
        print(table(["", "fits", "times as fast as GPy", "as high, to 0.1 in log posterior"], rows))
