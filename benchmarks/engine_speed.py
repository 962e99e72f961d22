"""One likelihood and one whole fit, against GPy and against bare LAPACK. Run it on an idle machine.

python benchmarks/engine_speed.py FOLDER [--quick]
"""

import time

import numpy as np
from harness import cached, options, table
from paper_data import PUBLISHED, load
from scipy.linalg import lapack
from scipy.stats import gmean

from boems_core.gp.fitting.fit import fit
from boems_core.gp.fitting.gpy_engine import GPyLikelihood
from boems_core.gp.fitting.problem import Problem, solver_of
from boems_core.gp.fitting.task import THOROUGH, FitTask
from boems_core.gp.layout import Layout
from boems_core.gp.observations.observations import Observations
from boems_core.gp.priors import priors_from
from boems_core.gp.solvers.scoring import scoring_for
from boems_core.gp.threads import one_thread
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel

PRIORS = priors_from("wide")
SERIES_KERNELS = ("SE*PER + RQ + LIN", "SE", "SE + PER", "LIN*PER + SE", "RQ*PER + SE*LIN")
TABLE_KERNELS = ("SE_1*SE_5*RQ_8 + SE_6", "SE_1 + RQ_4 + SE_8")


def problem_and_kernels(folder, name):
    dataset = load(folder, name)
    return Problem.of(
        dataset, Observations.of(dataset), scoring_for(dataset, "dense")
    ), SERIES_KERNELS if dataset.is_series else TABLE_KERNELS


def median_seconds(calls, repeats):
    """The calls take turns, so that a change in the machine's speed falls on all alike."""
    seconds = np.empty((repeats, len(calls)))
    for repeat in range(repeats):
        for place, call in enumerate(calls):
            call()  # so that each starts with its own data in the cache
            started = time.perf_counter()
            call()
            seconds[repeat, place] = time.perf_counter() - started
    return np.median(seconds, axis=0)


def one_likelihood(problem, kernel, repeats):
    layout, rows = Layout(parse_kernel(kernel)), len(problem.rows.y)
    theta = layout.prior(PRIORS).mean
    bound, gpy = solver_of(problem).bind(layout), GPyLikelihood(layout, problem.rows.x, problem.rows.y)
    matrix = covariance(layout.tree_at(theta), problem.rows.x) + layout.noise_scale(theta) * np.eye(rows)
    square, packed = np.asfortranarray(matrix), lapack.dtrttf(matrix)[0]

    def ours():
        point = bound(theta)
        return point.value, point.gradient()

    bare = [
        lambda: lapack.dpotri(lapack.dpotrf(square)[0], overwrite_c=True),
        lambda: lapack.dpftri(rows, lapack.dpftrf(rows, packed)[0], overwrite_a=True),
    ]
    own, theirs, *lapacks = median_seconds([ours, lambda: gpy(theta), *bare], repeats)
    found, expected = np.hstack(ours()), np.hstack(gpy(theta))
    difference = np.max(np.abs(found - expected) / np.maximum(np.abs(expected), 1))
    return [rows, f"{theirs / own:.1f}", f"{own / min(lapacks):.2f}", f"{difference:.0e}"]


def one_fit(problem, kernel):
    """Each engine's seconds, and the log posterior at which it ends."""
    outcome = []
    for engine in ("fast", "gpy"):
        started = time.perf_counter()
        found = fit(FitTask(problem, parse_kernel(kernel), PRIORS, (0,), engine, effort=THOROUGH))
        seconds, layout = time.perf_counter() - started, Layout(found.tree)
        prior = layout.prior(PRIORS).log_density(layout.theta(found.noise.scale))
        outcome.append([seconds, found.loglik * len(problem.rows.y) + prior])
    return outcome


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--likelihood-only", action="store_true")
    arguments = parser.parse_args()
    names = list(PUBLISHED)[: 1 if arguments.quick else None]
    tasks = {name: problem_and_kernels(arguments.data, name) for name in names}
    with one_thread():
        rows = [
            [name, *one_likelihood(problem, kernels[0], 3 if arguments.quick else 51)]
            for name, (problem, kernels) in tasks.items()
        ]
    print(table(["", "rows", "times as fast as GPy", "time over bare LAPACK's", "difference"], rows), flush=True)
    if not arguments.likelihood_only:
        fits = {
            name: np.array(
                [
                    cached("engine_speed", (name, kernel), lambda p=problem, k=kernel: one_fit(p, k))
                    for kernel in kernels[: 2 if arguments.quick else None]
                ]
            )
            for name, (problem, kernels) in tasks.items()
        }
        fits["all"] = np.concatenate(list(fits.values()))
        rows = [
            [name, len(f), f"{gmean(f[:, 1, 0] / f[:, 0, 0]):.0f}", (f[:, 0, 1] > f[:, 1, 1] - 0.1).sum()]
            for name, f in fits.items()
        ]
        print(table(["", "fits", "times as fast as GPy", "as high, to 0.1 in log posterior"], rows))
