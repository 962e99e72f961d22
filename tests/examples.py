"""Random kernels and small datasets that many tests share."""

import numpy as np
from hypothesis import strategies as st

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.kernels.definitions import BASE_KERNELS, CALENDAR_TERMS
from boems_core.kernels.tree import ChangePoint, add, base, map_nodes, multiply
from boems_core.reading.files.source import Upload
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions


def trees(names=tuple(BASE_KERNELS), inputs=2, most=6):
    """Kernels without values."""
    dims = st.integers(0, inputs - 1)

    def joined(parts):
        several = st.lists(parts, min_size=2, max_size=3)
        changes = st.builds(ChangePoint, st.tuples(parts, parts), dims)
        return several.map(add) | several.map(multiply) | changes

    return st.recursive(st.builds(base, st.sampled_from(names), dims), joined, max_leaves=most)


def with_random_values(tree, seed=0):
    rng = np.random.default_rng(seed)
    return map_nodes(
        tree,
        lambda _, node: node.with_values(
            {p.name: rng.normal() if p.role == "position" else rng.uniform(0.4, 2) for p in node.parameters}
        ),
    )


def points(rows=14, inputs=2, seed=0):
    """On a coarse grid, so that distances and whole rows repeat."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-4, 5, (rows, inputs)) / 3
    x[1] = x[0]
    return x, rng.normal(size=rows)


def series(y, step=1 / 12, start=2000.0, unit="years"):
    x = start + step * np.arange(len(y))
    return Dataset(x[:, None], np.asarray(y, dtype=float), (Column("year", unit=unit),), "sales", time_input=0)


def seasonal(rows=60, seed=0, noise=0.3):
    years = np.arange(rows) / 12
    errors = np.random.default_rng(seed).normal(0, noise, rows)
    return series(20 + 2 * years + 3 * np.sin(2 * np.pi * years) + errors)


def table(rows=60, seed=0):
    """The first input acts alone, the second and the category together, and the third not at all."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.uniform(-2, 2, (rows, 3)), rng.integers(2, size=rows)])
    y = 3 * np.sin(x[:, 0]) + x[:, 1] * x[:, 3] + rng.normal(0, 0.1, rows)
    inputs = (*map(Column, ("heat", "dose", "idle")), Column("site", "category", levels=("north", "south")))
    return Dataset(x, y, inputs, "yield")


def upload(*lines):
    return Upload("data.csv", "\n".join(map(str, lines)).encode())


def read(*lines, **options):
    return load_dataset(upload(*lines), ReadOptions(**options))


class Stripes:
    """Columns for any calendar term: each is 1 on a few stripes of the first input."""

    def kinds(self, name):
        return np.arange(6.0) % len(base(name).parameters)

    def columns(self, name, x):
        return (np.rint(3 * x[:, :1]) % 7 == np.arange(6)).astype(float)


def with_calendar(kernels):
    return st.builds(lambda tree, name: tree + base(name), kernels, st.sampled_from(list(CALENDAR_TERMS)))


def houses(rows=50):
    """A file with a text column, and gaps in an input and in the target."""
    rng = np.random.default_rng(0)
    lines = ["size,town,age,price"]
    for row in range(rows):
        size, town, age = round(rng.uniform(40, 200), 1), rng.integers(3), rng.integers(80)
        price = round(0.0001 * (size + 40 * town - age / 2 + rng.normal(0, 5)) + 0.01, 6)
        cells = [
            size,
            ("St. Ives", "L'Aquila", "Zürich")[town],
            age if row % 11 else "",
            price if row % 17 != 3 else "",
        ]
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines)
