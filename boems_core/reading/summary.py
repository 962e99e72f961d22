"""A dataset in a few words, for checking it at a glance."""

from boems_core.base.arrays import Floats
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.reading.values.cells import listing


def headline(dataset: Dataset) -> str:
    """One line with the number of rows, the target, and the span of time or the number of inputs."""
    rows = f"{len(dataset):,} rows of {dataset.target}"
    if dataset.time_input is None:
        return f"{rows}, {len(dataset.inputs)} input{'s' * (len(dataset.inputs) > 1)}"
    time = dataset.inputs[dataset.time_input]
    return f"{rows}, {'' if time.unit else time.name + ' '}{_range(time, dataset.x[:, dataset.time_input])}"


def column_summaries(dataset: Dataset) -> list[dict[str, str]]:
    """Inputs are numbered as kernel text numbers them."""
    summaries = []
    for place, column in enumerate(dataset.inputs):
        values = _range(column, dataset.x[:, place])
        if place == dataset.time_input:
            values += f", usually {column.format_length(dataset.step)} apart"
        summaries.append(
            {"column": column.name, "role": f"input {place + 1}", "read as": column.kind, "values": values}
        )
    values = _range(Column(dataset.target), dataset.y)
    summaries.append({"column": dataset.target, "role": "target", "read as": "number", "values": values})
    if dataset.errors is not None:
        values = _range(Column(dataset.target), dataset.errors)
        summaries.append({"column": f"± {dataset.target}", "role": "error bars", "read as": "number", "values": values})
    return summaries


def _range(column: Column, coords: Floats) -> str:
    if column.levels:
        return listing(column.levels, 6)
    return f"{column.format_value(coords.min())} to {column.format_value(coords.max())}"
