"""The first models of a table."""

from boems_core.kernels.tree import Base, Kernel, multiply
from boems_core.search.brief import Brief
from boems_core.search.survey import MANY_INPUTS

_IDLE = 0.1  # a relevance: the lengthscale is ten standard deviations


def table_starts(brief: Brief) -> list[list[Kernel]]:
    """Of many inputs, only those that the survey found to matter. Edits may add the others."""
    relevance = brief.problem.rows.relevance
    ranked = sorted(range(len(relevance)), key=lambda dim: -relevance[dim])
    idle = {dim for dim in ranked[MANY_INPUTS:] if relevance[dim] < _IDLE}
    offers = [brief.grammar.on(dim) for dim in range(brief.inputs) if dim not in idle]
    smooth = [kernel for one in offers for kernel in (one.categories + one.smooth)[:1]]
    lines: list[Kernel] = [kernel for one in offers for kernel in (one.categories + one.lines + one.smooth)[:1]]

    def as_surveyed(kernel: Base) -> Base:
        rate = max(relevance[kernel.dim or 0], _IDLE)
        return kernel.with_values({"contrast": rate**2} if kernel.definition.is_category else {"lengthscale": 1 / rate})

    joint = [multiply(map(as_surveyed, smooth) if relevance else smooth)] if smooth else []
    return [joint, [*joint, *smooth], lines, [*smooth], [*offers[0].levels[:1]]]
