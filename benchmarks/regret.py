"""How far each strategy's best model falls short of the best one known, in log evidence of all the rows.

All strategies get the same base kernels, priors, size cap and rows. The best model known is the best of the true
structure's fit and of every run in the cache, long ones included. To enter an earlier release, run this script with
its Python first: regret.py PAPER --entrants auto --label release --collect
"""

import inspect
import json
import time
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import structures
from harness import CACHE, cached, options, table
from scipy.stats import sem

from boems_core import fit_kernel, search_kernels

PAPER = {"tuning": ("airline", "mauna", "concrete"), "reported": ("solar", "methane", "housing")}
ENTRANTS = ("auto", "boems", "boms", "gpb", "cks", "random")
BUDGET, LONG_BUDGET, LONG_SEED = 50, 150, 9


def rows_of(folder, name, half):
    if name in structures.KINDS:
        return structures.drawn(name, half)
    frame = pd.read_csv(folder / f"{name}.csv")
    return structures.Drawn(frame.iloc[:, :-1], frame.iloc[:, -1], "")


def shared_settings(rows):
    inputs = np.reshape(rows.x, (len(rows.y), -1)).shape[1]
    settings = {"transform": "none", "priors": "forecasting" if inputs == 1 else "wide"}
    # The first release set no rows aside, and has no such setting.
    return inputs, settings | ({"outliers": "keep"} if "error" in inspect.signature(fit_kernel).parameters else {})


def searched(rows, entrant, seed, budget):
    """`entrant` is a strategy, and after colons the ingredients that it does without."""
    (strategy, *without), (inputs, settings) = entrant.split(":"), shared_settings(rows)
    kernels = "SE,RQ,PER,LIN,MAT12,MAT32,C,WN,CP" if inputs == 1 else "SE,RQ,LIN,MAT32,C"
    settings |= {"kernels": kernels, "max_size": 7 + 3 * inputs, "without": without}
    started = time.process_time()
    run = search_kernels(rows.x, rows.y, strategy, seed=seed, budget=budget, workers=1, **settings)
    history, seconds = run.history, time.process_time() - started
    return {
        "evidence": (len(rows.y) * history["score"].fillna(-1e3)).cummax().to_numpy(),
        "seconds": (seconds * history["seconds"] / history["seconds"].max()).to_numpy(),
        "kernel": run.best.kernel,
    }


def true_fit(rows):
    model = fit_kernel(rows.x, rows.y, rows.kernel, **shared_settings(rows)[1])
    return {"evidence": [len(rows.y) * model.score], "kernel": model.kernel}


def stored(half, name):
    """Every cached run on the dataset, by its label and its seed."""
    return {
        tuple(unquote(path.stem).split("-")): json.loads(path.read_text())
        for path in (CACHE / "regret" / half / name).glob("*.json")
    }


def shortfalls(half, names, label, seeds, moments):
    """(datasets, seeds, moments). `moments` gives a dataset's, each as an evaluation's place or as seconds."""
    found = []
    for name in names:
        runs = stored(half, name)
        best = max(run["evidence"][-1] for run in runs.values())
        found.append([[best - moment(runs, runs[label, str(seed)], seed) for moment in moments] for seed in seeds])
    return np.array(found)


def after(count):
    return lambda runs, run, seed: run["evidence"][:count][-1]


def by_seconds(share):
    """When this share of auto's time has passed. A search that ended sooner keeps its last score."""

    def moment(runs, run, seed):
        done = np.searchsorted(run["seconds"], share * runs["auto", str(seed)]["seconds"][-1], side="right")
        return run["evidence"][max(done - 1, 0)]

    return moment


def evaluations_to_release(half, names, seeds):
    """How many auto takes to come within 0.5 of the release's last score; one more than the budget if it never does."""
    runs = [stored(half, name) for name in names]
    pairs = [(one["auto", str(seed)], one["release", str(seed)]) for one in runs for seed in seeds]
    return [1 + np.searchsorted(ours["evidence"], theirs["evidence"][-1] - 0.5) for ours, theirs in pairs]


