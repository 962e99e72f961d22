"""The paper's Figure 2 again: six strategies, several seeds, the best log likelihood per row so far.

python benchmarks/figure2.py FOLDER [--quick] [--out docs/figure2.png]
"""

import numpy as np
from harness import options, table
from matplotlib.figure import Figure
from paper_data import PUBLISHED, searched

from boems_core.plots.theme import strategy_color
from boems_core.search.strategies import STRATEGIES


def draw(curves, path):
    figure = Figure((12, 6.5), layout="constrained")
    for axes, (name, published) in zip(figure.subplots(2, 3).flat, PUBLISHED.items(), strict=True):
        for strategy in STRATEGIES:
            low, middle, high = np.quantile(curves[name, strategy], [0.25, 0.5, 0.75], axis=0)
            steps = np.arange(1, len(middle) + 1)
            axes.plot(steps, middle, color=strategy_color(strategy), label=strategy)
            axes.fill_between(steps, low, high, color=strategy_color(strategy), alpha=0.15, linewidth=0)
        axes.axhline(published, color="black", linestyle="--", linewidth=1, label="the paper's BOEMS at 50")
        finals = [published, *(np.median(curves[name, strategy][:, -1]) for strategy in STRATEGIES)]
        limits = (min(finals) - 0.6 * np.ptp(finals), max(finals) + 0.15 * np.ptp(finals))
        axes.set(title=name, ylim=limits, xlabel="evaluations", ylabel="log likelihood per row")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--out", help="where to draw the figure")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    seeds, budget = (range(1), 3) if arguments.quick else (range(arguments.seeds), 50)
    runs = {
        (name, strategy, seed): searched(arguments.data, name, strategy, "loglik", seed, budget)
        for seed in seeds
        for name in PUBLISHED
        for strategy in STRATEGIES
    }
    curves = {
        (name, strategy): np.fmax.accumulate(
            np.array([runs[name, strategy, seed]["log_likelihoods"] for seed in seeds], dtype=float), axis=1
        )
        for name in PUBLISHED
        for strategy in STRATEGIES
    }
    rows = [[name, PUBLISHED[name], *(np.median(curves[name, s][:, -1]) for s in STRATEGIES)] for name in PUBLISHED]
    seconds = [np.mean([run["seconds"] for key, run in runs.items() if key[1] == s]) for s in STRATEGIES]
    rows.append(["mean seconds", "", *(f"{value:.0f}" for value in seconds)])
    print(table(["", "the paper", *(f"`{strategy}`" for strategy in STRATEGIES)], rows))
    if arguments.out:
        draw(curves, arguments.out)
