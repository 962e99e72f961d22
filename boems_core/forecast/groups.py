"""Many series at once, each with a search of its own. One that fails does not stop the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError, NumericalError
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import Band, future_inputs, planned_table
from boems_core.reading.files.source import Source
from boems_core.reading.loading import load_groups
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import NewRows, open_plan
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


@dataclass(frozen=True, eq=False)
class Group:
    """A task before `forecast_group`, and its result after. With a `problem`, the rest may be missing."""

    name: str
    settings: SearchSettings
    band: Band
    dataset: Dataset | None = None
    rows: NewRows | None = None
    table: pd.DataFrame | None = None
    kernel: str = ""
    problem: str = ""


def groups_of(
    source: Source,
    options: ReadOptions,
    by: str,
    ahead: int | Source,
    settings: SearchSettings,
    band: Band,
    other_columns: bool = True,
) -> list[Group]:
    """`ahead` is a horizon, or a file of inputs. If that has the column `by`, each group takes its own rows."""
    plan = ahead if isinstance(ahead, int) else open_plan(ahead, options, by)

    def prepared(name: str, dataset: Dataset | InputError) -> Group:
        try:
            if isinstance(dataset, InputError):
                raise dataset
            if isinstance(plan, int):
                return Group(name, settings, band, dataset, NewRows.at(dataset, future_inputs(dataset, plan)))
            rows = plan.rows_before_search(dataset, (by, name))
            return Group(name, settings, band, dataset, rows if other_columns else rows.without_other_columns())
        except InputError as error:
            return Group(name, settings, band, problem=str(error))

    datasets = load_groups(source, options, by, plan if isinstance(plan, int) else plan.rows_for_each(by))
    return [prepared(name, dataset) for name, dataset in datasets.items()]


def forecast_group(group: Group) -> Group:
    if group.dataset is None or group.rows is None:
        return group
    try:
        result = run_search(group.dataset, group.settings)
        table = planned_table(Forecaster(result), group.rows, group.band)
    except (InputError, NumericalError) as error:
        return replace(group, problem=str(error))
    return replace(group, table=table, kernel=result.best_evaluation.kernel)


def joined_table(by: str, groups: Iterable[Group]) -> pd.DataFrame:
    """The group's name, then its forecast. Raises InputError if no group has one."""
    groups = list(groups)
    tables = [(group.name, group.table) for group in groups if group.table is not None]
    if not tables:
        raise InputError(f"No group could be forecast. The first, '{groups[0].name}': {groups[0].problem}")
    rows = pd.concat([table for _, table in tables], ignore_index=True)
    # A group may lack an input that is constant in it, which would otherwise come after the band.
    rows = rows[sorted(rows.columns.unique(), key=lambda name: name in tables[0][1].columns[-3:])]
    rows.insert(0, by, [name for name, table in tables for _ in range(len(table))], allow_duplicates=True)
    return rows
