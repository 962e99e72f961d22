"""The forecasts of a run's groups, with their sum if it is wanted. A sum lacks no group unless the user says so."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError, NumericalError
from boems_core.base.limits import MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.future_inputs import rows_at_steps
from boems_core.forecast.level import is_level, level_prediction
from boems_core.forecast.periods import rows_between, times_until
from boems_core.forecast.sums import Sums
from boems_core.forecast.table import Forecast, Request
from boems_core.reading.coordinates import encode_values
from boems_core.reading.grouping import Labels, check_forecast_size, name_of
from boems_core.reading.plans import Columns, NewRows, PlanFile
from boems_core.reading.values.cells import listing
from boems_core.runs.groups.packing import opened
from boems_core.runs.groups.standings import gathered, largest, without_search
from boems_core.runs.storage.groups import GroupsLog, Searched

FEW_GROUPS = 30
"""Whose forecasts take less time than starting workers does."""
_SILENT_SHARE = 0.2  # of a group's own span: it trades a question about a late shop against adding a closed one
_ROUNDING_SHARE = 0.1  # of a total's change from row to row: it trades rounded totals against a match by chance
WAITING = "It has not been searched yet. Continue the run first."
_STACKED_AT_ONCE = 100  # a small table is mostly overhead


@dataclass(frozen=True, eq=False)
class Forecasts:
    by: tuple[str, ...]
    each: dict[Labels, Forecast]
    """In the order of the run's groups. Their sum, if it was asked for, is last."""
    summed: Dataset | None
    """The past of that sum."""
    notes: list[str]
    warnings: list[str]
    """Of the forecasts. Those of the searches are the run's."""

    @property
    def table(self) -> pd.DataFrame:
        """The group, then as `Forecast.table`. An input that is constant in a group has only a plan's values there."""
        names = {name for one in self.each.values() for name in one.inputs}
        each = [_with_inputs(one, names) for one in self.each.values()]
        sizes = [len(one.times) for one in each]
        labels = pd.DataFrame(np.repeat(np.array(list(self.each), dtype=object), sizes, axis=0), columns=list(self.by))
        parts = zip(*((one.inputs, one.values, one.others) for one in each), strict=True)
        return pd.concat([labels, *(_stacked(part, sizes) for part in parts)], axis=1)


class _Task(NamedTuple):
    source: Searched | Dataset
    """The dataset of a group that is forecast as a level."""
    rows: NewRows | str
    """Or why there are none."""
    request: Request
    bounds: tuple[float | None, float | None]


def check_size(request: Request, by: Sequence[str], groups: int) -> None:
    """Raises InputError if so many groups, named by the columns `by`, would make too many rows."""
    check_forecast_size(
        groups, request.ahead.rows_for_each(by) if isinstance(request.ahead, PlanFile) else request.ahead
    )


def check_request(log: GroupsLog, request: Request) -> None:
    """Raises InputError for what no group can give, and for a sum that would lack some. It needs no search."""
    check_size(request, log.settings.by, len(log.datasets))
    missing, times, totals = {}, {}, totals_among(log) if request.sums else ()
    for dataset, rows in zip(log.datasets, rows_of_groups(log, request), strict=True):
        if dataset in totals:
            continue
        if isinstance(rows, str):
            missing[dataset.name] = rows
        elif not request.sums or request.skip_missing:
            return
        else:
            times[dataset] = times_of(dataset, rows.x)
    missing |= {name_of(labels): why for labels, why in log.unread}
    if times and log.dataset.is_series and isinstance(request.ahead, PlanFile):
        missing |= _lacking_times(times)
    check_missing(missing, bool(times), request)
    if log.dataset.is_series and not request.band.total and (mismatch := other_times(times)):
        raise InputError(
            f"{mismatch} Choose a --total to add them up over, or --skip-missing to add what there is at each time."
        )


