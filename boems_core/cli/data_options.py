"""The options of every command that takes DATA, declared once."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

import typer

from boems_core.cli.option_groups import flag, with_group
from boems_core.dataset.dataset import Dataset
from boems_core.reading.options import Aggregate, DecimalMark, Every, ReadOptions

DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:airline.", show_default=False)
]


_option = partial(flag, "Reading the data")
_OPTIONS = (
    _option("x", list[str], "COLUMN", "An input, by name or number. Repeat it for several, or for a split date."),
    _option("y", str, "COLUMN", "The target, by name or number."),
    _option("sheet", str, "SHEET", "The sheet of a workbook, by name or number."),
    _option("where", list[str], "COLUMN=VALUE", "Keep only these rows. Repeatable."),
    _option("missing", list[str], "CODE", "A value that means 'missing', such as -999. Repeatable."),
    _option("dayfirst", bool, None, "Whether 01/02/2024 is in February or January.", "--dayfirst/--monthfirst"),
    _option("decimal", DecimalMark, None, "The decimal mark, where 1,234 could be read either way."),
    _option("wide", bool, None, "Periods (years, months, dates) run across the columns.", "--wide/--long"),
    _option("since", str, "DATE", "Keep rows from this date or number on."),
    _option("until", str, "DATE", "Keep rows up to and including this date or number."),
    _option("every", Every, "PERIOD", "Make one row for each minute, hour, day, week, month, quarter or year."),
    _option("aggregate", Aggregate, None, "How --every combines rows (default: mean)."),
)


with_data_options = with_group("options", ReadOptions, _OPTIONS)
"""Replaces a command's parameter `options: ReadOptions` by the flags that fill it."""


def print_notes(notes: Iterable[str]) -> None:
    """Tell the user, on standard error, what was guessed, dropped or retyped."""
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def load_noting(data: str, options: ReadOptions) -> Dataset:
    from boems_core.reading.loading import load_dataset

    dataset = load_dataset(data, options)
    print_notes(dataset.notes)
    return dataset
