"""The models that an experienced analyst would try first, from the base kernels that are allowed."""

from collections.abc import Iterable

from boems_core.kernels.tree import Base, ChangePoint, Kernel, add, base, multiply
from boems_core.search.brief import Brief
from boems_core.search.genetic import novel
from boems_core.search.grammar import Grammar
from boems_core.search.records import Origin, Proposal

ROUGH = ("MAT12", "RQ", "MAT32", "MAT52", "SE")
SMOOTH = ("SE", "MAT52", "RQ", "MAT32", "MAT12")
START = "informed start"


def first_of(grammar: Grammar, names: Iterable[str], dim: int) -> list[Base]:
    """The first of these that the grammar has on the input, as a list of one or none."""
    return [base(name, dim) for name in names if grammar.has(name, dim)][:1]


def season(period: float, dim: int) -> Base:
    return base("PER", dim).with_values({"period": period}, hold=True)


def informed_starts(brief: Brief) -> list[Proposal]:
    """The soundest first. Under a tight size cap, only those that fit."""
    time = brief.problem.time_input
    sums = _for_table(brief.grammar, brief.problem.x.shape[1]) if time is None else _for_series(brief, time)
    return novel([Proposal(add(terms), Origin(START)) for terms in sums if terms], brief.grammar)


def _for_series(brief: Brief, time: int) -> list[list[Kernel]]:
    grammar = brief.grammar
    rough, smooth, line = (first_of(grammar, names, time) for names in (ROUGH, SMOOTH, ["LIN"]))
    others = [
        kernel
        for dim in range(brief.problem.x.shape[1])
        if dim != time
        for kernel in first_of(grammar, ("CAT", "LIN", *SMOOTH), dim)
    ]
    plain: list[Kernel] = [*rough, *line, *others]
    starts = []
    if grammar.has("PER", time):
        if brief.seasons:
            starts.append([*(multiply([season(period, time), *smooth]) for period in brief.seasons), *plain])
        else:
            starts.append(plain)
        if base("PER", time) in grammar.bases and (not brief.seasons or _has_other_cycle(brief, time)):
            starts.append([multiply([base("PER", time), *smooth]), *plain])
    starts += [plain, [*smooth, *others]]
    if level := first_of(grammar, ["C"], time):
        starts.append([*level, *others])
        if time in grammar.changepoint_inputs:
            starts.append([ChangePoint((level[0], level[0]), time), *others])
    return starts


def _has_other_cycle(brief: Brief, time: int) -> bool:
    """Whether the data's clearest periods are neither seasons nor their overtones."""
    return any(
        all(abs(known / period - max(1, round(known / period))) > 0.08 for known in brief.seasons)
        for period in brief.problem.clues[time].periods[:2]
    )


def _for_table(grammar: Grammar, inputs: int) -> list[list[Kernel]]:
    def on_each_input(*names: str) -> list[Kernel]:
        return [kernel for dim in range(inputs) for kernel in first_of(grammar, ("CAT", *names), dim)]

    smooth = on_each_input(*SMOOTH)
    joint = [multiply(smooth)] if smooth else []
    return [joint, [*joint, *smooth], on_each_input("LIN"), smooth, [*first_of(grammar, ["C"], 0)]]