def report(half, names, labels, seeds, out):
    from recovery import components

    from boems_core.kernels.parse import parse_kernel

    drawn, rows = [name for name in names if name in structures.KINDS], []
    for label in labels:
        gaps = shortfalls(half, names, label, seeds, [after(17), after(BUDGET), by_seconds(1)]).mean(axis=(0, 1))
        runs = [(stored(half, name), str(seed)) for name in drawn for seed in seeds]
        kernels = [[parse_kernel(one[key]["kernel"]) for key in ((label, seed), ("truth", "0"))] for one, seed in runs]
        recovered = sum(components(found) == components(true) for found, true in kernels)
        seconds = np.mean([stored(half, name)[label, str(seed)]["seconds"][-1] for name in names for seed in seeds])
        rows.append([label, *(f"{gap:.1f}" for gap in gaps), f"{recovered} of {len(runs)}", f"{seconds:.1f}"])
    print(table(["", "after 17", "after 50", "at auto's seconds", "true structure", "seconds"], rows))
    each = [shortfalls(half, names, label, seeds, [after(BUDGET)]).mean(axis=(1, 2)) for label in labels]
    found = [f"`{stored(half, name)['auto', '0']['kernel']}`" for name in names]
    print(table(["after 50", *labels, "auto found"], zip(names, *np.round(each, 1).astype(str), found, strict=True)))
    if "release" in labels:
        counts = evaluations_to_release(half, names, seeds)
        print(f"Evaluations to the release's last score: median {np.median(counts):.0f}, mean {np.mean(counts):.1f}")
    if out:
        plot(half, names, labels, seeds, out)


def report_long(half, names, labels):
    """A quick strategy has used up its 50 evaluations before auto has, so this gives it the longer time."""
    rows = []
    for label in labels:
        runs = [stored(half, name)[f"long_{label}", str(LONG_SEED)] for name in names]
        gap = shortfalls(half, names, f"long_{label}", [LONG_SEED], [after(LONG_BUDGET)]).mean()
        rows.append([label, f"{gap:.1f}", f"{np.mean([run['seconds'][-1] for run in runs]):.1f}"])
    print(table(["", f"after {LONG_BUDGET}", "seconds"], rows))


def report_differences(half, names, labels, seeds):
    first, *others = (shortfalls(half, names, label, seeds, [after(BUDGET)]).mean(axis=(1, 2)) for label in labels)
    rows = [
        [label, f"{np.mean(one - first):.1f} ± {sem(one - first):.1f}"]
        for label, one in zip(labels[1:], others, strict=True)
    ]
    print(table(["", f"behind {labels[0]}, with the standard error over datasets"], rows))


def plot(half, names, labels, seeds, out):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
    counts, shares = np.arange(1, BUDGET + 1), np.linspace(0.02, 1, 50)
    views = ((counts, after, "evaluations"), (shares, by_seconds, "time, as a share of auto's"))
    for axis, (steps, moment, title) in zip(axes, views, strict=True):
        for label in labels:
            gaps = shortfalls(half, names, label, seeds, list(map(moment, steps))).mean(axis=(0, 1))
            axis.semilogy(steps, gaps, label=label, linewidth=2.5 if label == "auto" else 1.2)
        axis.set_xlabel(title)
        axis.set_yticks([3, 10, 30, 100], ["3", "10", "30", "100"])
    axes[0].set_ylabel("mean shortfall in log evidence")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right")
    figure.savefig(out, dpi=110)


def main():
    parser = options(__doc__)
    parser.add_argument("--half", choices=structures.HALVES, default="reported")
    parser.add_argument("--entrants", nargs="+", default=ENTRANTS, help="such as auto:evolution, for an ablation")
    parser.add_argument("--label", help="another name for the one entrant")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="a pattern for the datasets' names")
    parser.add_argument("--long", action="store_true", help=f"add a run of {LONG_BUDGET} to the references")
    parser.add_argument("--collect", action="store_true", help="only fill the cache")
    parser.add_argument("--out", type=Path, help="an image of the curves")
    given = parser.parse_args()
    half, seeds = given.half, range(1 if given.quick else given.seeds)
    names = pd.Series([*structures.KINDS, *PAPER[half]])
    names = names[names.str.contains(given.only)].tolist()[: 1 if given.quick else None]
    labels = [given.label or entrant.replace(":", "_without_") for entrant in given.entrants]
    for name in names:
        rows, folder = rows_of(given.data, name, half), f"regret/{half}/{name}"
        if rows.kernel and not given.collect:
            cached(folder, ["truth", 0], lambda rows=rows: true_fit(rows))
        for entrant, label in zip(given.entrants, labels, strict=True):
            runs = [(label, seed, BUDGET) for seed in seeds] + [(f"long_{label}", LONG_SEED, LONG_BUDGET)] * given.long
            for title, seed, budget in runs:
                cached(folder, [title, seed], lambda r=rows, e=entrant, s=seed, b=budget: searched(r, e, s, b))
    if not given.collect:
        has_release = all(("release", str(seed)) in stored(half, name) for name in names for seed in seeds)
        report(half, names, labels + ["release"] * has_release, seeds, given.out)
        if len(names) > 1:
            report_differences(half, names, labels, seeds)
        if given.long:
            report_long(half, names, labels)


if __name__ == "__main__":
    main()
