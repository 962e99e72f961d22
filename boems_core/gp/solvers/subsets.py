"""Which rows of a long dataset the dense solver uses, so that the cost of a model does not grow with the data."""

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.data.dataset import Dataset

EXACT_ROWS = 1_100
SCORED_ROWS = 760
_LATEST_SCORED = 360
CONDITIONING_ROWS = 2_200
_LATEST_ROWS = 1_600
_RUN_LENGTH = 4
_NEIGHBOURHOODS = 4


def scoring_rows(dataset: Dataset) -> Indices:
    """They are scored jointly: as separate blocks they would cost less, but forecast worse."""
    if len(dataset) <= EXACT_ROWS:
        return np.arange(len(dataset))
    rng = np.random.default_rng(0)
    parts = _scales_of_time(len(dataset), rng) if dataset.is_series else _neighbourhoods(dataset.x, rng)
    return np.sort(np.concatenate(parts))


def _scales_of_time(n: int, rng: np.random.Generator) -> list[Indices]:
    """An overview of the whole span, a closer look at its later part, and the latest rows in full."""
    earlier, latest = np.split(np.arange(n), [n - _LATEST_SCORED])
    size = (SCORED_ROWS - _LATEST_SCORED) // 2
    # The closer look reaches back as many times further than the latest rows as the overview does than it.
    reach = int(np.sqrt(_LATEST_SCORED * len(earlier)))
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
    overview, rest = np.split(rng.permutation(len(x)), [SCORED_ROWS // 2])
    parts = [overview]
    for _ in range(_NEIGHBOURHOODS):
        distances = ((scaled[rest] - scaled[rest[0]]) ** 2).sum(axis=1)
        nearest = np.argsort(distances, kind="stable")[: len(overview) // _NEIGHBOURHOODS]
        parts.append(rest[nearest])
        rest = np.delete(rest, nearest)
    return parts


def conditioning_rows(dataset: Dataset) -> Indices:
    n, rng = len(dataset), np.random.default_rng(0)
    if n <= CONDITIONING_ROWS:
        return np.arange(n)
    if not dataset.is_series:
        return np.sort(rng.choice(n, CONDITIONING_ROWS, replace=False))
    earlier, latest = np.split(np.arange(n), [n - _LATEST_ROWS])
    return np.concatenate([spread(earlier, CONDITIONING_ROWS - _LATEST_ROWS, rng), latest])


def scoring_note(dataset: Dataset) -> str | None:
    if len(dataset) <= EXACT_ROWS:
        return None
    which = (
        f"the latest {_LATEST_SCORED} in full, and short runs from all the earlier ones"
        if dataset.is_series
        else "a random overview, and groups of close rows"
    )
    return f"Scores are approximate. They rest on {SCORED_ROWS} of the {len(dataset):,} rows: {which}."


def conditioning_note(dataset: Dataset) -> str:
    if dataset.is_series:
        return (
            f"The fit, its components, its checks and the GPy export rest on the latest {_LATEST_ROWS:,} rows "
            f"and on {CONDITIONING_ROWS - _LATEST_ROWS} spread over the earlier ones."
        )
    return (
        f"The effects, the checks and the GPy export rest on a random {CONDITIONING_ROWS:,} rows. "
        "A prediction uses the rows nearest to it."
    )
