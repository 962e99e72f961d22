"""What a plan changes against a base in each of a run's groups, and in all of them together."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError, NumericalError
from boems_core.base.wording import counted
from boems_core.data.dataset import Dataset
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.level import is_level, why_a_level
from boems_core.forecast.table import Request
from boems_core.forecast.what_if import Change, WhatIf, change
from boems_core.reading.grouping import Labels, name_of
from boems_core.reading.plans import NewRows
from boems_core.runs.groups import forecasts
from boems_core.runs.groups.packing import opened
from boems_core.runs.groups.standings import gathered
from boems_core.runs.storage.groups import GroupsLog, Searched

Shifts = tuple[tuple[str, float], ...]
"""Pairs of an input's name and what is added to it in every row of a plan."""


@dataclass(frozen=True, eq=False)
class WhatIfs:
    """`each` has every group's what-if and last their sum's, which is of the past `summed`."""

    by: tuple[str, ...]
    each: dict[Labels, WhatIf]
    summed: Dataset
    warnings: list[str]

    @property
    def joined(self) -> WhatIf:
        """The sum's, with the table of every group, and the group first."""
        inputs = pd.concat([one.inputs for one in self.each.values()], ignore_index=True)
        values = pd.concat([one.values for one in self.each.values()], ignore_index=True)
        labels = [labels for labels, one in self.each.items() for _ in range(len(one.values))]
        inputs = pd.concat([pd.DataFrame(labels, columns=list(self.by)), inputs], axis=1)
        return replace([*self.each.values()][-1], inputs=inputs, values=values, warnings=tuple(self.warnings))


class _Task(NamedTuple):
    source: Searched | str
    """Or why the group has no model."""
    plan: NewRows | str
    base: NewRows | str
    shifts: Shifts


def comparing(
    log: GroupsLog,
    plan: Request,
    base: Request,
    map_tasks: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map,
    shifts: Shifts = (),
) -> Iterator[WhatIfs | None]:
    """Yields None as each of the run's datasets is done, but for the last, and then the what-ifs of them all."""
    forecasts.check_size(plan, log.settings.by, len(log.datasets))
    band, totals = plan.band, forecasts.totals_among(log)

    def task(place: int, plan: NewRows | str, base: NewRows | str) -> _Task:
        data = log.datasets[place]
        return _Task(
            why_a_level(data) if is_level(data) else log.searched.get(place, forecasts.WAITING), plan, base, shifts
        )

    rows = (forecasts.rows_of_groups(log, Request(one.ahead, Band(total=band.total))) for one in (plan, base))
    each, parts, missing = dict[Labels, WhatIf](), list[Dataset](), {name_of(one): why for one, why in log.unread}
    whole: Change | None = None
    changes = map_tasks(_change, map(task, range(len(log.datasets)), *rows))
    for (labels, _), data, found in zip(log.members, log.datasets, changes, strict=True):
        if isinstance(found, str):
            missing[name_of(labels)] = found
        else:
            each[labels] = found.told(data, band)
            if data not in totals:
                parts.append(data)
                whole = _added(whole, found, data)
        if labels != log.members[-1].labels:
            yield None
    forecasts.check_missing(missing, whole is not None, plan)
    assert whole
    warnings = [f"{name} has no what-if, and is not in the sum. {why}" for name, why in missing.items()]
    warnings += gathered([(name_of(labels), text) for labels, one in each.items() for text in one.warnings], len(each))
    summed = forecasts.summed_rows(parts, label := forecasts.label_of_sum(log))
    x = forecasts.coordinates_of(summed, whole.x)[:, None] if summed.is_series else summed.x[:1]
    if not summed.is_series or (not band.total and forecasts.other_times(parts)):
        band = replace(band, total="all")
    each[(label,) * len(log.settings.by)] = whole._replace(x=x).told(
        summed, band, f" in {counted(len(parts), 'group')}"
    )
    yield WhatIfs(log.settings.by, each, summed, warnings + forecasts.on_totals(log, totals))


def _added(whole: Change | None, part: Change, data: Dataset) -> Change:
    """With a row for each time. A sum's `x` holds the user's times, since the groups' coordinates may differ."""
    part = part._replace(x=forecasts.times_of(data, part.x) if data.is_series else np.zeros(len(part.x)))
    if whole:
        x, before, after, draws = map(np.hstack, zip(whole[:4], part[:4], strict=True))
        part = Change(x, before, after, draws)
    return part.added_up(np.unique(part.x, return_inverse=True)[1])


def _change(task: _Task) -> Change | str:
    source, plan, base, shifts = task
    if isinstance(source, str) or isinstance(plan, str) or isinstance(base, str):
        return next(why for why in (source, plan, base) if isinstance(why, str))
    try:
        forecaster = Forecaster(opened(source).result)
        new, old = (Request(0).completed(forecaster, rows)[0].x for rows in (plan, base))
        added = [dict(shifts).get(column.name, 0.0) for column in forecaster.dataset.inputs]
        return change(forecaster, new + added, old, shared=True)
    except (InputError, NumericalError) as error:
        return str(error)
