"""The table of commands. A command's module is imported only when it runs, so that `--help` is quick."""

import pkgutil
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from boems_core.errors import InputError, NumericalError

COMMANDS = {
    "app": ("boems_core.cli.app:app", "Open the dashboard in a browser."),
    "read": ("boems_core.cli.read:read", "Print the table as understood, as CSV."),
    "fit": ("boems_core.cli.searching:fit", "Fit one kernel, and describe it."),
    "search": ("boems_core.cli.searching:search", "Search for the kernel that best explains the data."),
    "resume": ("boems_core.cli.searching:resume", "Continue a run."),
    "forecast": ("boems_core.cli.forecast:forecast", "Print a forecast with its band, as CSV."),
    "report": ("boems_core.cli.report:report", "Write a search as one HTML page."),
    "compare": ("boems_core.cli.compare:compare", "Race strategies over datasets and seeds."),
    "tune": ("boems_core.cli.tune:tune", "Tune a regressor's parameters by cross-validation."),
}


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        single = typer.Typer(add_completion=False)
        single.command(name)(pkgutil.resolve_name(COMMANDS[str(name)][0]))
        return name, typer.main.get_command(single), rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, NumericalError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from error


cli = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


@cli.callback()
def _boems() -> None:
    """Find the structure in a dataset with Gaussian processes. Try: boems search sample:airline"""


def main() -> None:
    cli(prog_name="boems")
