"""Other accounts of the data that are nearly as likely as the best."""

import math

from boems_core.explain.other_peaks import NEARLY_AS_LIKELY
from boems_core.explain.quantities import length, odds
from boems_core.explain.timeline import distinct_cycles, same_period
from boems_core.explain.uncertainty import uncertainty_of
from boems_core.gp.model import Model
from boems_core.kernels.tree import ChangePoint, Kernel, calendar_terms, has, leaves, walk
from boems_core.search.result import SearchResult


def rival_periods(model: Model) -> list[str]:
    """A sentence for each of the model's fitted periods that has another nearly as likely."""
    uncertainty, found = uncertainty_of(model), []
    for name, rival in uncertainty.rival_periods.items():
        node = uncertainty.parameters[name][0]
        own, other = (length(model.dataset.inputs[node.dim or 0], one) for one in (node["period"], rival.period.value))
        found.append(f"The period is in doubt: the fit has {own}, but {other} is {odds(rival.odds)}.")
    return found


def rival_structures(result: SearchResult) -> list[str]:
    """For each thing that the best model claims, a sentence on the likeliest model of the search that lacks it."""
    best, model = result.best_evaluation, result.best
    rows, told, found = result.setup.problem(best.transform).size, set[str](), []
    for other in result.ranked[1:]:
        if (behind := rows * (best.merit - other.merit)) > NEARLY_AS_LIKELY:
            break
        if new := [claim for claim in _missing(model, other.tree) if claim not in told]:
            told |= set(new)
            found.append(f"A model without {' or '.join(new)} is {odds(math.exp(-behind))}: {other.label}.")
    return found


def _missing(model: Model, other: Kernel) -> list[str]:
    """One kind of smoothness in place of another is no other account."""
    own, data, found = model.fit.tree, model.dataset, []
    for cycle in distinct_cycles([leaf for leaf in leaves(own) if leaf.definition.is_cycle]):
        period = cycle["period"] * float(model.scaling.x_scale[cycle.dim or 0])
        comes_round = period < (data.x[:, cycle.dim].max() - data.x[:, cycle.dim].min()) / 1.3
        if comes_round and not any(same_period(cycle, one) for one in leaves(other) if one.definition.is_cycle):
            found.append(f"the cycle of {length(data.inputs[cycle.dim or 0], period)}")
    changes = [sum(isinstance(node, ChangePoint) for _, node in walk(tree)) for tree in (own, other)]
    if changes[1] < changes[0]:
        found.append("the changepoint" if changes[0] == 1 else "one of the changepoints")
    if data.is_series and has(own, lambda kernel: kernel.is_line) and not has(other, lambda kernel: kernel.is_line):
        found.append("any straight-line trend or growth")
    theirs = {term.name for term in calendar_terms(other)}
    titles = [term.definition.title.partition(":")[0] for term in calendar_terms(own) if term.name not in theirs]
    unused = {leaf.dim for leaf in leaves(own)} - {leaf.dim for leaf in leaves(other)} - {None, data.time_input}
    names = [data.inputs[dim].name for dim in sorted(dim for dim in unused if dim is not None)]
    return found + [f"the {title.lower()}" for title in titles] + [f"any effect of {name}" for name in names]
