"""The arguments and options that several commands share, and the notes that reading their data gives."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from boems_core.api.keywords import settings_from
from boems_core.base.limits import MIN_ROWS
from boems_core.cli.option_groups import Command, declared_flags, with_group
from boems_core.data.dataset import Dataset
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:airline.", show_default=False)
]
DataOrRun = Annotated[str, typer.Argument(metavar="DATA|RUN", help="Data to search first, or a run.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or the id of a kept run.")]
Out = Annotated[
    Path | None, typer.Option(metavar="RUN", help="Write the run here. Default: with the dashboard's runs.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
WorkerCount = Annotated[int | None, typer.Option(metavar="N", help="Processes to use. Default: one per core, up to 8.")]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Search each group on its own. Repeat it if several columns name a group."),
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def with_search_options(only: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's parameter `settings: SearchSettings` by the flags that fill it."""
    flags = declared_flags("The search", SearchSettings)
    chosen = [one for one in flags if one.name not in but and (one.name in only or not only)]
    return with_group("settings", settings_from, chosen, after=("options",))


with_data_options = with_group("options", ReadOptions, declared_flags("Reading the data", ReadOptions))
"""Replaces a command's parameter `options: ReadOptions` by the flags that fill it."""


def print_notes(notes: Iterable[str]) -> None:
    """Tell the user, on standard error, what was guessed, dropped or retyped."""
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def warn(warnings: Iterable[str]) -> None:
    """Tell the user, on standard error, what puts a result in doubt."""
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def load_noting(data: str, options: ReadOptions, fewest: int = MIN_ROWS) -> Dataset:
    """The dataset in the file or sample `data`, of at least `fewest` rows, once its notes are printed."""
    dataset = load_dataset(data, options, fewest)
    print_notes(dataset.notes)
    return dataset
