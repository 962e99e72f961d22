"""Our optimizers against random search, scikit-optimize, GPyOpt and Optuna, each at its defaults.

python benchmarks/optimizers.py [--quick] [--only GP,…] [--first-seed N]
"""

import numpy as np
from harness import cached, options, table

from boems_core.lab.bayesopt.contest import Heat, run_heat
from boems_core.lab.bayesopt.objectives import PRESETS, Objective
from boems_core.lab.bayesopt.peers import installed_peers
from boems_core.lab.bayesopt.space import Space
from boems_core.lab.tune.tuning import TuningSettings, loss_of
from boems_core.reading.samples import load_sample

# The standard constants of Hartmann's function in six dimensions, whose minimum is −3.322.
_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
_RATES = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(point):
    x = np.array([point[f"x{i}"] for i in range(6)])
    return -_DEPTHS @ np.exp(-(_RATES * (x - _CENTRES) ** 2).sum(axis=1))


HARTMANN = Objective(Space.of({f"x{i}": (0, 1) for i in range(6)}), hartmann)


def problems():
    """The objective, the trials and the seeds of each."""
    diabetes = load_sample("diabetes")
    settings = TuningSettings(holdout=0, ranges={"gamma": (0.0, 5 / diabetes.y.var())})  # 0 to 5 in the target's units
    xgboost = Objective(settings.space, lambda p: loss_of(diabetes, settings, p), is_rugged=True)
    return {
        "False peak (higher is better)": (PRESETS["False peak"].objective(), 12, 20),
        "Branin": (PRESETS["Branin (2-D)"].objective(), 30, 20),
        "Hartmann-6": (HARTMANN, 60, 10),
        "XGBoost on diabetes": (xgboost, 25, 10),
    }


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--only", help="entrants, with commas")
    parser.add_argument("--first-seed", type=int, default=0, help="settings were chosen on seeds from 100")
    arguments = parser.parse_args()
    entrants = arguments.only.split(",") if arguments.only else ["gp", "tpe", "random", *installed_peers()]
    rows = []
    for name, (objective, trials, seeds) in problems().items():
        trials, seeds = (11, 1) if arguments.quick else (trials, seeds)
        results = {entrant: [] for entrant in entrants}
        # Entrants alternate, so that a change in the machine's load falls on all alike.
        for seed in range(arguments.first_seed, arguments.first_seed + seeds):
            for entrant in entrants:
                heat = Heat(objective, entrant, trials, seed)
                _, values, seconds = cached("optimizers", (name, *heat[1:]), lambda heat=heat: run_heat(heat))
                results[entrant].append((values[-1], seconds))
        medians = {entrant: np.median(found, axis=0) for entrant, found in results.items()}
        pace = medians["gp"][1] / medians["skopt"][1] if {"gp", "skopt"} <= set(medians) else ""
        rows.append([name, *(f"{value:.5g}" for value, _ in medians.values()), pace])
    print(table(["", *entrants, "gp's time over skopt's"], rows))
