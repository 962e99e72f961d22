"""How far each strategy's best model falls short of the best one known, in log evidence of all the rows.

All strategies get the same base kernels, priors, size cap and rows. The best model known is the best of the true
structure's fit and of every run in the cache. The folder holds abcd/ and paper/. To enter an earlier release, first run
`regret.py FOLDER --entrants` to make the draws, and then with the release's Python:
regret.py FOLDER --entrants auto --label release --collect
"""

import inspect
import json
import re
import time
from urllib.parse import unquote

import numpy as np
import pandas as pd
import structures
from harness import CACHE, cached, options, table
from scipy.stats import sem

from boems_core import fit_kernel, register_kernel, search_kernels

REAL = {
    "tuning": ("airline", "mauna", "methane", "concrete"),
    "reported": ("solar", "wheat", "sulphuric", "call-centre", "wages", "housing"),
}
REAL_TABLES, REAL_ROWS = ("concrete", "housing"), 140
DRAWS = {"series": 36, "table": 8, "plug-in": 24}
GROUPS = {
    "draws": ("series", "table"),
    "plug-in": ("plug-in",),
    "real": ("real",),
    "kinds": ("kind",),
    "twins": ("twin",),
}
SERIES_KERNELS = ("SE", "RQ", "PER", "LIN", "MAT12", "MAT32", "C", "WN", "CP")
TABLE_KERNELS = ("SE", "RQ", "LIN", "MAT32", "C")
BUDGET, REACHED = 50, 2.0


def ringing(distance, decay, wavelength):
    """By these names it is neither a drift nor a cycle to the search."""
    return np.exp(-distance / decay) * np.cos(2 * np.pi * distance / wavelength)


def twin(distance, detail, wavelength):
    """PER's formula, under names that tell the search nothing."""
    return np.exp((np.cos(2 * np.pi * distance / wavelength) - 1) / detail**2)


register_kernel("RING", ringing, lengths=("decay", "wavelength"), smoothness=0.5)
register_kernel("TWIN", twin, lengths=("wavelength",))


def names_in(half):
    """Each begins with its sort."""
    drawn = [f"{sort} {number}" for sort, count in DRAWS.items() for number in range(count)]
    drawn += [f"twin {n}" for n in range(DRAWS["series"]) if "PER" in rows_of(None, f"series {n}", half).kernel]
    return [*drawn, *(f"real {name}" for name in REAL[half]), *(f"kind {kind}" for kind in structures.KINDS)]


def kernels_for(name, is_table):
    if name.startswith("twin"):
        return tuple(one.replace("PER", "TWIN") for one in SERIES_KERNELS)
    return TABLE_KERNELS if is_table else SERIES_KERNELS + ("RING",) * name.startswith("plug-in")


def rows_of(folder, name, half):
    sort, which = name.split(" ", 1)
    if sort == "kind":
        return structures.drawn(which, half)
    if sort == "twin":
        x, y, kernel = rows_of(folder, f"series {which}", half)
        return structures.Drawn(
            x, y, re.sub(r"PER(\([^)]*)lengthscale([^)]*)period", r"TWIN\1detail\2wavelength", kernel)
        )
    if which in REAL_TABLES:
        frame = pd.read_csv(folder / "paper" / f"{which}.csv").sample(REAL_ROWS, random_state=0)
        return structures.Drawn(frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy(), "")
    if sort == "real":
        file = folder / (f"paper/{which}.csv" if half == "tuning" else f"abcd/{which}-train.csv")
        return structures.Drawn(*pd.read_csv(file).tail(REAL_ROWS).to_numpy().T, "")

    def draw():
        import draws  # which an earlier release can't

        seed, is_table = [structures.HALVES.index(half), list(DRAWS).index(sort), int(which)], sort == "table"
        return draws.drawn(seed, kernels_for(name, is_table), is_table, "RING" if sort == "plug-in" else None)

    x, y, kernel = cached("draws", [half, name], draw)
    return structures.Drawn(np.array(x), np.array(y), kernel)


def footing(rows):
    """The settings under which every release gives a kernel the same evidence."""
    priors = "forecasting" if np.ndim(rows.x) == 1 else "wide"
    if "TWIN" in rows.kernel:
        from boems_core.gp.priors import PRIOR_SETS

        own = PRIOR_SETS[priors]
        priors = {**own, "TWIN.detail": own["PER.lengthscale"], "TWIN.wavelength": own["period"]}
    settings = {"transform": "none", "priors": priors, "outliers": "keep", "counts": False}
    return settings | ({"likelihood": "gaussian"} if "likelihood" in inspect.signature(fit_kernel).parameters else {})


def search_settings(name, rows):
    inputs = np.size(rows.x) // len(rows.y)
    return footing(rows) | {"kernels": kernels_for(name, inputs > 1), "max_size": 7 + 3 * inputs}


def searched(name, rows, entrant, seed, budget):
    """`entrant` is a strategy, and after colons the ingredients that it does without."""
    (strategy, *without), started = entrant.split(":"), time.process_time()
    settings = search_settings(name, rows) | {"callback": (told := []).append}
    run = search_kernels(rows.x, rows.y, strategy, seed=seed, budget=budget, workers=1, without=without, **settings)
    history, seconds = run.history, time.process_time() - started
    return {
        "evidence": (len(rows.y) * history["score"].fillna(-1e3)).cummax().to_numpy(),
        "seconds": (seconds * history["seconds"] / history["seconds"].max()).to_numpy(),
        "kernel": run.best.kernel,
        "settled": next((one.index + 1 for one in told if getattr(one, "is_settled", False)), budget),
    }


