"""The table of commands. A command's module is imported only when it runs, so that `--help` is quick."""

import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from boems_core.base.errors import InputError, MissingPlugin, NumericalError
from boems_core.cli import process
from boems_core.cli.process import prepare_streams

COMMANDS = {
    "app": ("boems_core.cli.app:app", "Open the dashboard in a browser."),
    "read": ("boems_core.cli.read:read", "Print the table as understood, as CSV."),
    "fit": ("boems_core.cli.search:fit", "Fit one kernel, and describe it."),
    "search": ("boems_core.cli.search:search", "Search for the kernel that best explains the data."),
    "resume": ("boems_core.cli.search:resume", "Continue a run."),
    "forecast": ("boems_core.cli.forecast:forecast", "Print a forecast with its band, as CSV."),
    "backtest": ("boems_core.cli.search:backtest", "Test how good the forecast would have been."),
    "update": ("boems_core.cli.search:update", "Add new rows to a run, and say how its forecast did."),
    "report": ("boems_core.cli.report:report", "Write a search as one HTML page."),
    "compare": ("boems_core.cli.search:compare", "Race strategies over datasets and seeds."),
    "suggest": ("boems_core.cli.suggest:suggest", "Suggest the next experiments, from a sheet of past ones."),
    "tune": ("boems_core.cli.tune:tune", "Tune a regressor's parameters by cross-validation."),
}
_WITHOUT_KERNELS = ("read", "suggest", "tune")


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        if name != "app":  # whose threads might load them at the same time, which Python 3.11 does not allow
            process.defer_numpy_tools()
        from boems_core.cli.options import with_plugin_option

        single = typer.Typer(add_completion=False)
        command = pkgutil.resolve_name(COMMANDS[str(name)][0])
        single.command(name)(command if name in _WITHOUT_KERNELS else with_plugin_option(command))
        process.raise_as_usual()
        process.collect_as_usual()
        return name, typer.main.get_command(single), rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, NumericalError) as error:
            hint = " The option is --plugin FILE.py." * isinstance(error, MissingPlugin)
            typer.echo(f"Error: {error}{hint}", err=True)
            raise typer.Exit(2) from error
        except KeyboardInterrupt as stop:
            typer.echo(str(stop) or process.MESSAGE, err=True)
            raise typer.Exit(process.STATUS) from None


cli = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        typer.echo(f"boems {version('boems')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@cli.callback()
def _boems(version: Annotated[bool, _VERSION] = False) -> None:
    """Find the structure in a dataset with Gaussian processes. Try: boems search sample:airline"""


def main() -> None:
    """Runs the command in `sys.argv`. Bad input ends it with one message and the status 2."""
    try:
        prepare_streams()
        try:
            cli(prog_name="boems")
        finally:
            sys.stdout.flush()
    except InputError as error:  # from printing outside a command, as the help does
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
