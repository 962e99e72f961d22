"""K = LLᵀ, a block at a time. This is Kalman's filter, and the pass back through it is the smoother.

L[k, l] = Uₖ·Aₖ₋₁⋯Aₗ₊₁·Wₗᵀ below the diagonal. P = ΣWᵀW, carried forwards, is what the past explains of the states.
G, carried backwards, is what the future tells of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from boems_core.base.arrays import Floats, Indices
from boems_core.gp.solvers.interface import LostAccuracy
from boems_core.gp.solvers.state_space.chain import Chain, Stretch, transposed, turned
from boems_core.kernels.exponentials import Complexes

UNSEEN = 1e30
"""The noise of a row that tells nothing."""


def _moved(square: Floats, turn: Complexes) -> Floats:
    """A symmetric matrix over the states, turned on both sides."""
    return turned(turned(square, turn).T.copy(), turn)


class Filtered(NamedTuple):
    """Of a stretch."""

    whiteners: Floats
    """The inverses of L's diagonal blocks."""
    gains: Floats
    """W."""
    past: Floats
    """P at its start."""

    def pasts(self, part: Stretch) -> Iterator[Floats]:
        """P at each block. Making them again is about as quick as keeping them would be."""
        past = self.past
        for gain, turn in zip(self.gains, part.turns.conj(), strict=True):
            yield past
            past = _moved(past, turn)
            past += gain.T @ gain


def _whitened(part: Stretch, filtered: Filtered, vectors: Floats, state: Floats) -> Floats:
    """The stretch's own rows of L⁻¹ times the vectors. It moves `state` on."""
    blocks, waves = vectors.reshape(*part.times.shape, -1), state.view(complex)
    found = np.empty(blocks.shape)
    steps = blocks, found, filtered.whiteners, filtered.gains, part.out_of, part.turns.conj()
    for own, out, whitener, gain, u, turn in zip(*steps, strict=True):
        np.matmul(whitener, own - u @ state.T, out=out)
        waves *= turn
        state += out.T @ gain
    return found.reshape(vectors.shape)


class Smoothed(NamedTuple):
    """Of a stretch. With H = L⁻ᵀW for each block, the slope of log |K| is −2·`informed` by V, and −2·`pulls`·P by U."""

    part: Stretch
    filtered: Filtered
    precisions: Floats
    """The diagonal blocks of K⁻¹."""
    informed: Floats
    """HG."""
    pulls: Floats


