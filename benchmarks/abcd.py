"""Extrapolation on the 13 series of Lloyd et al. (2014), against the Automatic Statistician's RMSE.

python benchmarks/abcd.py FOLDER [--quick]

FOLDER holds abcd/NAME-train.csv and abcd/NAME-test.csv (year, value), and reference/abcd_rmse.csv (series,
abcd_accuracy), from James Lloyd's gpss-research. Most series are from Rob Hyndman's Time Series Data Library.
"""

import numpy as np
import pandas as pd
from harness import cached, options, table
from scipy.stats import gmean

from boems_core import search_kernels

# Their test rows also stand in data that was at hand while settings were chosen.
SEEN = ("airline", "solar", "mauna", "temperature")


def rmse(folder, name, budget):
    training, test = (pd.read_csv(folder / "abcd" / f"{name}-{part}.csv") for part in ("train", "test"))
    run = search_kernels(training[["year"]], training["value"], budget=budget, workers=1)
    return np.sqrt(np.mean((run.predict(test[["year"]])[0] - test["value"]) ** 2)), run.best.kernel


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    reference = pd.read_csv(arguments.data / "reference" / "abcd_rmse.csv")
    budget, rows = 3 if arguments.quick else 50, []
    for name, theirs in zip(reference["series"], reference["abcd_accuracy"], strict=True):
        ours, kernel = cached("abcd", (name, budget), lambda name=name: rmse(arguments.data, name, budget))
        rows.append([name, f"{ours:.4g}", f"{theirs:.4g}", ours / theirs, f"`{kernel}`"])
    unseen = [row for row in rows if not any(seen in row[0] for seen in SEEN)]
    means = [[f"geometric mean of {len(part)}", "", "", gmean([r[3] for r in part]), ""] for part in (rows, unseen)]
    print(table(["", "RMSE", "theirs", "ratio", "best kernel"], rows + means))
