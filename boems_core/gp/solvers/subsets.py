"""Which rows of a long dataset a solver uses, so that the cost of a model stops growing with the data."""

from typing import NamedTuple

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.dataset import Dataset
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS


class Sizes(NamedTuple):
    whole: int
    """Up to here, every row is scored."""
    scored: int
    latest_scored: int
    conditioning: int
    latest_conditioning: int


CUBIC, LINEAR = Sizes(1_100, 760, 360, 2_200, 1_600), Sizes(100_000, 12_000, 6_000, 100_000, 70_000)
"""For the dense solver, and for those whose cost grows as the rows."""
EXACT_ROWS = CUBIC.whole
_RUN_LENGTH = 4
_NEIGHBOURHOODS = 4
_LATEST = "the latest in full, and short runs from all the earlier ones"


def scoring_rows(dataset: Dataset, sizes: Sizes = CUBIC) -> Indices:
    """They are scored jointly: as separate blocks they would cost less, but forecast worse."""
    if len(dataset) <= sizes.whole:
        return np.arange(len(dataset))
    rng = np.random.default_rng(0)
    parts = _scales_of_time(len(dataset), sizes, rng) if dataset.is_series else _neighbourhoods(dataset.x, rng)
    return np.sort(np.concatenate(parts))


def _scales_of_time(n: int, sizes: Sizes, rng: np.random.Generator) -> list[Indices]:
    """An overview of the whole span, a closer look at its later part, and the latest rows in full."""
    earlier, latest = np.split(np.arange(n), [n - sizes.latest_scored])
    size = (sizes.scored - len(latest)) // 2
    # The closer look reaches back as many times further than the latest rows as the overview does than it.
    reach = int(np.sqrt(len(latest) * len(earlier)))
    closer = spread(earlier[-reach:], size, rng)
    return [spread(np.setdiff1d(earlier, closer), size, rng), closer, latest]


def spread(rows: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Short runs, one at a random place in each equal stretch. A fixed stride would alias cycles."""
    runs = count // _RUN_LENGTH
    edges = np.arange(runs + 1) * len(rows) // runs
    starts = rng.integers(edges[:-1], edges[1:] - _RUN_LENGTH + 1)
    return rows[(starts[:, None] + np.arange(_RUN_LENGTH)).ravel()]


def _neighbourhoods(x: Floats, rng: np.random.Generator) -> list[Indices]:
    """A random overview, and a few groups of close rows, which show the detail that thinning hides."""
    scaled = x / np.where(x.std(axis=0) > 0, x.std(axis=0), 1.0)
    overview, rest = np.split(rng.permutation(len(x)), [CUBIC.scored // 2])
    parts = [overview]
    for _ in range(_NEIGHBOURHOODS):
        distances = ((scaled[rest] - scaled[rest[0]]) ** 2).sum(axis=1)
        nearest = np.argsort(distances, kind="stable")[: len(overview) // _NEIGHBOURHOODS]
        parts.append(rest[nearest])
        rest = np.delete(rest, nearest)
    return parts


def conditioning_rows(dataset: Dataset, sizes: Sizes = CUBIC) -> Indices:
    n, rng = len(dataset), np.random.default_rng(0)
    if n <= sizes.conditioning:
        return np.arange(n)
    if not dataset.is_series:
        return random_rows(n, sizes.conditioning)
    earlier, latest = np.split(np.arange(n), [n - sizes.latest_conditioning])
    return np.concatenate([spread(earlier, sizes.conditioning - len(latest), rng), latest])


def random_rows(count: int, most: int) -> Indices:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def scoring_notes(dataset: Dataset, rows: Indices, which: str = "") -> tuple[str, ...]:
    if len(rows) == len(dataset):
        return ()
    which = which or (_LATEST if dataset.is_series else "a random overview, and groups of close rows")
    return (f"Scores are approximate. They rest on {len(rows):,} of the {len(dataset):,} rows: {which}.",)


def conditioning_notes(dataset: Dataset, rows: Indices) -> list[str]:
    if not dataset.is_series and len(rows) > MOST_DENSE_ROWS:
        which = "every row" if len(rows) == len(dataset) else f"a random {len(rows):,} rows"
        return [f"Predictions rest on {which}, and the effects and components on a random {MOST_DENSE_ROWS:,}."]
    note = f"The fit, its components, its checks and its forecasts rest on {len(rows):,} rows: {_LATEST}."
    return [note] * (len(rows) < len(dataset))
