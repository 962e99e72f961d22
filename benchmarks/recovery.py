"""Whether the default search finds the kernel that a series was drawn from.

python benchmarks/recovery.py [--quick] [--first-seed N]
"""

import numpy as np
from harness import cached, options, table

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.kernels.covariance import covariance
from boems_core.kernels.expand import expand
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import ChangePoint, base, multiply, walk
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings

ROWS, NOISE = 150, 0.25
X = np.arange(ROWS, dtype=float)[:, None]
TRUTHS = ("LIN + PER", "LIN*PER", "SE + PER", "SE*PER + LIN", "white noise", "level shift", "SE*PER + LIN, steep")
# A draw of SE, RQ or a Matérn is smooth or rough variation alike.
FAMILY = {"RQ": "SE", "MAT12": "SE", "MAT32": "SE", "MAT52": "SE", "DAMP": "SE"}


def kernel_of(truth):
    return parse_kernel(truth.partition(",")[0])


def drawn(truth, rng):
    """The series, its period and the place of its shift. A component has a standard deviation of 1, a steep one 3."""
    period, place = rng.uniform(7, 20), rng.uniform(0.2, 0.8) * ROWS
    y = rng.normal(0, NOISE, ROWS)
    if truth == "level shift":
        return y + 3 * NOISE * (X[:, 0] > place), period, place
    for term in [] if truth == "white noise" else expand(kernel_of(truth)):
        values = {
            "LIN": {"offset": -20 if term[1:] else ROWS / 2},
            "PER": {"period": period, "lengthscale": 1},
            "SE": {"lengthscale": 50 if term[1:] else 20},
        }
        tree = multiply(base(node.name, variance=1, **values[node.name]) for node in term)
        draw = rng.multivariate_normal(np.zeros(ROWS), covariance(tree, X), method="eigh")
        y += draw / draw.std() * (3 if truth.endswith("steep") and not term[1:] else 1)
    return y, period, place


def components(tree):
    """Each product as its factors' families and inputs. Levels don't count, nor how drifts are split."""

    def family(node):
        sides = tuple(tuple(components(child)) for child in node.children)
        return FAMILY.get(node.name, node.name), node.dim, sides

    terms = [sorted(family(node) for node in term if node.name != "C") for term in expand(tree)]
    cycles = [tuple(term) for term in terms if any(name == "PER" for name, _, _ in term)]
    return sorted([*cycles, *{tuple(term) for term in terms if term} - set(cycles)])


def trial(truth, seed):
    y, period, place = drawn(truth, np.random.default_rng([seed, TRUTHS.index(truth)]))
    model = run_search(Dataset(X, y, (Column("x"),), time_input=0), SearchSettings(seed=seed)).best
    nodes = [node for _, node in walk(model.tree)]
    if truth == "white noise":
        return model.kernel, model.kernel == "C", None
    if truth == "level shift":
        places = [node["location"] for node in nodes if isinstance(node, ChangePoint)]
        return model.kernel, len(places) == 1, any(abs(found - place) <= 0.02 * ROWS for found in places)
    periods = [node["period"] for node in nodes if getattr(node, "name", "") == "PER"]
    is_same = components(model.tree) == components(kernel_of(truth))
    return model.kernel, is_same, any(abs(found / period - 1) <= 0.02 for found in periods)


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--first-seed", type=int, default=0, help="settings were chosen on seeds from 100")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + (1 if arguments.quick else arguments.seeds))
    rows = []
    for truth in TRUTHS:
        found = [cached("recovery", (truth, seed), lambda t=truth, s=seed: trial(t, s)) for seed in seeds]
        placed = "" if truth == "white noise" else sum(near for _, _, near in found)
        misses = ", ".join(f"`{kernel}`" for kernel in sorted({k for k, same, _ in found if not same}))
        rows.append([truth, len(seeds), sum(same for _, same, _ in found), placed, misses])
    print(table(["drawn from", "series", "right components", "within 2%", "found instead"], rows))