def forecasting(
    log: GroupsLog, request: Request, map_tasks: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map
) -> Iterator[Forecasts | None]:
    """Yields None as each of the run's datasets is done, but for the last, and then the forecasts of them all."""
    check_request(log, request)
    totals = totals_among(log) if request.sums else set()
    bounds = log.settings.search.bounds or (0.0 if all(one.y.min() >= 0 for one in log.datasets) else None, None)

    def task(place: int, rows: NewRows | str) -> _Task:
        dataset, searched = log.datasets[place], log.searched.get(place)
        if searched is None and not is_level(dataset):
            rows = WAITING
        source = dataset if searched is None or is_level(dataset) else searched
        return _Task(source, rows, replace(request, ahead=0, sums=request.sums and dataset not in totals), bounds)

    each, total = dict[Labels, Forecast](), None
    missing = {name_of(labels): why for labels, why in log.unread}
    tasks = (task(place, rows) for place, rows in enumerate(rows_of_groups(log, request)))
    for (labels, _), (found, share) in zip(log.members, map_tasks(_forecast, tasks), strict=True):
        if isinstance(found, str):
            missing[name_of(labels)] = found
        else:
            each[labels], total = found, total + share if total and share else total or share
        if labels != log.members[-1].labels:
            yield None
    check_missing(missing, bool(each), request)
    yield _joined(log, request, each, total, missing, totals)


def _forecast(task: _Task) -> tuple[Forecast | str, Sums | None]:
    (source, rows, request, bounds), band = task, task.request.band
    if isinstance(rows, str):
        return rows, None
    try:
        if isinstance(source, Dataset):
            dataset, used, prediction = source, [], level_prediction(source, len(rows.x), band, bounds)
        else:
            forecaster = Forecaster(opened(source).result)
            dataset, used = forecaster.dataset, forecaster.inputs_used
            rows, prediction = request.predicted_at(forecaster, rows)
        share = Sums.of(dataset, rows.x, band, prediction, shared=True) if request.sums else None
        return Forecast.of(dataset, rows, band, prediction, used), share
    except (InputError, NumericalError) as error:
        return str(error), None


def rows_of_groups(log: GroupsLog, request: Request) -> Iterator[NewRows | str]:
    """Or why a group has none. Groups that are added up go as far as each other, wherever their own rows end."""
    ahead, by = request.ahead, log.settings.by
    last = _latest(log.datasets) if request.sums and log.dataset.is_series else None
    until = _common_end(log.datasets, last, ahead) if last is not None and not isinstance(ahead, PlanFile) else None
    for dataset, member in zip(log.datasets, log.members, strict=True):
        try:
            if last is not None and (not isinstance(ahead, PlanFile) or not ahead.names_groups(by)):
                _check_going_on(dataset, last)
            if until is None:
                yield request.rows_for(dataset, dict(zip(by, member.labels, strict=True)))
                continue
            after, end = coordinates_of(dataset, [last, until])
            x = replace(request, ahead=max(len(times_until(dataset, end)), 1)).rows_for(dataset).x
            yield rows_at_steps(dataset, x[rows_between(dataset, x, after, request.band.total)])
        except InputError as error:
            yield str(error)


def times_of(dataset: Dataset, x: Floats) -> np.ndarray:
    """In the user's values, since the groups' coordinates may differ."""
    return dataset.inputs[dataset.time_input or 0].decode(x[:, dataset.time_input or 0])


def coordinates_of(dataset: Dataset, times: Any) -> Floats:
    return encode_values(dataset.inputs[dataset.time_input or 0], np.asarray(times))


def _end(dataset: Dataset) -> Any:
    return times_of(dataset, dataset.x[-1:])[0]


def _latest(datasets: Sequence[Dataset]) -> Any:
    return max(map(_end, datasets))


def _common_end(datasets: Sequence[Dataset], last: Any, horizon: int) -> Any:
    """`horizon` steps past the `last` time, and far enough for a group that is shut on those days to have one."""

    datasets[0].future_times(horizon)  # refuses a bad one

    def step(dataset: Dataset, count: int) -> Any:
        passed = len(times_until(dataset, coordinates_of(dataset, [last])[0]))
        return dataset.inputs[dataset.time_input or 0].decode(dataset.future_times(passed + count)[-1:])[0]

    going_on = [one for one in datasets if not _is_silent(one, last)]
    return max(min(step(one, horizon) for one in going_on), *(step(one, 1) for one in going_on))


