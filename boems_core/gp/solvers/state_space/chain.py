"""The covariance without its noise, as a chain of blocks. It is made a stretch at a time, to bound the memory."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.curves import Derivatives
from boems_core.gp.solvers.state_space.inputs import BLOCK_SIZES, Inputs
from boems_core.gp.solvers.state_space.terms import Term
from boems_core.kernels.exponentials import Complexes
from boems_core.kernels.formulas import decay

_STRETCH_ENTRIES = 120_000  # in each of its arrays, which then stay in the processor's cache
_KEPT_ENTRIES = 12_000_000  # past these, stretches are made again at each pass


def transposed(blocks: np.ndarray) -> np.ndarray:
    return blocks.swapaxes(-1, -2)


def turned(states: Floats, turn: Complexes) -> Floats:
    """Each pair along the last axis, as a complex number, times `turn`."""
    return (states.view(complex) * turn).view(float)


def _damped(distances: Floats, rates: Complexes) -> Complexes:
    """exp(−rate·distance) for each of both. One tangent is several times as quick as a sine and a cosine."""
    tangent = np.tan(distances[..., None] * (-0.5 * rates.imag))
    square = tangent * tangent
    size = decay(distances[..., None] * -rates.real) / (1.0 + square)
    waves = np.empty(size.shape, complex)
    waves.real, waves.imag = size * (1.0 - square), 2.0 * size * tangent
    return waves


class Stretch:
    """Some blocks in a row. `into` is V, `out_of` is U, and A multiplies the states by the conjugate of `turns`."""

    def __init__(self, chain: "Chain", rows: slice) -> None:
        # It does not keep the chain, which keeps it: the two would wait for the garbage collector.
        self._inputs = inputs = chain.inputs
        self.rows, self._size, self._terms, self._places = rows, chain.size, chain.terms, chain.places
        self._times = self.blocks(inputs.times)
        self.times = self._times * (inputs.step or 1.0) - inputs.reach / 2
        starts = self._times[:, :1]
        ends = np.vstack([starts[1:], inputs.times[min(rows.stop, len(inputs.times) - 1)]])
        self.waves = [
            None if term.waves is None else self._waves(term.waves.weights, term.waves.rates, starts, ends)
            for term in chain.terms
        ]
        """For each term without its features: from the block's start to each row, and from each row to its end."""
        self.features = [None if term.features is None else self.blocks(term.features) for term in chain.terms]
        self.turns = _damped((ends - starts)[:, 0] * (inputs.step or 1.0), chain.rates)
        self.out_of, self.into = (self._states(end) for end in (0, 1))

    def blocks(self, by_row: np.ndarray) -> np.ndarray:
        """A view of its own rows, as (blocks, size, ...)."""
        own = by_row[self.rows]
        return own.reshape(len(own) // self._size, self._size, *by_row.shape[1:])

    def turns_of(self, term: int) -> Complexes:
        first = self._places[term].start // 2
        return self.turns[:, first : first + self.waves[term][0].shape[-1]]  # type: ignore[index]

    def _waves(self, weights: Complexes, rates: Complexes, starts: Floats, ends: Floats) -> tuple[Complexes, Complexes]:
        since, until, step = self._times - starts, ends - self._times, self._inputs.step
        if step and (longest := int(until.max())) < until.size:
            table = _damped(np.arange(longest + 1, dtype=float) * step, rates)
            return (weights * table).take(since, axis=0), table.conj().take(until, axis=0)
        return weights * _damped(since * (step or 1.0), rates), _damped(until * (step or 1.0), rates.conj())

    def _states(self, end: int) -> Floats:
        states = np.zeros((*self._times.shape, self._places[-1].stop))
        for own, waves, features in zip(self._places, self.waves, self.features, strict=True):
            if features is None:
                states[..., own] = waves[end].view(float)  # type: ignore[index]
            elif waves is None:
                states[..., own.start : own.start + features.shape[-1]] = features
            else:
                both = features[..., None] * waves[end].view(float)[..., None, :]
                states[..., own] = both.reshape(*self._times.shape, -1)
        return states

    @cached_property
    def _pairs(self) -> tuple[Floats, np.ndarray]:
        return self._inputs.distances(self._times)

    @property
    def pairs(self) -> np.ndarray:
        """The place in `curves` of each pair of rows in a block."""
        return self._pairs[1]

    @cached_property
    def curves(self) -> list[tuple[Floats, Callable[[], Derivatives]] | None]:
        return [None if term.waves is None else term.curve(self._pairs[0]) for term in self._terms]

    @cached_property
    def within(self) -> Floats:
        """The covariance within each block."""
        parts = list(zip(self.curves, self.features, strict=True))
        plain = sum((curve[0] for curve, features in parts if curve and features is None), 0 * self._pairs[0])
        within = plain.take(self.pairs)
        for curve, features in parts:
            if features is not None:
                shared = features @ transposed(features)
                within += shared if curve is None else shared * curve[0].take(self.pairs)
        return within


class Chain:
    def __init__(self, terms: list[Term], inputs: Inputs) -> None:
        self.terms, self.inputs = terms, inputs
        ends = np.cumsum([0, *(term.states for term in terms)]).tolist()
        self.places, self.states = list(map(slice, ends, ends[1:])), ends[-1]
        """Of each term's states, and their number."""
        self.size = size = next((size for size in BLOCK_SIZES if self.states <= 2 * size), BLOCK_SIZES[-1])
        self.rates = np.concatenate(
            [np.zeros(t.states // 2, complex) if t.waves is None else np.tile(t.waves.rates, t.rank) for t in terms]
        )
        length = size * max(_STRETCH_ENTRIES // (size * max(self.states, size)), 1)
        self.spans = [slice(start, start + length) for start in range(0, len(inputs.x), length)]
        self._kept: dict[int, Stretch] = {}
        self._room = _KEPT_ENTRIES // (length * (4 * self.states + (2 + len(terms)) * size))

    def stretch(self, place: int) -> Stretch:
        found = self._kept.get(place) or Stretch(self, self.spans[place])
        if place < self._room:
            self._kept[place] = found
        return found

    def stretches(self, backwards: bool = False) -> Iterator[Stretch]:
        places = range(len(self.spans))
        return map(self.stretch, reversed(places) if backwards else places)

    def times(self, vectors: Floats) -> Floats:
        """The matrix times (n, m) vectors."""
        found = np.zeros(vectors.shape)
        for backwards in (False, True):
            carry = np.zeros((vectors.shape[1], self.states // 2), complex)
            for part in self.stretches(backwards):
                source, target = (part.out_of, part.into) if backwards else (part.into, part.out_of)
                own, out = part.blocks(vectors), part.blocks(found)
                states = carried(carry, (transposed(own) @ source).view(complex), part.turns, backwards)
                out += target @ transposed(states.view(float))
                if backwards:
                    out += part.within @ own
        return found


def carried(carry: Complexes, sums: Complexes, turns: Complexes, backwards: bool) -> Complexes:
    """What reaches each block from the blocks before it, or after it, which add `sums`. It moves `carry` on."""
    states, order = np.empty(sums.shape, complex), slice(None, None, -1 if backwards else 1)
    for state, own, turn in zip(states[order], sums[order], (turns if backwards else turns.conj())[order], strict=True):
        state[:] = carry
        carry *= turn
        carry += own
    return states
