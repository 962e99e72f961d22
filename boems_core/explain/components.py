"""A model's fit as a sum of components, one for each product in its expanded kernel.

Values are in the target's units, or in its logarithm's under a log transform.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.model import Model
from boems_core.kernels.expand import expand
from boems_core.kernels.tree import Kernel, Parametrized, add, calendar_terms, has, is_a, multiply, parametrized
from boems_core.kernels.units import to_user_units

MOST_COMPONENTS = 10
ALIKE = 0.85
"""The correlation above which two curves are told as the same: a component and a line, or its double in a rival."""


def correlation(x: Floats, values: Floats) -> float:
    """Pearson's, or 0 if either is constant."""
    return float(np.corrcoef(x, values)[0, 1]) if np.ptp(values) > 0 and np.ptp(x) > 0 else 0.0


@dataclass(frozen=True, eq=False)
class Component:
    """Centred on its mean over the model's rows, because the data can't say how a level is shared out."""

    model: Model
    terms: tuple[int, ...]
    """Places in the expansion of the model's kernel."""
    is_rest: bool = False
    """Whether it gathers the smallest terms of a large kernel."""

    @cached_property
    def tree(self) -> Kernel:
        """Standardized."""
        every = expand(self.model.fit.tree)
        return add(multiply(every[place]) for place in self.terms)

    @cached_property
    def _over_rows(self) -> tuple[Floats, Floats]:
        """The posterior mean at each row, and each row's covariance with the mean over the rows."""
        return self.model.posterior.over_rows(self.tree)

    @property
    def level(self) -> float:
        return float(self._over_rows[0].mean()) * self.model.scaling.y_scale

    @cached_property
    def values(self) -> Floats:
        """At the model's rows."""
        return self._over_rows[0] * self.model.scaling.y_scale - self.level

    @cached_property
    def share(self) -> float:
        """Its variance over that of all components and the errors, so that a larger one never has a smaller share."""
        return float(self.values.var() / _variance_of_parts(self.model))

    @property
    def in_user_units(self) -> Kernel:
        return to_user_units(self.tree, self.model.scaling)

    @property
    def dims(self) -> tuple[int, ...]:
        dims = [self.model.dataset.time_input if calendar_terms(node) else node.dim for node in parametrized(self.tree)]
        return tuple(sorted({dim for dim in dims if dim is not None}))

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation at (m, d) coordinates."""
        scaling = self.model.scaling
        mean, variance = self.model.posterior.centred(scaling.inputs(x), self.tree, self._over_rows[1])
        return scaling.y_scale * mean, scaling.y_scale * np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class Decomposition:
    offset: float
    components: tuple[Component, ...]
    """The largest first."""

    @property
    def noise_share(self) -> float:
        return 1.0 - sum(component.share for component in self.components)


def all_components(model: Model) -> list[Component]:
    """One for each kind of term in the model's kernel, in no order, constants and white noise included."""
    alike: dict[object, list[int]] = defaultdict(list)
    for place, term in enumerate(expand(model.fit.tree)):
        alike[_kind(term, model)].append(place)
    return [Component(model, tuple(terms)) for terms in alike.values()]


@lru_cache(maxsize=2)
def decompose(model: Model) -> Decomposition:
    """The model's fit as an offset and at most MOST_COMPONENTS components that vary."""
    parts = all_components(model)
    offset = model.scaling.y_mean + sum(part.level for part in parts)
    varying = sorted((part for part in parts if _varies(part)), key=lambda part: -part.share)
    if len(varying) > MOST_COMPONENTS:
        varying, rest = varying[: MOST_COMPONENTS - 1], varying[MOST_COMPONENTS - 1 :]
        varying.append(Component(model, sum((part.terms for part in rest), ()), is_rest=True))
    return Decomposition(offset, tuple(varying))


@lru_cache(maxsize=2)
def _variance_of_parts(model: Model) -> float:
    parts = [part.values for part in all_components(model) if _varies(part)]
    return float(sum(one.var() for one in [*parts, model.posterior.rows.y * model.scaling.y_scale - sum(parts)]))


def _varies(part: Component) -> bool:
    """A constant is all offset, and white noise is no part of the fit."""
    return bool(part.dims) and any(
        not any(is_a(node, lambda kernel: kernel.is_noise) for node in term) for term in expand(part.tree)
    )


def _kind(term: tuple[Parametrized, ...], model: Model) -> object:
    """Terms of one kind would get the same sentence, so they make one component."""
    nodes = [node for node in term if not is_a(node, lambda kernel: kernel.is_level)]
    if has(multiply(term), lambda kernel: kernel.is_noise):
        return term
    if (time := model.dataset.time_input) is None:
        return frozenset(node.dim for node in parametrized(multiply(term)))
    if periods := [node["period"] for node in nodes if is_a(node, lambda kernel: kernel.is_cycle)]:
        # A cycle that slowly changes shape, and a steady one beside it, are one cycle.
        slow = [node for node in nodes if is_a(node, lambda kernel: kernel.is_drift) and node.dim == time]
        nodes = [node for node in nodes if not (node in slow and node["lengthscale"] > max(periods))]
    if all(is_a(node, lambda kernel: kernel.is_cycle or kernel.is_line or kernel.is_category) for node in nodes):
        return tuple(sorted(f"{node.name} {node.dim} {node.get('period') or 0:.3g}" for node in nodes))
    return term
