"""The models that an experienced analyst would try first, from the base kernels that are allowed."""

from collections.abc import Iterator
from itertools import product

from boems_core.gp.likelihoods.interface import Noise
from boems_core.kernels.tree import Base, ChangePoint, Kernel, add, multiply
from boems_core.search.brief import Brief
from boems_core.search.genetic import novel
from boems_core.search.palette import season
from boems_core.search.records import Origin, Proposal
from boems_core.search.screening import drafted_terms
from boems_core.search.table_starts import table_starts

START = "informed start"
RIVAL = "rival start"
"""It extrapolates otherwise than the first model, which the rows so far may not show. A forecast weighs it in."""


def informed_starts(brief: Brief) -> list[Proposal]:
    """The soundest first. Under a tight size cap, only those that fit."""
    time = brief.problem.time_input
    sums = table_starts(brief) if time is None else _for_series(brief, time)
    starts = [Proposal(add(terms), Origin(START)) for terms in sums if terms]
    rivals = [] if time is None else list(_rivals(brief, time))
    return novel([*starts[:1], *rivals, *sisters_models(brief), *starts[1:]], brief.grammar)


def sisters_models(brief: Brief) -> list[Proposal]:
    return novel([Proposal(tree, Origin("another group's best")) for tree in brief.of_sisters], brief.grammar)


def _rivals(brief: Brief, time: int) -> Iterator[Proposal]:
    """The first model returns to a line, with seasons that change smoothly. These repeat the last season, and go on
    from the last level with a slope that fades: to none, or to that of the whole past. A third repeats a season that
    the rows have shown only once."""
    offered = brief.grammar.on(time)
    rough = offered.rough[:1]
    seasons = [multiply([season(cycle, period), *rough]) for cycle in offered.cycles[:1] for period in brief.seasons]
    pulses = [pulse for cycle in offered.free_cycles[:1] for pulse in _pulses(brief, cycle)]
    cycles, others = [*seasons, *pulses], [*drafted_terms(brief, time), *brief.grammar.calendar]
    for trend in offered.damped_trends[:1]:
        drift = trend.with_values({"variance": 1.0, "lengthscale": 20.0})
        wanders = [*cycles, *rough, drift, *others]
        for terms in (wanders, [*wanders, *offered.lines[:1]]):
            yield Proposal(add(terms), Origin(RIVAL))
    # A drift, or the first model's outliers, would take whatever has not yet come twice. So it has a noise of its own.
    for cycle, period in product(offered.cycles[:1], brief.young_seasons):
        tree = add([season(cycle, period), *cycles, *offered.lines[:1], *others])
        yield Proposal(tree, Origin(RIVAL), Noise(scale=0.1))


def _for_series(brief: Brief, time: int) -> list[list[Kernel]]:
    grammar, offered = brief.grammar, brief.grammar.on(time)
    smooth = offered.smooth[:1]
    drafted = drafted_terms(brief, time)
    others = [term for term in drafted if isinstance(term, Base)]
    plain: list[Kernel] = [*offered.rough[:1], *offered.lines[:1], *others]
    starts: list[list[Kernel]] = []
    pulses = [pulse for cycle in offered.free_cycles[:1] for pulse in _pulses(brief, cycle)]
    for cycle in offered.cycles[:1]:
        starts.append([*(multiply([season(cycle, period), *smooth]) for period in brief.seasons), *pulses, *plain])
    if brief.problem.is_irregular:
        starts += [[cycle, *offered.lines[:1], *offered.levels[:1], *others] for cycle in offered.free_cycles]
    if not brief.seasons or brief.problem.is_irregular or _has_other_cycle(brief, time):
        starts += [[multiply([cycle, *smooth]), *plain] for cycle in offered.free_cycles]
    starts += [plain, [*smooth, *others]]
    for level in offered.levels[:1]:
        starts.append([level, *others])
        if time in grammar.changepoint_inputs:
            starts.append([ChangePoint((level, level), time), *others])
    if starts and (interactions := [term for term in drafted if term not in others]):
        starts.insert(0, [*starts[0], *interactions])
    return [[*start, *grammar.calendar] for start in starts if start]


def _pulses(brief: Brief, cycle: Base) -> Iterator[Kernel]:
    """For short peaks or dips that recur apart from the seasons, which a periodogram hardly shows."""
    observed = brief.problem.observed
    for period, width, _ in observed.recurrences if observed and observed.observations.target.has_outliers else ():
        if observed and period not in observed.dataset.seasons:
            values = {
                "period": period / float(observed.observations.scaling.x_scale[cycle.dim or 0]),
                "lengthscale": width / period,
            }
            yield cycle.with_values(
                {one.name: float(values[one.name]) for one in cycle.parameters if one.name in values}
            )


def _has_other_cycle(brief: Brief, time: int) -> bool:
    """Whether the data's clearest periods are neither seasons nor their overtones."""
    return any(
        all(abs(known / period - max(1, round(known / period))) > 0.08 for known in brief.seasons)
        for period in brief.problem.clues[time].periods[:2]
    )
