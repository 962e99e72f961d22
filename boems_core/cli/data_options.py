"""The options of every command that takes DATA, declared once."""

from collections.abc import Iterable
from typing import Annotated

import typer

from boems_core.base.limits import MIN_ROWS
from boems_core.cli.option_groups import declared_flags, with_group
from boems_core.data.dataset import Dataset
from boems_core.reading.options import ReadOptions

DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:airline.", show_default=False)
]


with_data_options = with_group("options", ReadOptions, declared_flags("Reading the data", ReadOptions))
"""Replaces a command's parameter `options: ReadOptions` by the flags that fill it."""


def print_notes(notes: Iterable[str]) -> None:
    """Tell the user, on standard error, what was guessed, dropped or retyped."""
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def load_noting(data: str, options: ReadOptions, fewest: int = MIN_ROWS) -> Dataset:
    from boems_core.reading.loading import load_dataset

    dataset = load_dataset(data, options, fewest)
    print_notes(dataset.notes)
    return dataset
