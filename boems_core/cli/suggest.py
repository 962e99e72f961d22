"""`boems suggest`: the next experiments, from a sheet of past ones."""

import json
import sys
from typing import Annotated

import typer

from boems_core.api.keywords import SHEET_OPTIONS
from boems_core.base.errors import InputError
from boems_core.cli.options import DataArgument, Json, declared_flags, print_notes, warn, with_group
from boems_core.data.export import to_csv
from boems_core.lab.bayesopt.sheet import Sheet, open_sheet
from boems_core.lab.bayesopt.suggesting import suggestions_for
from boems_core.reading.options import ReadOptions

_FLAGS = [flag for flag in declared_flags("Reading the data", ReadOptions) if flag.name in ("y", *SHEET_OPTIONS)]
_RANGE_HELP = "What may be tried of an input, or NAME=A,B,C for choices. May be repeated. Default: what the sheet has."


@with_group("options", ReadOptions, _FLAGS)
def suggest(
    data: DataArgument,
    options: ReadOptions,
    maximize: Annotated[bool, typer.Option("--maximize", help="Seek the highest result.")] = False,
    minimize: Annotated[bool, typer.Option("--minimize", help="Seek the lowest result.")] = False,
    count: Annotated[int, typer.Option(metavar="N", help="How many rows to suggest.")] = 4,
    ranges: Annotated[list[str] | None, typer.Option("--range", metavar="NAME=LOW..HIGH", help=_RANGE_HELP)] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same rows.")] = 0,
    as_json: Json = False,
) -> None:
    """Print the next experiments to try as CSV, each with its expected result, a 95% band and a reason."""
    if maximize == minimize:
        raise InputError("Say which results are better: give either --maximize or --minimize.")
    given = {name.strip(): spec for name, _, spec in (text.rpartition("=") for text in ranges or ())}
    if "" in given or len(given) < len(ranges or ()):
        raise InputError("Write --range as NAME=LOW..HIGH or NAME=A,B,C, once for each input.")
    sheet = Sheet.of(open_sheet(data, options), options)
    found = suggestions_for(sheet, "maximize" if maximize else "minimize", count, given, seed)
    print_notes(found.notes)
    warn(found.warnings)
    rows = found.rows.astype(object).where(found.rows.notna(), None).to_dict("records")
    whole = {"suggestions": rows, "notes": found.notes, "warnings": found.warnings}
    sys.stdout.write(json.dumps(whole, indent=2) + "\n" if as_json else to_csv(found.rows))
