"""What the gradient and the curvature need of each ∂K/∂θᵢ: its trace with K⁻¹, and its product with α = K⁻¹y.

Between blocks, a wave's derivative is the wave times (level + slope·(tᵢ − tⱼ)) over its weight. So the sums that
serve the weights serve the rates too, once they are also taken with each row's time as a factor.
"""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.solvers.state_space.chain import Stretch, carried, transposed
from boems_core.gp.solvers.state_space.factor import ChainFactor, Smoothed
from boems_core.gp.solvers.state_space.terms import Term


def slopes(factor: ChainFactor, alpha: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """The (size,) traces, the (n, size) products, and the diagonal of K⁻¹."""
    chain, traces, products, diagonal = factor.chain, np.zeros(size), np.zeros((len(alpha), size)), np.empty(len(alpha))
    terms = [
        (_Columns if term.waves is None else _Waves)(term, place, alpha, traces, products)
        for place, term in enumerate(chain.terms)
    ]
    for back in factor.smoothed():
        back.part.blocks(diagonal)[:] = back.precisions.diagonal(axis1=1, axis2=2)
        by_u = np.empty(back.pulls.shape)
        for out, pull, past in zip(by_u, back.pulls, back.filtered.pasts(back.part), strict=True):
            np.matmul(pull, past, out=out)
        for term, own in zip(terms, chain.places, strict=True):
            term.going_back(back, by_u[..., own], back.informed[..., own])
    if moving := [term for term in terms if isinstance(term, _Waves)]:
        for part in chain.stretches():
            for term in moving:
                term.add_products(part, backwards=False)
    return traces, products, diagonal


class _Columns:
    """It adds a term's share to `traces` and `products`. `by_u` and `by_v` are −½ the slopes of log |K|."""

    def __init__(self, term: Term, place: int, alpha: Floats, traces: Floats, products: Floats) -> None:
        assert term.features is not None
        self._features, self._slopes, self._traces = term.features, term.feature_slopes(), traces
        for i, slope in self._slopes:
            products[:, i] += slope @ (alpha @ term.features) + term.features @ (alpha @ slope)

    def going_back(self, back: Smoothed, by_u: Floats, by_v: Floats) -> None:
        features = back.part.blocks(self._features)
        by_feature = back.precisions @ features - (by_u + by_v)[..., : features.shape[-1]]
        for i, slope in self._slopes:
            self._traces[i] += 2 * np.vdot(by_feature, back.part.blocks(slope))


class _Waves:
    def __init__(self, term: Term, place: int, alpha: Floats, traces: Floats, products: Floats) -> None:
        assert term.waves is not None
        weights, _, levels, slopes = term.waves
        self._place, self._rank, self._alpha, self._traces, self._products = place, term.rank, alpha, traces, products
        self._free = np.flatnonzero(levels.any(axis=1) | slopes.any(axis=1))
        self._levels, self._slopes = levels[self._free] / weights, slopes[self._free] / weights
        self._feature_slopes = term.feature_slopes()
        self._carries = np.zeros((2, term.rank * (2 + len(self._feature_slopes)), len(weights)), complex)

    def _features(self, part: Stretch) -> Floats:
        features = part.features[self._place]
        return np.ones((*part.times.shape, 1)) if features is None else features

    def going_back(self, back: Smoothed, by_u: Floats, by_v: Floats) -> None:
        part, features = back.part, self._features(back.part)
        (since, until), (curve, derivatives) = part.waves[self._place], part.curves[self._place]  # type: ignore[misc]
        is_plain, shape = part.features[self._place] is None, (*features.shape, since.shape[-1])

        weights = back.precisions if is_plain else back.precisions * (features @ transposed(features))
        by_distance = np.bincount(part.pairs.ravel(), weights.ravel(), len(curve))
        scaled = features * part.blocks(self._alpha)[..., None]
        for i, slope in derivatives():
            self._traces[i] += slope @ by_distance
            part.blocks(self._products)[..., i] += (slope.take(part.pairs) @ scaled * features).sum(axis=-1)

        later = by_u.view(complex).reshape(shape).conj() * since[:, :, None]
        earlier = by_v.view(complex).reshape(shape) * until.conj()[:, :, None]
        flat, timed = (features.size, shape[-1]), (features * part.times[..., None]).ravel()
        total, lagged = features.ravel() @ later.reshape(flat), timed @ (later - earlier).reshape(flat)
        self._traces[self._free] -= 2 * (self._levels @ total + self._slopes @ lagged).real
        if self._feature_slopes:
            by_feature = (back.precisions * curve.take(part.pairs)) @ features - (later + earlier).real.sum(axis=-1)
            for i, slope in self._feature_slopes:
                self._traces[i] += 2 * np.vdot(by_feature, part.blocks(slope))
        self.add_products(part, backwards=True)

    def add_products(self, part: Stretch, backwards: bool) -> None:
        """From the rows of later blocks, or of earlier ones."""
        features, times, rank = self._features(part), part.times[..., None], self._rank
        slopes, out = [part.blocks(slope) for _, slope in self._feature_slopes], part.blocks(self._products)
        vectors = np.concatenate([times * features, features, *slopes], axis=-1) * part.blocks(self._alpha)[..., None]
        target, source = (one.view(float) for one in part.waves[self._place][:: -1 if backwards else 1])  # type: ignore[index]
        sums = (transposed(vectors) @ source).view(complex)
        states = carried(self._carries[int(backwards)], sums, part.turns_of(self._place), backwards)

        level, slope = (self._levels, -self._slopes) if backwards else (self._levels.conj(), self._slopes.conj())
        timed, plain = states[:, None, :rank], states[:, None, rank : 2 * rank]
        both = np.concatenate([level[:, None] * plain - slope[:, None] * timed, slope[:, None] * plain], axis=1)
        reached = target @ transposed(both.reshape(len(both), both.shape[1] * rank, both.shape[-1]).view(float))
        reached = np.einsum("kbpr,kbr->kbp", reached.reshape(*part.times.shape, -1, rank), features)
        out[..., self._free] += reached[..., : len(level)] + times * reached[..., len(level) :]

        if slopes:
            reached = target @ transposed(states[:, rank:].view(float))
            if backwards:
                reached += part.curves[self._place][0].take(part.pairs) @ vectors[..., rank:]  # type: ignore[index]
            of_features, *of_slopes = np.split(reached, 1 + len(slopes), axis=-1)
            for (i, _), slope, of_slope in zip(self._feature_slopes, slopes, of_slopes, strict=True):
                out[..., i] += (slope * of_features + features * of_slope).sum(axis=-1)
