"""The state-space solver on irregular rows with error bars: its exactness, its speed beside celerite2, and searches.

python benchmarks/state_space.py [--quick] [--only exactness|celerite2|searches]

Times are processor times. That of a search is the whole command's.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from grid_exactness import QUANTITIES, REGIMES, answers, differences, random_layout
from grid_speed import least_seconds
from harness import cached, options, table

from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.choice import solver_for
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.gp.solvers.state_space.solver import StateSpaceSolver
from boems_core.gp.threads import one_thread
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel

PERIOD = 13.7


def compared(regime, seed):
    """The differences from the dense solver, or None if the case was handed over."""
    rng = np.random.default_rng(seed)
    layout, noise = random_layout(regime, rng, lambda _: True)
    x = np.sort(rng.uniform(-1.8, 1.8, 630))[:, None]
    rows = Rows(x[:600], np.zeros(600), 0, noise * 10 ** rng.uniform(-1, 1, 600))
    matrix = covariance(layout.tree, rows.x) + np.diag(rows.variances(noise))
    rows = replace(rows, y=np.linalg.cholesky(matrix) @ rng.normal(size=600))
    with suppress(NumericalError):
        ours, dense = (answers(solver(rows), layout, noise, x[600:])[0] for solver in (StateSpaceSolver, DenseSolver))
        return differences(ours, dense, len(rows))
    return None


def measurements(count):
    """A cycle with two harmonics on a slow wave, five rows to a unit of time."""
    rng = np.random.default_rng(0)
    times, errors = np.sort(rng.uniform(0, count / 5, count)), rng.uniform(0.2, 1, count)
    signal = np.sin(2 * np.pi * times / PERIOD) + 0.4 * np.cos(4 * np.pi * times / PERIOD) + 0.5 * np.sin(times / 90)
    return pd.DataFrame({"time": times, "flux": signal + errors * rng.normal(size=count), "error": errors})


def beside_celerite(count):
    from celerite2 import GaussianProcess, terms

    times, y, errors = measurements(count).to_numpy().T.copy()
    layout = Layout(parse_kernel("MAT12(variance=1, lengthscale=50) + MAT12(variance=0.3, lengthscale=2)"))
    likelihood, rng = solver_for(Rows(times[:, None], y, 0, errors**2)).bind(layout), np.random.default_rng(0)
    theta = layout.theta(0.1)

    def ours():
        return likelihood(theta + 1e-13 * rng.random()).value  # new values, so that nothing is reused

    def theirs():
        kernel = terms.RealTerm(a=1.0, c=1 / 50) + terms.RealTerm(a=0.3, c=1 / 2)
        return GaussianProcess(kernel, t=times, diag=errors**2 + 0.1).log_likelihood(y)

    own, their = least_seconds([ours, theirs], 10)
    return [f"{1e3 * own:.2f}", f"{own / their:.1f}", f"{abs(ours() / theirs() - 1):.0e}"]


def searched(count, budget):
    with tempfile.TemporaryDirectory() as folder:
        measurements(count).to_csv(file := Path(folder, "flux.csv"), index=False)
        command = ["search", file, "--x", "time", "--y", "flux", "--error", "error", "--budget", budget]
        command += ["--workers", 1, "--json", "--out", Path(folder, "run.jsonl")]
        with subprocess.Popen(
            [sys.executable, "-m", "boems_core", *map(str, command)], stdout=subprocess.PIPE
        ) as child:
            printed, usage = child.stdout.read(), os.wait4(child.pid, 0)[2]
    return json.loads(printed) | {"processor": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss // 1024}


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--only", choices=("exactness", "celerite2", "searches"))
    arguments = parser.parse_args()
    quick, lines = arguments.quick, []
    if arguments.only in (None, "exactness"):
        for regime in REGIMES:
            with one_thread():
                seeds = range(2 if quick else 20)
                cases = [cached("state_space", (regime, s), lambda r=regime, s=s: compared(r, s)) for s in seeds]
            kept = np.reshape(list(filter(None, cases)), (-1, len(QUANTITIES)))
            lines.append([regime, f"{len(kept)} of {len(cases)}", *(f"{d:.0e}" for d in kept.max(axis=0, initial=0))])
        print(table(["largest difference", "taken", *QUANTITIES], lines), flush=True)
    if arguments.only in (None, "celerite2"):
        with one_thread():
            lines = [[f"{n:,}", *beside_celerite(n)] for n in ((2_000,) if quick else (2_000, 5_000, 20_000, 100_000))]
        print(table(["rows", "ms a likelihood", "over celerite2's", "difference"], lines), flush=True)
    if arguments.only in (None, "searches"):
        lines = []
        for shape in [(1_200, 3)] if quick else [(5_000, 50), (50_000, 50), (100_000, 6)]:
            run = cached("state_space_searches", shape, lambda shape=shape: searched(*shape))
            found = [run["approximate"], run["kernel"], run["parameters"].get("PER.period")]
            lines.append([*shape, round(run["processor"]), run["megabytes"], *found])
        print(table(["rows", "models", "seconds", "MB", "approximate", "best model", f"period ({PERIOD})"], lines))
