"""Tables: accuracy against peers, agreement of Vecchia's solver with the dense one, and time on many rows.

python benchmarks/tables.py FOLDER [--quick] [--only NAME ...]

FOLDER has paper/ with housing and concrete, and tables/ with NAME-train.csv, NAME-test.csv and peers.csv, which holds
the test RMSE of XGBoost and of a random forest.
"""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from harness import cached, options, table
from paper_data import load
from scipy.stats import spearmanr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from boems_core import KernelSearchRegressor
from boems_core.forecast.forecaster import Forecaster
from boems_core.gp.fitting.modes import find_mode
from boems_core.gp.fitting.task import CAREFUL, FitTask
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.solver import DenseSolver
from boems_core.reading.coordinates import encode_rows
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


def rmse(predicted, actual):
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def folded(model, dataset):
    with warnings.catch_warnings(action="ignore"):
        predicted = cross_val_predict(model, dataset.x, dataset.y, cv=KFold(5, shuffle=True, random_state=0))
    return rmse(predicted, dataset.y)


def dataset_of(frame):
    return load_dataset(Arrays(frame.drop(columns="target"), frame["target"]))


def tested(train, test, budget):
    """The RMSE, the share in the band of all rows and of the lowest and highest third of forecasts, and the seconds."""
    started, dataset, y = time.process_time(), dataset_of(train), test["target"].to_numpy()
    predictive = Forecaster(run_search(dataset, SearchSettings(budget=budget))).predictive(
        encode_rows(dataset, test, ())
    )
    lower, upper = predictive.interval(95)
    inside = ((lower <= y) & (y <= upper))[np.argsort(predictive.mean)]
    low, _, high = np.array_split(inside, 3)
    return [rmse(predictive.mean, y), inside.mean(), low.mean(), high.mean(), time.process_time() - started]


def agreement(train, test, budget):
    """Against the dense solver: the rank correlations of a search's likelihoods and of its blocks', and the RMSE."""
    dataset = dataset_of(train)
    result = run_search(
        dataset, SearchSettings(budget=budget, likelihood="gaussian", transform="none", outliers="keep")
    )
    rows, fits = result.best.problem.rows, [evaluation.fit for evaluation in result.ranked]
    solver, scored = DenseSolver(rows), np.array([fit.loglik * len(rows) for fit in fits])
    exact = [sum(solver.posterior(fit.tree, rows.variances(fit.noise.scale)).likelihood_terms) for fit in fits]
    in_blocks = scored - [fit.shortfall for fit in fits]
    # The dense solver goes on to its own peak.
    best, problem, layout = fits[0], result.best.problem, Layout(fits[0].tree)
    task = FitTask(problem, best.tree, result.setup.priors, (0,), noise=best.noise, effort=CAREFUL.from_its_values)
    theta, _ = find_mode(task, solver, layout, layout.prior(task.priors), np.random.default_rng(0))
    dense = solver.posterior(layout.tree_at(theta), layout.noise(theta, rows).variances)
    x, scaling = encode_rows(dataset, test), result.best.scaling
    means = result.best.latent(x).mean, dense.mean(scaling.inputs(x))
    ours, theirs = (rmse(scaling.y_mean + scaling.y_scale * mean, test["target"]) for mean in means)
    return [spearmanr(scored, exact).statistic, spearmanr(in_blocks, exact).statistic, ours / theirs]


def friedman(rows, seed):
    """His first function: five of ten inputs matter. The noise is 1."""
    rng = np.random.default_rng(seed)
    x = rng.random((rows, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return pd.DataFrame(x).add_prefix("x").assign(target=y + rng.normal(size=rows))


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", help="tables' names, agreement, 10000 or 100000")
    arguments = parser.parse_args()
    budget, most = (3, 1_200) if arguments.quick else (None, None)

    def chosen(names):
        return [name for name in names if str(name) in (arguments.only or [str(name)])]

    def measured(key, compute):
        return cached("tables", (*key, budget), compute)

    def split(name):
        return [pd.read_csv(arguments.data / "tables" / f"{name}-{part}.csv")[:most] for part in ("train", "test")]

    peers, rows = pd.read_csv(arguments.data / "tables" / "peers.csv", index_col=0), []
    for name in chosen(peers.index):
        error, *rest = measured([name], partial(tested, *split(name), budget))
        rows.append([name, error, error / peers.loc[name, ["xgboost", "forest"]].min(), *rest])
    for count in chosen([10_000, 100_000]):
        error, *rest = measured([count], partial(tested, friedman(most or count, 0), friedman(1_000, 1), budget))
        rows.append([f"Friedman, {count:,} rows", error, "", *rest])
    print(table(["", "RMSE", "over the better peer's", "in the band", "low third", "high third", "seconds"], rows))

    rows = []
    for name in ("kin8nm", "wages") if chosen(["agreement"]) else ():
        train, test = split(name)
        rows.append([name, *measured(["agreement", name], partial(agreement, train[:2_000], test, budget or 20))])
    print(table(["2,000 rows", "rank correlation", "of the blocks alone", "RMSE over the dense solver's"], rows))

    rows = []
    for name in chosen(["housing", "concrete"]):
        dataset = load(arguments.data / "paper", name).take(slice(50 if arguments.quick else None))
        ard = 1.0 * RBF(np.full(len(dataset.inputs), 3.0)) + WhiteKernel(0.1)
        models = {"BOEMS": KernelSearchRegressor(budget=budget)}
        if not arguments.only:
            models["ARD GP"] = make_pipeline(StandardScaler(), GaussianProcessRegressor(ard, normalize_y=True))
            models["XGBoost"] = XGBRegressor(n_jobs=1)
        rows.append([name, *(measured([name, label], partial(folded, one, dataset)) for label, one in models.items())])
    print(table(["5 folds", "BOEMS", "ARD GP", "XGBoost"], rows))
