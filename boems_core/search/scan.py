"""Reads a fitted model's errors for what it lacks: which kernel, where in its tree, and at what values.

With H the inverse covariance and α = Hy, a further covariance G shows as an excess of αᵀGα over its mean, tr HG. Taken
for a scaled χ² (Satterthwaite), that gives G's likeliest size and its gain in log likelihood, with no new factoring.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from boems_core.base.arrays import Floats
from boems_core.gp.layout import NOISE_FLOOR
from boems_core.gp.priors import Priors
from boems_core.gp.rows import Rows
from boems_core.kernels.covariance import covariance, side_weight
from boems_core.kernels.definitions import VARIANCE
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Path, Sum
from boems_core.search.shapes import Shapes, Waves, spectrum, surprise

_EDGE = 3  # rows at each end, among which no change is looked for
_BINS_OF_A_LINE = 3  # what a pure wave counts for in a spectrum of twice the lags
_AFTER_A_STANDSTILL = 0.25  # of the rows: a forecast rests on these alone
_TINY = 1e-12


class Finding(NamedTuple):
    """What the errors say of one base kernel in one place."""

    term: Base
    """With the values that suit it as a further term."""
    factor: Base
    """With those that suit it as a factor, and a mean variance of 1."""
    gain: float
    """Of the term, in log likelihood, less the surprise of its values."""


class Change(NamedTuple):
    location: float
    gap: float
    """Between the rows on either side."""
    side: int
    size: float
    """How much more that side wants, as a share. It is negative if it wants less."""
    gain: float


class Scan:
    """Of `tree` on the `shapes`' rows. Raises LinAlgError if its covariance is not positive definite there.

    For each node's path, `contexts` has what multiplies it, and `effects` what it adds to the covariance.
    """

    def __init__(self, tree: Kernel, noise: float, rows: Rows, shapes: Shapes, priors: Priors) -> None:
        self._shapes, self._priors, self._rows = shapes, priors, rows.take(shapes.chosen)
        self._own: dict[Path, Floats] = {}
        self.contexts: dict[Path, Floats] = {}
        whole, n = self._matrix(tree, ()), len(self._rows)
        self._place(tree, (), np.ones((n, n)))
        self.effects = {path: self.contexts[path] * own for path, own in self._own.items()}
        # A level is cheap to add, and its lack would hide every cycle, which has one.
        factor = cho_factor(whole + 1.0 + np.diag(self._rows.variances(noise)), check_finite=False)
        self._inverse = cho_solve(factor, np.eye(n), check_finite=False)
        self._alpha = self._inverse @ self._rows.y

    def _matrix(self, node: Kernel, path: Path) -> Floats:
        if isinstance(node, Base):
            is_calendar, rows = node.definition.is_calendar, self._rows
            found = covariance(node, rows.x, effects=rows.effects) if is_calendar else self._shapes.matrix(node)
        else:
            parts = [self._matrix(child, (*path, i)) for i, child in enumerate(node.children)]
            if isinstance(node, ChangePoint):
                found = self._gate(node, 0) * parts[0] + self._gate(node, 1) * parts[1]
            else:
                found = sum(parts[1:], parts[0]) if isinstance(node, Sum) else math.prod(parts[1:], start=parts[0])
        self._own[path] = found
        return found

    def _gate(self, node: ChangePoint, side: int) -> Floats:
        weights = side_weight(node, self._rows.x, side)
        return weights[:, None] * weights

    def _place(self, node: Kernel, path: Path, context: Floats) -> None:
        self.contexts[path] = context
        for i, child in enumerate(node.children):
            if isinstance(node, Sum):
                inner = context
            elif isinstance(node, ChangePoint):
                inner = context * self._gate(node, i)
            else:
                inner = math.prod((self._own[(*path, j)] for j in range(len(node.children)) if j != i), start=context)
            self._place(child, (*path, i), inner)

    def findings(self, contexts: Sequence[Floats]) -> list[dict[Base, Finding]]:
        """For each context, what each part of the shapes would gain if that multiplied it."""
        shapes, stacked = self._shapes, np.stack(contexts, axis=1)
        weighted = stacked * self._alpha
        columns = shapes.matrices @ weighted.transpose(0, 2, 1)  # (rows, variants, contexts)
        stacked *= self._inverse[:, None]
        means = (shapes.matrices @ stacked.transpose(0, 2, 1)).sum(axis=0)
        plain, plain_means = weighted.sum(axis=2), stacked.sum(axis=(0, 2))
        sizes, gains, as_factors = self._judged(columns, means, plain[:, None], plain_means)
        gains, as_factors = gains - shapes.surprises[:, None], as_factors - shapes.surprises[:, None]
        found: list[dict[Base, Finding]] = [{} for _ in contexts]
        for part, places in shapes.places.items():
            terms, factors = (np.take(places, one[places].argmax(axis=0)) for one in (gains, as_factors))
            for i, (term, factor) in enumerate(zip(terms, factors, strict=True)):
                variants = shapes.variants
                found[i][part] = self._finding(variants[term], variants[factor], sizes[term, i], gains[term, i])
        for waves in shapes.waves:
            for i, context in enumerate(contexts):
                variants = list(self._peaks(waves, weighted[:, i] * self._alpha[:, None], stacked[:, i]))
                matrices = np.array([shapes.matrix(one) * context for one in variants])
                means = matrices.reshape(len(variants), -1) @ self._inverse.ravel()
                sizes, gains, as_factors = self._judged(
                    (matrices @ self._alpha).T, means, plain[:, [i]], plain_means[i]
                )
                term = int(np.argmax(gains := gains - [surprise(one, self._priors) for one in variants]))
                factor = variants[int(np.argmax(as_factors))]
                found[i][waves.part] = self._finding(variants[term], factor, sizes[term], gains[term])
        return found

    def _finding(self, term: Base, factor: Base, size: float, gain: float) -> Finding:
        mean, deviation = self._priors.normal(term.name, VARIANCE)
        variance = min(max(term["variance"] * size, 1e-5), 1e2)
        gain -= 0.5 * ((math.log(variance) - mean) / deviation) ** 2
        return Finding(term.with_values({"variance": variance}), factor, float(gain))

    def _judged(self, columns: Floats, means: Floats, plain: Floats, plain_means: Floats) -> tuple[Floats, ...]:
        """From Gα and tr HG: G's size and gain as a term, and a parabola's gain if it replaces the `plain` context."""
        seen, solved = np.tensordot(self._alpha, columns, 1), np.tensordot(self._inverse, columns, 1)
        sizes, gains = _excess(seen, means, (columns * solved).sum(axis=0))
        moved = columns - plain
        slope = 0.5 * (np.tensordot(self._alpha, moved, 1) - means + plain_means)
        curvature = 0.5 * (moved * (solved - np.tensordot(self._inverse, plain, 1))).sum(axis=0)
        return sizes, gains, slope - 0.5 * curvature

    def _peaks(self, waves: Waves, squares: Floats, precisions: Floats) -> Iterator[Base]:
        """The best frequency for each setting. Summed by lag, all frequencies cost as much as a few matrices."""
        seen, expected = (np.bincount(waves.lags.ravel(), one.ravel()) for one in (squares, precisions))
        ratios = np.maximum((waves.shapes @ seen) / np.maximum(waves.shapes @ expected, _TINY), 1.0)
        weights = np.abs(spectrum(expected.astype(float)))
        weights = (weights / (weights.max() or 1.0)).astype(np.float32)
        squared = np.einsum("ijk,ijk,k->ij", waves.spectra, waves.spectra, weights**2)
        ranks = np.maximum(2 * (waves.spectra @ weights) ** 2 / (_BINS_OF_A_LINE * squared + _TINY), 1.0)
        gains = 0.5 * ranks * (ratios - 1 - np.log(ratios)) - waves.surprises
        for values, best in zip(waves.values, gains.argmax(axis=1), strict=True):
            yield waves.part.with_values({name: each[best] for name, each in values.items()} | {"variance": 1.0})

    def change(self, effect: Floats, dim: int, most: float = math.inf) -> Change | None:
        """Where along the input one side most wants a further copy of this covariance, up to `most` times as large."""
        x, alpha, inverse, effect = self._along(dim, effect)
        products, running = inverse * effect, np.cumsum(effect * alpha, axis=1)
        # Column c holds Gα for the rows up to c, or for those after it.
        before = np.triu(running)[:, :-1]
        after = np.tril(running[:, -1:] - running, -1)[:, :-1]
        below, own = np.tril(products, -1), np.diag(products)
        means = np.cumsum(own + 2 * below.sum(axis=1))[:-1], np.cumsum((own + 2 * below.sum(axis=0))[::-1])[::-1][1:]
        columns = np.stack([before, after])
        return _best_change(x, *_excess(alpha @ columns, np.array(means), _energies(columns, inverse), most))

    def fading(self, effect: Floats, dim: int) -> Change | None:
        """Where along the input one side gains most by losing a part, which is taken at its fitted values."""
        x, alpha, inverse, effect = self._along(dim, effect)
        fitted = np.broadcast_to((effect @ alpha)[:, None], (len(x), len(x) - 1))
        columns = np.stack([np.triu(fitted), np.tril(fitted, -1)])
        gains = -alpha @ columns - 0.5 * _energies(columns, inverse)
        return _best_change(x, np.full(gains.shape, -1.0), gains)

    def standstill(self, dim: int) -> tuple[Change | None, Change] | None:
        """The beginning, unless it is the first row, and the end of the stretch that a level would explain best.

        Its gain is over what the other rows expect of each of its own.
        """
        order, precisions = np.argsort(self._rows.x[:, dim], kind="stable"), self._inverse.diagonal()
        x, y, least = self._rows.x[order, dim], self._rows.y[order], self._rows.variances(NOISE_FLOOR)[order]
        misfits = (self._alpha**2 / precisions - np.log(precisions))[order]
        edges = np.flatnonzero(np.diff(x, prepend=-np.inf))
        edges = edges[edges <= (1 - _AFTER_A_STANDSTILL) * len(x)]
        first, stop = (edges[one] for one in np.nonzero(edges - edges[:, None] > _EDGE))
        if not len(first):
            return None
        sums = np.cumsum(np.insert([y, y**2, np.log(least), misfits], 0, 0.0, axis=1), axis=1)
        mean, square, log_least, misfit = (sums[:, stop] - sums[:, first]) / (stop - first)
        variance = np.maximum(square - mean**2, np.exp(log_least))
        gains = 0.5 * (stop - first) * (misfit - np.log(variance) - 1)
        best = int(np.argmax(gains))

        def before(row: int, side: int) -> Change:
            return Change(
                float(x[row - 1 : row + 1].mean()), x[row] - x[row - 1], side, -1.0, gains[best] - math.log(len(x))
            )

        return before(first[best], 1) if first[best] else None, before(stop[best], 0)

    def _along(self, dim: int, effect: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The input, α, H and the effect, in the input's order."""
        order, inverse = np.argsort(self._rows.x[:, dim], kind="stable"), self._inverse
        if (np.diff(order) < 0).any():
            effect, inverse = effect[np.ix_(order, order)], inverse[np.ix_(order, order)]
        return self._rows.x[order, dim], self._alpha[order], inverse, effect