def fitted(rows, kernel):
    model = fit_kernel(rows.x, rows.y, kernel, **footing(rows))
    return {"evidence": [len(rows.y) * model.score], "kernel": model.kernel}


def stored(half, name):
    """Every cached run on the dataset, by its label and its seed."""
    return {
        tuple(unquote(path.stem).split("-")): json.loads(path.read_text())
        for path in (CACHE / "regret" / half / name).glob("*.json")
    }


def shortfalls(half, names, label, seeds, of=None):
    """(datasets, seeds, evaluations): below the best known model, or below the run `of`."""
    found = []
    for name in names:
        runs = stored(half, name)
        best = max(run["evidence"][-1] for run in ([runs[of]] if of else runs.values()))
        curves = (np.array(runs[label, str(seed)]["evidence"]) for seed in seeds)
        found.append([best - np.pad(curve, (0, BUDGET - len(curve)), "edge") for curve in curves])
    return np.array(found)


def report(half, names, labels, seeds):
    rows = []
    groups = {group: [name for name in names if name.split()[0] in sorts] for group, sorts in GROUPS.items()}
    groups["the twins' originals"] = [name.replace("twin", "series") for name in groups["twins"]]
    for group, some in groups.items():
        first = None
        for label in (label for label in labels if some and has_run(half, some, label, seeds)):
            gaps = shortfalls(half, some, label, seeds).mean(axis=1)[:, [24, -1]]
            first = gaps if first is None else first
            behind = [f"{one.mean():.1f} ± {sem(one):.1f}" if len(one) > 1 else "" for one in (gaps - first).T]
            reached = ""
            if group != "real":
                reached = f"{np.mean(shortfalls(half, some, label, seeds, ('truth', '0'))[..., -1] < REACHED):.0%}"
            seconds = np.mean([stored(half, name)[label, str(seed)]["seconds"][-1] for name in some for seed in seeds])
            ends = np.array(
                [[stored(half, name)[label, str(seed)].get("settled", BUDGET) for seed in seeds] for name in some]
            )
            unbudgeted = np.take_along_axis(shortfalls(half, some, label, seeds), ends[..., None] - 1, axis=2)
            last = (f"{number:.1f}" for number in (seconds, unbudgeted.mean(), ends.mean()))
            rows.append([group, label, *(f"{gap:.1f}" for gap in gaps.mean(axis=0)), *behind, reached, *last])
    header = ["after 25", "after 50", "behind the first, at 25", "at 50", "reached the truth", "seconds"]
    header += ["without a budget", "which ends after"]
    print(table(["", "", *header], rows))


def report_each(half, names, labels, seeds):
    def last(name, label):
        return (
            f"{shortfalls(half, [name], label, seeds)[..., -1].mean():.1f}"
            if has_run(half, [name], label, seeds)
            else ""
        )

    def kernel(name, label):
        return stored(half, name).get((label, "0"), {}).get("kernel", "")

    rows = [
        [name, *(last(name, one) for one in labels), kernel(name, "truth"), kernel(name, labels[0])] for name in names
    ]
    print(table(["after 50", *labels, "truth", "found"], rows))


def has_run(half, names, label, seeds):
    return all((label, str(seed)) in stored(half, name) for name in names for seed in seeds)


def main():
    parser = options(__doc__)
    parser.add_argument("--half", choices=structures.HALVES, default="reported")
    parser.add_argument(
        "--entrants", nargs="*", default=["auto"], help="such as boems, or auto:surrogate to do without"
    )
    parser.add_argument("--label", help="another name for the one entrant")
    parser.add_argument("--beside", nargs="*", default=["release"], help="the labels of cached runs to show too")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="a pattern for the datasets' names")
    parser.add_argument("--collect", action="store_true", help="only fill the cache")
    given = parser.parse_args()
    half, seeds = given.half, range(1 if given.quick else given.seeds)
    names = [name for name in names_in(half) if re.search(given.only, name)][: 1 if given.quick else None]
    labels = [given.label or entrant.replace(":", "_without_").replace(" ", "_") for entrant in given.entrants]
    for name in names:
        rows, folder = rows_of(given.data, name, half), f"regret/{half}/{name}"
        if rows.kernel and not given.collect:
            cached(folder, ["truth", 0], lambda rows=rows: fitted(rows, rows.kernel))
        # Its values are held, or two releases' fits might end on different peaks.
        plain = fitted(rows, f"SE{'_1' * (np.ndim(rows.x) > 1)}(variance==1, lengthscale==1) + C")
        if abs(cached(folder, ["plain", 0], plain.copy)["evidence"][0] - plain["evidence"][0]) > 0.1:
            raise SystemExit(f"On {name}, this release scores a kernel otherwise than the one that filled the cache.")
        for entrant, label in zip(given.entrants, labels, strict=True):
            for seed in seeds:
                cached(folder, [label, seed], lambda n=name, r=rows, e=entrant, s=seed: searched(n, r, e, s, BUDGET))
    if labels and not given.collect:
        report_each(half, names, labels + given.beside, seeds)
        report(half, names, labels + given.beside, seeds)


if __name__ == "__main__":
    main()