class ChainFactor:
    """Of the chain with these `variances` on its diagonal. Its vectors are (n, m)."""

    def __init__(self, chain: Chain, variances: Floats) -> None:
        self.chain, self.filtered, past = chain, [], np.zeros((chain.states, chain.states))
        variances, along = chain.inputs.padded(variances, UNSEEN), np.arange(chain.size)
        for part in chain.stretches():
            blocks, gains = part.within.copy(), np.empty(part.into.shape)
            blocks[:, along, along] += part.blocks(variances)
            self.filtered.append(Filtered(blocks, gains, past))
            for block, gain, u, v, turn in zip(blocks, gains, part.out_of, part.into, part.turns.conj(), strict=True):
                seen = u @ past
                block -= seen @ u.T
                # Both work in place, on the upper triangle of the transpose.
                if dpotrf(block.T, 0, 1, 1)[1]:
                    raise LostAccuracy("the covariance matrix is not positive definite")
                dtrtri(block.T, 0, 0, 1)
                np.matmul(block, v - turned(seen, turn), out=gain)
                past = _moved(past, turn)
                past += gain.T @ gain
        diagonal = np.concatenate([one.whiteners[:, along, along].ravel() for one in self.filtered])
        self.log_determinant = -2.0 * float(np.log(diagonal[: chain.inputs.count]).sum())

    def _passing(self, backwards: bool = False) -> Iterator[tuple[Stretch, Filtered]]:
        return zip(self.chain.stretches(backwards), self.filtered[:: -1 if backwards else 1], strict=True)

    def whiten(self, vectors: Floats) -> Floats:
        """L⁻¹ times the vectors."""
        padded, state = self.chain.inputs.padded(vectors), np.zeros((vectors.shape[1], self.chain.states))
        return np.vstack([_whitened(*pair, padded[pair[0].rows], state) for pair in self._passing()])[: len(vectors)]

    def finish(self, whitened: Floats) -> Floats:
        """L⁻ᵀ times the vectors, which completes a solve."""
        whitened = self.chain.inputs.padded(whitened)
        found, state = np.empty(whitened.shape), np.zeros((whitened.shape[1], self.chain.states))
        for part, (whiteners, gains, _) in self._passing(backwards=True):
            steps = part.blocks(whitened), part.blocks(found), whiteners, gains, part.out_of, part.turns
            for own, out, whitener, gain, u, turn in zip(*(step[::-1] for step in steps), strict=True):
                np.matmul(whitener.T, own - gain @ state.T, out=out)
                state = turned(state, turn)
                state += out.T @ u
        return found[: self.chain.inputs.count]

    def smoothed(self) -> Iterator[Smoothed]:
        """From the last stretch to the first."""
        future = np.zeros((self.chain.states, self.chain.states))
        for part, filtered in self._passing(backwards=True):
            back = transposed(filtered.whiteners)
            precisions, solved = back @ filtered.whiteners, back @ filtered.gains
            informed, pulls = np.empty(solved.shape), np.empty(solved.shape)
            steps = precisions, informed, pulls, solved, part.out_of, part.turns
            for precision, seen, pull, own, u, turn in zip(*(step[::-1] for step in steps), strict=True):
                np.matmul(own, future, out=seen)
                precision += seen @ own.T
                onward = turned(seen, turn)
                np.subtract(precision @ u, onward, out=pull)
                future = _moved(future, turn)
                future += u.T @ (pull - onward)
                future = future + future.T
                future *= 0.5
            yield Smoothed(part, filtered, precisions, informed, pulls)

    def precisions(self) -> Floats:
        """The diagonal of K⁻¹."""
        found = np.empty(len(self.chain.inputs.x))
        for back in self.smoothed():
            back.part.blocks(found)[:] = back.precisions.diagonal(axis1=1, axis2=2)
        return found[: self.chain.inputs.count]

    def unseen_variances(self) -> Floats:
        """Given all the rows, the variance of the function at each UNSEEN one."""
        found = np.empty(len(self.chain.inputs.x))
        for part, filtered, _, informed, _ in self.smoothed():
            seen = np.array([u @ past for u, past in zip(part.out_of, filtered.pasts(part), strict=True)])
            given_past = part.within - seen @ transposed(part.out_of)
            by_block = np.square(filtered.whiteners @ given_past).sum(axis=1)
            by_future = UNSEEN**2 * (transposed(filtered.whiteners) @ filtered.gains * informed).sum(axis=2)
            part.blocks(found)[:] = given_past.diagonal(axis1=1, axis2=2) - by_block - by_future
        return found

    def unseen_covariances(self, points: Indices) -> Floats:
        """Likewise between these UNSEEN rows: off its diagonal, K⁻¹ is there minus their covariance over UNSEEN²."""
        found, state = np.zeros((len(points), len(points))), np.zeros((len(points), self.chain.states))
        for part, filtered in self._passing():
            if part.rows.stop > points.min():
                units = (part.rows.start + np.arange(part.times.size))[:, None] == points
                whitened = _whitened(part, filtered, UNSEEN * units, state)
                found -= whitened.T @ whitened
        np.fill_diagonal(found, self.unseen_variances()[points])
        return found

    def diagonals(self, rows: int) -> Iterator[Floats]:
        """L's diagonals from the main one down, in its last `rows` rows and columns at least."""
        size, count = self.chain.size, self.chain.inputs.count
        first = next(place for place, span in enumerate(self.chain.spans) if span.stop > count - rows)
        parts, filtered = list(map(self.chain.stretch, range(first, len(self.filtered)))), self.filtered[first:]
        reaching, turns = np.concatenate([p.out_of for p in parts]), np.concatenate([p.turns for p in parts])
        gains, along = np.concatenate([one.gains for one in filtered]), np.arange(size)
        near = np.linalg.inv(np.concatenate([one.whiteners for one in filtered]))
        for apart in range(len(gains)):
            far = np.zeros(near.shape)
            far[1:] = reaching[1:] @ transposed(gains[: len(near) - 1])
            both = np.concatenate([far, near], axis=2)
            for lag in range(size):
                yield both[:, along, size + along - lag].ravel()[
                    lag : count - self.chain.spans[first].start - apart * size
                ]
            near, reaching = far[1:], turned(reaching[1:], turns[: len(near) - 1, None])