def _energies(columns: Floats, inverse: Floats) -> Floats:
    return (columns * (inverse @ columns)).sum(axis=1)


def _best_change(x: Floats, sizes: Floats, gains: Floats) -> Change | None:
    """Of each side's `sizes` and `gains`, for a change after each row."""
    if len(x) < 3 * _EDGE:
        return None
    places, gaps = (x[1:] + x[:-1]) / 2, np.diff(x)
    gains = gains - 0.5 * places**2
    gains[:, : _EDGE - 1] = gains[:, 1 - _EDGE :] = gains[:, gaps == 0] = -np.inf
    side, best = np.unravel_index(np.argmax(gains), gains.shape)
    found = Change(float(places[best]), float(gaps[best]), int(side), sizes[side, best], gains[side, best])
    return found if math.isfinite(found.gain) else None


def _excess(seen: Floats, means: Floats, energies: Floats, most: float = math.inf) -> tuple[Floats, Floats]:
    """The likeliest multiple of G to add, from 0 to `most`, and its gain, from αᵀGα, tr HG and αᵀGHGα.

    Since no fit moves a tiny multiple, it is raised to what would add half to αᵀGα's mean.
    """
    seen, means = np.maximum(seen, _TINY), np.maximum(means, _TINY)
    eigenvalues, ratios = np.clip(energies / seen, _TINY, means), seen / means
    growths = np.clip(ratios - 1, 0.0, most * eigenvalues)
    gains = 0.5 * means / eigenvalues * (ratios * growths / (1 + growths) - np.log1p(growths))
    return np.minimum(np.maximum(growths, 0.5) / eigenvalues, most), gains
