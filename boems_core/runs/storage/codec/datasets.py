"""A dataset and its columns."""

from typing import get_args

import numpy as np

from boems_core.base.limits import MAX_INPUTS, MAX_ROWS
from boems_core.data.columns import Column, Precision
from boems_core.data.dataset import Dataset
from boems_core.data.month_grid import MonthGrid
from boems_core.reading.options import ReadOptions
from boems_core.runs.storage.codec.arrays import read_array, write_array
from boems_core.runs.storage.codec.values import Stored, numbers


def write_dataset(dataset: Dataset) -> Stored:
    return {
        "name": dataset.name,
        "inputs": [write_column(column) for column in dataset.inputs],
        "target": dataset.target,
        "time_input": dataset.time_input,
        "notes": dataset.notes,
        "warnings": dataset.warnings,
        "partial_times": dataset.partial_times,
        "read_with": dict(dataset.read_with),
        "x": write_array(dataset.x),
        "y": write_array(dataset.y),
        "errors": None if dataset.errors is None else write_array(dataset.errors),
        "future_x": write_array(dataset.future_x),
    }


def read_dataset(stored: Stored) -> Dataset:
    dataset = Dataset(
        x=read_array(stored["x"]),
        y=read_array(stored["y"]),
        inputs=tuple(map(read_column, stored["inputs"])),
        target=str(stored["target"]),
        name=str(stored["name"]).encode(errors="replace").decode(),  # a file's name need not be valid text
        time_input=stored["time_input"],
        future_x=read_array(stored["future_x"]),
        notes=tuple(map(str, stored["notes"])),
        errors=None if stored["errors"] is None else read_array(stored["errors"]),
        warnings=tuple(map(str, stored["warnings"])),
        partial_times=numbers(stored["partial_times"]),
        read_with=_read_options(stored["read_with"]),
    )
    _check(dataset)
    return dataset


def _read_options(stored: Stored) -> Stored:
    checked = ReadOptions(**stored)
    return {name: getattr(checked, name) for name in stored}


def _check(dataset: Dataset) -> None:
    inputs, time_input, errors = dataset.inputs, dataset.time_input, dataset.errors
    if dataset.y.ndim != 1 or dataset.x.shape != (len(dataset), len(inputs)):
        raise ValueError("its inputs and its target differ in shape")
    if len(dataset) > MAX_ROWS or len(inputs) > MAX_INPUTS:
        raise ValueError(f"it is past the limit of {MAX_ROWS:,} rows or {MAX_INPUTS} inputs")
    if not all(np.isfinite(values).all() for values in (dataset.x, dataset.y, dataset.future_x)):
        raise ValueError("it has values that are not finite")
    if errors is not None and not (errors.shape == dataset.y.shape and (np.isfinite(errors) & (errors >= 0)).all()):
        raise ValueError("its error bars do not fit its target")
    if time_input is not None and (type(time_input) is not int or not 0 <= time_input < len(inputs)):
        raise ValueError("its time is not one of its inputs")
    for column, coords in zip(inputs, dataset.x.T, strict=True):
        if column.levels and not np.isin(coords, np.arange(len(column.levels))).all():
            raise ValueError(f"'{column.name}' has a category without a label")


def write_column(column: Column) -> Stored:
    grid = column.grid
    return {
        "name": column.name,
        "kind": column.kind,
        "levels": column.levels,
        "unit": column.unit,
        "grid": grid and {"day": grid.day, "working": grid.working, "moved": grid.moved},
        "precision": column.precision,
    }


def read_column(stored: Stored) -> Column:
    grid = None if stored["grid"] is None else _read_grid(stored["grid"])
    levels = tuple(map(str, stored["levels"]))
    column = Column(str(stored["name"]), stored["kind"], levels, stored["unit"], grid, stored["precision"])
    if column.precision not in get_args(Precision):
        raise ValueError(f"the column '{column.name}' has an unknown precision")
    units = {"number": (None, "years", "days"), "category": (None,), "time": ("years" if grid else "days",)}
    if column.unit not in units[column.kind] or bool(levels) != (column.kind == "category"):
        raise ValueError(f"the column '{column.name}' contradicts its kind")
    return column


def _read_grid(stored: Stored) -> MonthGrid:
    if not 1 <= (day := int(stored["day"])) <= 31:
        raise ValueError(f"no month has a day {day}")
    return MonthGrid(day, bool(stored["working"]), tuple((int(month), int(days)) for month, days in stored["moved"]))
