"""Squared distances between models, averaged over draws from their hyperpriors on a few rows.

Every model sees the same rows and the same quasi-random draws, so both distances are Euclidean in some
space, and a squared exponential of them is a valid covariance.
"""

import math
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import add, mul
from typing import Protocol

import numpy as np
from scipy.special import ndtri

from boems_core.base.arrays import Floats
from boems_core.base.errors import NumericalError
from boems_core.gp.priors import priors_from
from boems_core.kernels.covariance import covariance, side_weight
from boems_core.kernels.tree import Base, ChangePoint, Kernel, Parametrized, Sum
from boems_core.search.records import Proposal

# Wide priors have tails so long that one draw would decide a distance.
_PRIORS = priors_from("narrow")
_HELLINGER_NOISE = 0.01


class ModelDistance(Protocol):
    def between(self, models: Sequence[Proposal], others: Sequence[Proposal]) -> Floats:
        """The (len(models), len(others)) squared distances."""

    def keep_only(self, keys: set[str]) -> None:
        """Frees what is cached about all other models."""


class PriorDraws:
    """A tree's covariance matrices under each draw, shaped (draws, rows, rows)."""

    def __init__(self, x: Floats, rows: int, draws: int) -> None:
        self._x = x[np.random.default_rng(0).permutation(len(x))[:rows]]
        self._draws = draws
        self._parts: dict[tuple[str, int], Floats] = {}

    def matrices(self, tree: Kernel, met: Counter[str] | None = None) -> Floats:
        met = Counter() if met is None else met
        parts = [self.matrices(child, met) for child in tree.children]
        if not isinstance(tree, Parametrized):
            return reduce(add if isinstance(tree, Sum) else mul, parts)
        label = f"{tree.name}{tree.dim}{[(name, tree[name]) for name in sorted(tree.held)]}"
        # Each copy of a kernel gets draws of its own, so that SE + SE is not just twice SE.
        met[label] += 1
        key = (label, met[label])
        if key not in self._parts:
            self._parts[key] = np.array([self._matrix(node) for node in self._drawn(tree, key)])
        own = self._parts[key]
        return own if isinstance(tree, Base) else own[:, 0] * parts[0] + own[:, 1] * parts[1]

    def _matrix(self, node: Parametrized) -> Floats:
        if isinstance(node, ChangePoint):
            return np.array([np.outer(w := side_weight(node, self._x, side), w) for side in (0, 1)])
        # A plug-in's formula may be no covariance at some values. It then says that no row is like another.
        with suppress(NumericalError):
            if np.linalg.eigvalsh(matrix := covariance(node, self._x))[0] > -1e-9 * matrix.max():
                return matrix
        return np.eye(len(self._x))

    def _drawn(self, node: Parametrized, key: tuple[str, int]) -> list[Parametrized]:
        """A Latin hypercube over the node's free parameters."""
        rng = np.random.default_rng([zlib.crc32(f"{node.name}{node.dim}".encode()), key[1]])
        quantiles = ndtri((np.arange(self._draws) + 0.5) / self._draws)
        columns = {}
        for parameter in node.parameters:
            mean, spread = _PRIORS.normal(node.name, parameter)
            values = mean + spread * rng.permutation(quantiles)
            if parameter.name not in node.held:
                columns[parameter.name] = values if parameter.role == "position" else np.exp(values)
        return [node.with_values({name: v[i] for name, v in columns.items()}) for i in range(self._draws)]


class Frobenius:
    """Each model is one feature vector, so all distances are one matrix product."""

    def __init__(self, x: Floats, rows: int = 32, draws: int = 16) -> None:
        self._prior_draws = PriorDraws(x, rows, draws)
        rows = min(rows, len(x))
        upper = np.triu_indices(rows)
        self._entries = np.ravel_multi_index(upper, (rows, rows))
        self._weights = np.where(upper[0] == upper[1], 1.0, math.sqrt(2)) / math.sqrt(draws)
        self._features: dict[str, Floats] = {}

    def features(self, models: Sequence[Proposal]) -> Floats:
        for model in models:
            if model.key not in self._features:
                matrices = self._prior_draws.matrices(model.tree)
                entries = matrices.reshape(len(matrices), -1).take(self._entries, axis=1)
                self._features[model.key] = (entries * self._weights).ravel()
        return np.array([self._features[model.key] for model in models])

    def between(self, models: Sequence[Proposal], others: Sequence[Proposal]) -> Floats:
        left, right = self.features(models), self.features(others)
        lengths = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
        return np.maximum(lengths - 2.0 * (left @ right.T), 0.0)

    def keep_only(self, keys: set[str]) -> None:
        self._features = {key: features for key, features in self._features.items() if key in keys}


class Hellinger:
    """Between the models' distributions of data. It needs a factorization for every pair and draw."""

    def __init__(self, x: Floats, rows: int = 20, draws: int = 20) -> None:
        self._prior_draws = PriorDraws(x, rows, draws)
        self._gaussians: dict[str, tuple[Floats, Floats]] = {}
        self._known: dict[str, dict[str, float]] = {}

    def _gaussian(self, model: Proposal) -> tuple[Floats, Floats]:
        if model.key not in self._gaussians:
            matrices = self._prior_draws.matrices(model.tree)
            # The second part keeps a high power of LIN positive definite after rounding.
            noise = _HELLINGER_NOISE + 1e-12 * matrices.max()
            noisy = matrices + noise * np.eye(matrices.shape[1])
            self._gaussians[model.key] = noisy, _half_log_determinant(noisy)
        return self._gaussians[model.key]

    def _distance(self, model: Proposal, other: Proposal) -> float:
        known = self._known.setdefault(model.key, {})
        if other.key not in known:
            (first, first_volume), (second, second_volume) = self._gaussian(model), self._gaussian(other)
            overlap = 0.5 * (first_volume + second_volume) - _half_log_determinant(0.5 * (first + second))
            known[other.key] = max(0.0, 1.0 - float(np.exp(overlap).mean()))
        return known[other.key]

    def between(self, models: Sequence[Proposal], others: Sequence[Proposal]) -> Floats:
        return np.array([[self._distance(model, other) for other in others] for model in models])

    def keep_only(self, keys: set[str]) -> None:
        self._gaussians = {key: gaussian for key, gaussian in self._gaussians.items() if key in keys}
        self._known = {key: known for key, known in self._known.items() if key in keys}


def _half_log_determinant(matrices: Floats) -> Floats:
    return np.log(np.linalg.cholesky(matrices).diagonal(axis1=1, axis2=2)).sum(axis=1)
