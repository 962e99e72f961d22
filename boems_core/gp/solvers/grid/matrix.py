"""A tree's covariance over the rows, kept as its parts: a curve over the lags, and columns."""

import copy
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers import curves
from boems_core.gp.solvers.curves import Derivatives
from boems_core.gp.solvers.grid.coordinates import Coordinates
from boems_core.gp.solvers.grid.lags import Lags
from boems_core.gp.solvers.grid.low_rank import LowRank, compile_terms
from boems_core.gp.solvers.grid.sparse import Sparse
from boems_core.gp.solvers.interface import Limits
from boems_core.gp.solvers.lattice import Lattice
from boems_core.gp.solvers.memory import keep_freed_memory
from boems_core.gp.solvers.terms import terms_of
from boems_core.kernels.formulas import SAME_ROW

_SLOTS_AT_ONCE = 20_000

Evaluated = tuple[Floats, Callable[[], Derivatives]]


class Grid:
    """What all models of a set of rows share."""

    def __init__(self, rows: Rows, lattice: Lattice) -> None:
        keep_freed_memory()
        self.rows, self.lattice, self.time = rows, lattice, rows.time_input or 0
        self.coordinates, self.lags = Coordinates(lattice), Lags(lattice)
        self.distances = np.append(SAME_ROW, lattice.lags)
        self._calendar: dict[str, tuple[Sparse, Floats]] = {}
        self.joined = lru_cache(maxsize=8)(Sparse.joined)
        self._units = lru_cache(maxsize=8)(lambda slots: Sparse.units(np.frombuffer(slots, int), lattice.size))
        self._find_odd_slots()

    def given(self, rows: Rows) -> "Grid":
        grid = copy.copy(self)
        grid.rows = rows
        grid._find_odd_slots()
        return grid

    def _find_odd_slots(self) -> None:
        """Those with another number of rows than is usual, and then those of rows with more noise."""
        own = self.rows.own_noise
        self.extra_noise = np.zeros(len(self.rows)) if own is None else own - own.min()
        self.odd_slots = np.append(self.lattice.odd_slots, self.lattice.slots[self.extra_noise > 0])
        self.odd_vectors = self._units(self.odd_slots.tobytes())  # most fits have their parent's

    def calendar(self, name: str) -> tuple[Sparse, Floats]:
        """The term's columns that touch a row, and their kinds."""
        if self.rows.effects is None:
            raise NumericalError(f"{name} needs a calendar")
        if name not in self._calendar:
            filled, firsts = np.unique(self.lattice.slots, return_index=True)
            found = []
            for start in range(0, len(firsts), _SLOTS_AT_ONCE):
                columns = self.rows.effects.columns(name, self.rows.x[firsts[start : start + _SLOTS_AT_ONCE]])
                places, owners = np.nonzero(columns)
                found.append((owners, filled[start + places], columns[places, owners].astype(float)))
            owners, places, values = map(np.concatenate, zip(*found, strict=True))
            order = np.argsort(owners, kind="stable")
            used, renumbered = np.unique(owners[order], return_inverse=True)
            vectors = Sparse(renumbered, places[order], values[order], self.lattice.size)
            self._calendar[name] = vectors, self.rows.effects.kinds(name)[used]
        return self._calendar[name]


class CalendarTerm(NamedTuple):
    """A term of the calendar."""

    vectors: Sparse
    variances: Floats
    derivatives: Callable[[], Derivatives]


class GridMatrix:
    """Without the fitted noise."""

    def __init__(self, grid: Grid, stationary: Evaluated, effects: list[CalendarTerm], rest: LowRank | None) -> None:
        self.grid, self.effects = grid, effects
        self.rest = rest if rest and len(rest.factor) else None
        self.factor = np.empty((0, len(grid.rows))) if rest is None else rest.factor
        values, self._deferred = stationary
        self.curve, self.white = values[1:], float(values[0] - values[1])

    @cached_property
    def derivatives(self) -> tuple[Indices, Floats, Floats]:
        """Of the stationary terms: the places in theta, and by each the slope of `curve` and of `white`."""
        found = self._deferred()
        slopes = np.reshape([slope for _, slope in found], (len(found), len(self.curve) + 1))
        return np.array([place for place, _ in found], dtype=int), slopes[:, 1:], slopes[:, 0] - slopes[:, 1]

    @cached_property
    def _spectrum(self) -> Floats:
        return self.grid.lags.spectrum(self.curve)

    def times(self, vectors: Floats) -> Floats:
        """Without white noise."""
        sums = self.grid.coordinates.sums(vectors)
        by_slot = self.grid.lags.times(self._spectrum, sums)
        for own, variances, _ in self.effects:
            weights = variances * own.dot(sums)
            by_slot += own.combined(weights) if weights.ndim == 1 else weights @ own.dense()
        return self.grid.coordinates.spread(by_slot) + (vectors @ self.factor.T) @ self.factor

    def among(self, rows: Indices) -> Floats:
        """The entries between these rows, without white noise. Only those on and above the diagonal are right."""
        slots, found = self.grid.lattice.slots[rows], np.zeros((len(rows), len(rows)))
        for place, slot in enumerate(slots):  # a matrix of all the lags would cost several times as much
            found[place, place:] = self.curve.take(slots[place:] - slot)
        calendar = [own.dense().take(slots, axis=1) * np.sqrt(variances)[:, None] for own, variances, _ in self.effects]
        if len(columns := np.vstack([self.factor[:, rows], *calendar])):
            dsyrk(1.0, columns.T, 1.0, found.T, lower=True, overwrite_c=True)
        return found

    def products(self, vector: Floats) -> Derivatives:
        """Each ∂K/∂θᵢ times the vector, but for the terms of low rank."""
        coordinates, lags, (places, slopes, whites) = self.grid.coordinates, self.grid.lags, self.derivatives
        sums = coordinates.sums(vector)
        stationary = coordinates.spread(lags.times(lags.spectrum(slopes), sums)) + whites[:, None] * vector
        found = list(zip(places.tolist(), stationary, strict=True))
        for vectors, _, derivatives in self.effects:
            seen = vectors.dot(sums)
            found += [(place, coordinates.spread(vectors.combined(slope * seen))) for place, slope in derivatives()]
        return found


def compile_tree(layout: Layout, grid: Grid, limit: Limits) -> Callable[[Floats], GridMatrix]:
    """The result maps theta to the matrix."""
    stationary, calendar, rest = terms_of(layout.tree, grid.time)
    parts = [curves.stationary_curve(layout, path, node, grid.distances) for path, node in stationary]
    curve = curves.sum_of(parts) if parts else lambda _: (np.zeros(len(grid.distances)), list)
    effects = []
    for path, node in calendar:
        vectors, kinds = grid.calendar(node.name)  # type: ignore[union-attr]
        effects.append((vectors, curves.stationary_curve(layout, path, node, kinds)))
    builder = compile_terms(layout, rest, grid.rows.x, grid.time, grid.lattice) if rest else None

    def build(theta: Floats) -> GridMatrix:
        values = layout.values(theta)
        low_rank = builder and LowRank(builder, values, len(grid.rows), layout.noise_scale(theta), limit)
        return GridMatrix(
            grid, curve(values), [CalendarTerm(v, *variances(values)) for v, variances in effects], low_rank
        )

    return build
