"""The likelihood as a product over blocks of rows, each given its nearest rows in earlier blocks."""

import math
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from scipy.linalg import blas, lapack

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import RowNoise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.vecchia.cells import cells_of, nearest, places_of, shuffled
from boems_core.gp.solvers.vecchia.entries import BlockEntries, BlockPairs, Ruler

_GIVEN_SHARE = 1 / 3


class Block:
    """The first `given` of its `rows` belong to earlier blocks. Its pairs are in LAPACK's packed order."""

    def __init__(self, given: Indices, own: Indices, rulers: list[Ruler], remembers: bool) -> None:
        self.rows, self.given, self.own = np.concatenate([given, own]), len(given), own
        find = partial(_places, self.rows, rulers)
        self._places = cache(find) if remembers else find

    def pairs(self) -> BlockPairs:
        left, right = _triangle(len(self.rows))
        places = cache(lambda dim: self._places(dim).astype(np.intp))
        return BlockPairs(lambda u: u[self.rows].take(left), lambda u: u[self.rows].take(right), places)


def _places(rows: Indices, rulers: list[Ruler], dim: int | None) -> np.ndarray:
    left, right = (rows[side] for side in _triangle(len(rows)))
    return (left != right if dim is None else rulers[dim].between(left, right)).astype(np.uint16)


@lru_cache(maxsize=8)
def _triangle(size: int) -> tuple[Indices, ...]:
    return np.tril_indices(size)


def blocks_of(rows: Rows, size: int) -> Iterator[tuple[Indices, Indices]]:
    """The rows that each is given, and its own. The first is a random overview, and the others are cells."""
    places, given = places_of(rows.x, rows), round(size * _GIVEN_SHARE)
    earlier, rest = np.split(shuffled(len(rows)), [size])
    yield earlier[:0], earlier
    for cell in cells_of(places, rest, size - given) if len(rest) else ():
        yield nearest(places, earlier, cell, given), cell.rows
        earlier = np.concatenate([earlier, cell.rows])


class VecchiaPoint:
    """`covariances` are the `entries` of each block."""

    def __init__(
        self,
        rows: Rows,
        blocks: list[Block],
        entries: BlockEntries,
        covariances: list[Floats],
        noise: RowNoise,
        size: int,
    ) -> None:
        self._rows, self._blocks, self._entries, self._noise, self._size = rows, blocks, entries, noise, size
        self._factors, self._errors, self.log_determinant = [], np.empty(len(rows)), 0.0
        for block, packed in zip(blocks, covariances, strict=True):
            matrix = lapack.dtpttr(count := len(block.rows), packed)[0]
            matrix[np.diag_indices(count)] += noise.variances[block.rows]
            factor, failed = lapack.dpotrf(matrix, overwrite_a=True, clean=False)
            if failed:
                raise NumericalError("the covariance matrix is not positive definite")
            self._errors[block.own] = blas.dtrsv(factor, rows.y[block.rows], trans=1)[block.given :]
            self.log_determinant += 2 * float(np.log(factor.diagonal()[block.given :]).sum())
            self._factors.append(lapack.dtrttp(factor)[0])
        self.misfit = float(self._errors @ self._errors)
        self.value = -0.5 * (self.misfit + self.log_determinant + len(rows) * math.log(math.tau))
        if not math.isfinite(self.value):
            raise NumericalError("the likelihood is not finite")

    def _inverses(self) -> Iterator[tuple[Block, Floats, Floats]]:
        """Each block with the upper triangle V for which K⁻¹ = VVᵀ, and with Vᵀy."""
        for block, factor in zip(self._blocks, self._factors, strict=True):
            inverse = lapack.dtrtri(lapack.dtpttr(len(block.rows), factor)[0], overwrite_c=True)[0]
            yield block, inverse, self._rows.y[block.rows] @ inverse

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        gradient, curvature = np.zeros(self._size), np.zeros((self._size, self._size))
        noise_slopes = self._noise.derivatives()
        for block, inverse, whitened in self._inverses():
            count, own = len(block.rows), inverse[:, block.given :]
            before, added = inverse[:, : block.given] @ whitened[: block.given], own @ whitened[block.given :]
            # K⁻¹ − ααᵀ of all its rows, less that of those given. A pair off the diagonal stands for two entries.
            square = blas.dsyr2(-1.0, added, before + added / 2, a=blas.dsyrk(1.0, own), overwrite_a=True)
            square[np.diag_indices(count)] /= 2
            weights = lapack.dtrttp(square)[0]
            # With this for α, the average information has the expectation of the conditional's Fisher information.
            alpha, columns = math.sqrt(2) * before + added, np.zeros((self._size, count))
            for place, slope in self._entries(block.pairs())[1]():
                gradient[place] -= slope @ weights
                columns[place] += blas.dspmv(count, 1.0, slope, alpha)
            for place, slope in noise_slopes:
                gradient[place] -= slope[block.rows] @ square.diagonal()
                columns[place] += slope[block.rows] * alpha
            curvature += 0.5 * (through := columns @ own) @ through.T
        return gradient, curvature

    def gradient(self, roughly: bool = False) -> Floats:
        return self._derivatives[0]

    def curvature(self) -> Floats:
        return self._derivatives[1]

    def innovations(self) -> tuple[Floats, Floats]:
        return self._rows.x, self._errors

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Given the other rows of its block, and those that the block is given."""
        mean, variance = self._rows.y.copy(), np.empty(len(self._rows))
        for block, inverse, whitened in self._inverses():
            own = inverse[block.given :]
            variance[block.own] = 1 / np.einsum("ij,ij->i", own, own)
            mean[block.own] -= own @ whitened * variance[block.own]
        return mean, variance
