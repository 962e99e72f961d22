"""The options that decide a search, declared once for every command that runs one."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from boems_core.base.errors import InputError
from boems_core.cli.option_groups import Command, declared_flags, with_group
from boems_core.runs.log import RunLog
from boems_core.search.settings import SearchSettings, settings_from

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


def check_nothing_given(run: RunLog, by: list[str] | None, others: object) -> None:
    """For a command that was given a run. It may name the run's own groups again."""
    own = getattr(run.settings, "by", ())
    if others or (by and ",".join(by).casefold() != ",".join(own).casefold()):
        raise InputError("A run has its data and its settings already. To change them, give the data file.")