def _is_silent(dataset: Dataset, last: Any) -> bool:
    first, end = dataset.x[[0, -1], dataset.time_input]
    return bool(coordinates_of(dataset, [last])[0] - end > max(_SILENT_SHARE * (end - first), 1.5 * dataset.step))


def _spoken_end(dataset: Dataset) -> str:
    return dataset.inputs[dataset.time_input or 0].format_value(dataset.x[-1, dataset.time_input or 0])


def _check_going_on(dataset: Dataset, last: Any) -> None:
    if _is_silent(dataset, last):
        raise InputError(
            f"Its rows end at {_spoken_end(dataset)}, long before the others'. If it goes on, add its later rows, or "
            "name it in the file for --at."
        )


def _lacking_times(times: dict[Dataset, np.ndarray]) -> dict[str, str]:
    """The groups for which a plan lacks a time that it has for others, and that their own calendar has."""
    found, asked = {}, np.unique(np.concatenate(list(times.values())))
    for dataset, own in times.items():
        if len(others := np.setdiff1d(asked, own)):
            lacking = coordinates_of(dataset, others)
            if len(lacking := np.intersect1d(lacking.round(6), times_until(dataset, lacking.max()).round(6))):
                first = dataset.inputs[dataset.time_input or 0].format_value(lacking[0])
                found[dataset.name] = f"The plan has no row for it at {len(lacking):,} of its times, from {first}."
    return found


def other_times(datasets: Iterable[Dataset]) -> str:
    """Why they can't be added row by row, if so: a month's sales to a day's, or Mondays' weeks to Sundays'."""
    times = {one.name: np.unique(times_of(one, one.x)) for one in datasets if not is_level(one)}
    steps = {name: np.median(np.diff(own)) for name, own in times.items() if len(own) > 1}
    finest = min(steps, key=lambda name: (steps[name], -len(times[name])), default="")
    for name, step in steps.items():
        own, usual = times[name], times[finest]
        overlap = own[(usual[0] <= own) & (own <= usual[-1])]
        if step > 1.5 * steps[finest] or (len(overlap) and not np.isin(overlap, usual).any()):
            return f"The rows of '{name}' and '{finest}' are not for the same times, so they can't be added row by row."
    return ""


def totals_among(log: GroupsLog) -> set[Dataset]:
    """The groups of a label such as "All shops", whose rows are the sum of those with the column's other labels."""
    found: set[Dataset] = set()
    for labels in zip(*(member.labels for member in log.members), strict=True):
        if len(set(labels)) < 3 or not log.dataset.is_series:
            continue
        rows = pd.concat([pd.Series(one.y, times_of(one, one.x)) for one in log.datasets], keys=labels)
        by_label = rows.groupby(level=[0, 1]).sum()
        misses = (by_label.groupby(level=1).transform("sum") - 2 * by_label).abs().groupby(level=0).quantile(0.9)
        changes = by_label.groupby(level=0).diff().abs().groupby(level=0)
        is_total = (misses < _ROUNDING_SHARE * changes.mean()) & (changes.size() >= MIN_ROWS)
        if is_total.sum() == 1:
            found |= {one for one, label in zip(log.datasets, labels, strict=True) if is_total[label]}
    return found


def check_missing(missing: dict[str, str], has_some: bool, request: Request) -> None:
    name, why = next(iter(missing.items()), ("", ""))
    if not has_some:
        raise InputError(f"No group could be forecast. The first, '{name}': {why}")
    if missing and request.sums and not request.skip_missing:
        raise InputError(
            f"The sum would lack {listing(missing, 8)}. '{name}': {why} To add up only what there is, "
            "choose --skip-missing."
        )


def label_of_sum(log: GroupsLog) -> str:
    """One that no group of the run has."""
    label = "(all)"
    while any(member.labels == (label,) * len(log.settings.by) for member in log.members):
        label = f"{label[:-1]} groups)"
    return label


