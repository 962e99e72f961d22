"""The posterior of a series. New points join the chain as rows that tell nothing, so the cost stays linear."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import NumericalError
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.interface import Limits
from boems_core.gp.solvers.posterior import ORDERED_ROWS, Posterior
from boems_core.gp.solvers.state_space.chain import Chain
from boems_core.gp.solvers.state_space.factor import UNSEEN, ChainFactor
from boems_core.gp.solvers.state_space.inputs import Inputs
from boems_core.gp.solvers.state_space.likelihood import Solution
from boems_core.gp.solvers.state_space.terms import Term, multiplied_out, terms_at, tolerance_for
from boems_core.kernels.tree import Kernel, map_nodes

_FEW_POINTS = 24  # up to here, each point's own covariance with the rows is quicker than a new chain


class StateSpacePosterior(Posterior):
    def __init__(self, tree: Kernel, variances: Floats, rows: Rows, inputs: Inputs, limits: Limits) -> None:
        super().__init__(tree, variances, rows)
        self._time, tolerance = inputs.time, tolerance_for(limits.slack, variances)
        # Points beyond the rows may take a few more states.
        self._terms, terms = (partial(_terms, tolerance=tolerance, most=limits.most * room) for room in (2, 1))
        self._solution = Solution(lambda: Chain(terms(tree, inputs), inputs), variances, rows.y)
        self._weights = self._solution.alpha

    def solve(self, columns: Floats) -> Floats:
        whitened = self._solution.factor.whiten(columns.reshape(len(self.rows), -1))
        return self._solution.factor.finish(whitened).reshape(columns.shape)

    def gram(self, columns: Floats) -> Floats:
        whitened = self._solution.factor.whiten(columns)
        return whitened.T @ whitened

    def _explained(self, cross: Floats) -> Floats:
        return np.square(self._solution.factor.whiten(cross.T)).sum(axis=0)

    def _log_determinant(self) -> float:
        return self._solution.log_determinant

    def _precisions(self) -> Floats:
        return self._solution.factor.precisions()

    def _innovations(self) -> Floats:
        return self._solution.whitened

    def rolling_errors(self, horizon: int) -> Iterator[tuple[Floats, Floats]]:
        """With K = LLᵀ and y = Lz, a forecast from h rows before errs by the last h terms of that row of Lz."""
        diagonals, n = self._solution.blocks.diagonals(ORDERED_ROWS + horizon), len(self.rows)
        errors, variances = np.zeros(n), np.zeros(n)
        for lag, loadings in zip(range(horizon), diagonals, strict=False):
            first = n - len(loadings)
            errors[first:] += loadings * self.innovations[first - lag : n - lag]
            variances[first:] += loadings**2
            yield errors[first:].copy(), variances[first:].copy()

    def latent(self, x: Floats, part: Kernel | None = None) -> tuple[Floats, Floats]:
        if not (joined := self._joined(x, tree := part or self.tree)):
            return super().latent(x, part)
        factor, points = joined
        white = self._variance(tree, x, white_noise=True) - self._variance(tree, x)
        return self.mean(x, part), np.maximum(factor.unseen_variances()[points] - white, 0.0)

    def joint(self, x: Floats) -> tuple[Floats, Floats]:
        if not (joined := self._joined(x, self.tree)):
            return super().joint(x)
        factor, points = joined
        return self.mean(x), factor.unseen_covariances(points) - np.diag(self.white_at(x))

    def centred(self, x: Floats, part: Kernel, with_average: Floats) -> tuple[Floats, Floats]:
        solved, (means, variances) = self.solve(with_average), self.latent(x, part)
        shared = self._times(part, x, 1 / len(self.rows) - solved[:, None])[:, 0]
        variances += with_average.mean() - with_average @ solved - 2 * shared
        return means - with_average @ self._weights, np.maximum(variances, 0.0)

    def _times(self, part: Kernel, x: Floats, vectors: Floats) -> Floats:
        found = self._between(part, x, self.rows.x, vectors)
        return super()._times(part, x, vectors) if found is None else found

    def _average_crosses(self, groups: list[Floats]) -> Floats:
        shares = block_diag(*(np.full((len(x), 1), 1 / len(x)) for x in groups))
        found = self._between(self.tree, self.rows.x, np.vstack(groups), shares)
        return super()._average_crosses(groups) if found is None else found.T

    def _together(self, first: Floats, second: Floats) -> tuple[Inputs, Indices, Indices]:
        """Both sets of points in the order of time, and where each set is there."""
        both = np.vstack([first, second])
        order = np.argsort(both[:, self._time], kind="stable")
        places = np.argsort(order)
        return Inputs(both[order], self._time, self.rows.effects), places[: len(first)], places[len(first) :]

    def _between(self, part: Kernel, x: Floats, other: Floats, vectors: Floats) -> Floats | None:
        """The covariance of `x` with `other`, times the vectors. None where a chain is not the way."""
        if min(len(x), len(other)) > _FEW_POINTS:
            with suppress(NumericalError):
                inputs, given, asked = self._together(other, x)
                spread = np.zeros((len(inputs.x), vectors.shape[1]))
                spread[given] = vectors
                return Chain(self._terms(part, inputs), inputs).times(spread)[asked]
        return None

    def _joined(self, x: Floats, part: Kernel) -> tuple[ChainFactor, Indices] | None:
        """A factor in which the points are unseen rows that have only the part's terms, and their places in it."""
        wanted = Counter(_names(part))
        if len(x) <= _FEW_POINTS or wanted - Counter(_names(self.tree)):
            return None
        inputs, rows, points = self._together(self.rows.x, x)
        only_rows, variances = np.ones((len(inputs.x), 1)), np.full(inputs.count, UNSEEN)
        only_rows[points], variances[rows] = 0.0, self.variances
        with suppress(NumericalError):
            terms = self._terms(self.tree, inputs)
            for place, (name, term) in enumerate(zip(_names(self.tree), terms, strict=True)):
                wanted[name] -= 1
                if wanted[name] < 0:
                    terms[place] = replace(term, features=only_rows * (1.0 if term.features is None else term.features))
            Solution.make_room()
            return ChainFactor(Chain(terms, inputs), variances), points
        return None


def _names(tree: Kernel) -> list[object]:
    return [tuple((node, side) for _, node, side in factors) for factors in multiplied_out(tree)]


def _terms(tree: Kernel, inputs: Inputs, tolerance: float, most: int) -> list[Term]:
    held = map_nodes(tree, lambda _, node: node.with_values(dict(node.values), hold=True))
    return terms_at(Layout(held), [], inputs, tolerance, most)
