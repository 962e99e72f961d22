"""The first models of a table."""

import math
from collections.abc import Callable

from boems_core.kernels.tree import Base, Kernel, multiply
from boems_core.search.brief import Brief
from boems_core.search.palette import Palette
from boems_core.search.survey import MANY_INPUTS, MANY_ROWS

_IDLE = 0.1  # a relevance: the lengthscale is ten standard deviations
_FINER, _STEP_DOWN = 3.0, 2.0


def table_starts(brief: Brief) -> list[list[Kernel]]:
    """The terms of each. Of many inputs, only those that the survey found to matter. Moves may add the others."""
    relevance = brief.problem.rows.relevance
    ranked = sorted(range(len(relevance)), key=lambda dim: -relevance[dim])
    idle = {dim for dim in ranked[MANY_INPUTS:] if relevance[dim] < _IDLE}
    main, further = _starts_on(brief, [dim for dim in range(brief.inputs) if dim not in idle])
    # Moves would drop idle inputs one at a time. Where several lie well below the rest, try without them.
    rates = [max(relevance[dim], 1e-4) for dim in ranked]
    steps = {cut: rates[cut - 1] / rates[cut] for cut in range(1, len(rates) - 1) if rates[cut] < _IDLE}
    if steps and steps[cut := max(steps, key=steps.__getitem__)] > _STEP_DOWN:
        main += _starts_on(brief, sorted(ranked[:cut]))[0]
    return main + further


def _starts_on(brief: Brief, dims: list[int]) -> tuple[list[list[Kernel]], list[list[Kernel]]]:
    """The main ones, and further ones."""
    relevance, offers = brief.problem.rows.relevance, [brief.grammar.on(dim) for dim in dims]

    def each(preferred: Callable[[Palette], list[Base]]) -> list[Base]:
        return [kernel for one in offers for kernel in (preferred(one) + one.categories + one.smooth)[:1]]

    def joint(kernels: list[Base], finer: float = 1.0) -> list[Kernel]:
        def as_surveyed(kernel: Base) -> Base:
            rate = finer * max(relevance[kernel.dim or 0], _IDLE)
            is_label = kernel.definition.is_category
            return kernel.with_values({"contrast": rate**2} if is_label else {"lengthscale": 1 / rate})

        return [multiply(map(as_surveyed, kernels) if relevance else kernels)] if kernels else []

    smooth, alone = each(lambda one: one.smooth), each(lambda one: one.categories)
    rough = each(lambda one: one.categories + one.rough)
    mixed = each(lambda one: [kernel for kernel in one.rough if kernel.definition.many_scales])
    between = each(lambda one: [kernel for kernel in one.rough if 1 < kernel.definition.smoothness < math.inf])
    # Most tables have a broad shape and local detail, and only a model of both shows which transform suits them.
    two_scales = [
        joint(smooth) + joint(rough),
        joint(mixed) + joint(rough),
        joint(between) + joint(between, _FINER),
        joint(smooth) + joint(smooth, _FINER),
    ] * (brief.problem.size >= MANY_ROWS)
    plain: list[list[Kernel]] = [[*each(lambda one: one.lines)], [*alone], [*offers[0].levels[:1]]]
    return [*two_scales[:1], joint(smooth), [*joint(smooth), *alone]], [*two_scales[1:], *plain]