def _joined(
    log: GroupsLog,
    request: Request,
    each: dict[Labels, Forecast],
    total: Sums | None,
    missing: dict[str, str],
    totals: set[Dataset],
) -> Forecasts:
    datasets = [one for one, member in zip(log.datasets, log.members, strict=True) if member.labels in each]
    warnings = [f"{name} has no forecast. {why}" for name, why in missing.items() if why != WAITING]
    if waiting := len(missing) - len(warnings):
        warnings.append(f"{waiting:,} of the groups are yet to be searched, and have no forecast.")
    warnings += [without_search(one.name, one) for one in datasets if is_level(one)]
    said = [(name_of(labels), text) for labels, one in each.items() for text in one.warnings]
    summed, count = None, len(each)
    if total:
        label, datasets = label_of_sum(log), [one for one in datasets if one not in totals]
        summed = summed_rows(datasets, label)
        if (is_short := total.rows["groups"] < len(datasets)).any() and request.band.total:
            total.rows["partial"] |= is_short
        if total.moments and other_times(datasets):
            total = replace(total, moments=None)  # such rows have no peak in common
        whole = Forecast.of_sums(summed, request.band, total)
        each = each | {(label,) * len(log.settings.by): whole}
        said += _on_the_sum(datasets, label, len(missing), bool(is_short.any()) and not request.band.total)
        said += [(label, text) for text in whole.warnings if text not in {text for _, text in said}]
    notes = list(dict.fromkeys(note for one in each.values() for note in one.notes))
    return Forecasts(log.settings.by, each, summed, notes + on_totals(log, totals), warnings + gathered(said, count))


def on_totals(log: GroupsLog, totals: set[Dataset]) -> list[str]:
    """A note, if there are such `totals` among the run's groups."""
    names = listing((one.name for one in log.datasets if one in totals), 8) if totals else ""
    return [f"The sum leaves out {names}, whose rows are the sum of other groups' already."] * bool(totals)


def _on_the_sum(datasets: Sequence[Dataset], label: str, missing: int, is_uneven: bool) -> list[tuple[str, str]]:
    """Pairs of a name and a warning."""
    count, found = len(datasets), list[tuple[str, str]]()
    if missing:
        found.append((label, f"It is the sum of {count:,} of the run's {count + missing:,} groups."))
    if not datasets[0].is_series:
        return [
            *found,
            (label, "Without a time, nothing shows whether groups err together. It takes it that they don't."),
        ]
    if is_uneven:
        found.append((label, "Where only some groups have a time, as when others are shut, it is the sum of those."))
    last = _latest(datasets)
    for one in datasets:
        if _end(one) < last and len(times_until(one, coordinates_of(one, [last])[0])):
            found.append((one.name, f"Its rows end at {_spoken_end(one)}. The sum takes it that it goes on."))
    return found


def summed_rows(datasets: Sequence[Dataset], name: str) -> Dataset:
    """The groups' targets added up, as far as all of them go. Of tables, the largest stands for all."""
    first = largest(datasets)
    if first.time_input is None:
        return first
    rows = pd.Series(np.concatenate([one.y for one in datasets]), np.concatenate([times_of(d, d.x) for d in datasets]))
    sums = rows.groupby(level=0).sum().loc[: min(map(_end, datasets))]
    x, column = coordinates_of(first, sums.index)[:, None], first.inputs[first.time_input]
    return Dataset(x, sums.to_numpy(), (column,), first.target, name, 0)


def _with_inputs(forecast: Forecast, names: set[str]) -> Forecast:
    """A plan's further columns join the inputs if they have one of these `names`."""
    given = {name: values for name, values in forecast.others.items() if name in names}
    others = {name: values for name, values in forecast.others.items() if name not in names}
    return replace(forecast, inputs={**forecast.inputs, **given}, others=others)


def _stacked(parts: Sequence[Columns], sizes: Sequence[int]) -> pd.DataFrame:
    def stretch(start: int) -> pd.DataFrame:
        places = range(start, min(start + _STACKED_AT_ONCE, len(parts)))
        return pd.concat(pd.DataFrame(parts[place], range(sizes[place])) for place in places)

    return pd.concat(map(stretch, range(0, len(parts), _STACKED_AT_ONCE)), ignore_index=True)
