"""What each ingredient of `auto` is worth, by leaving it out. One seed.

python benchmarks/ablation.py FOLDER [--quick]
"""

import m3
import m3_series
import numpy as np
from harness import options, table
from paper_data import searched

from boems_core.search.strategies.auto import INGREDIENTS

DATASETS = ("airline", "methane", "solar", "concrete")

if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    budget, numbers = (4, m3_series.TUNING[:2]) if arguments.quick else (50, m3_series.TUNING[::5])
    rows = []
    for without in [(), *((ingredient,) for ingredient in INGREDIENTS)]:
        runs = [searched(arguments.data, name, "auto", "laplace", 0, budget, without) for name in DATASETS]
        mase, msis, *_ = m3.means({number: m3.forecast(number, budget, without) for number in numbers})
        sizes = f"{np.mean([run['size'] for run in runs]):.1f}"
        rows.append([", ".join(without) or "nothing", *(run["score"] for run in runs), sizes, mase, msis])
    print(table(["without", *DATASETS, "base kernels", "M3 MASE", "M3 MSIS"], rows))
