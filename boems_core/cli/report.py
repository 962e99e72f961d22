"""`boems report`: a search or a comparison as one HTML page."""

import os
from pathlib import Path
from typing import Annotated

import typer

from boems_core.cli.progress import read_noting
from boems_core.cli.search_options import RunArgument
from boems_core.comparing.standings import Standings
from boems_core.errors import InputError
from boems_core.files import replace_whole
from boems_core.plots.race_report import comparison_html
from boems_core.plots.report import report_html
from boems_core.storage.searches import result_of


def report(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.", show_default=False)],
) -> None:
    """Write a search or a comparison as one HTML page that works offline."""
    if os.path.isfile(out) and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report would overwrite '{out}'. Give a name such as report.html.")
    log = read_noting(run)
    html = comparison_html(Standings(log)) if log.kind == "comparison" else report_html(result_of(log))
    try:
        replace_whole(out, html.encode(errors="replace"))
    except OSError as error:
        raise InputError(
            f"Cannot write '{out}': {error.strerror}. Free some space, or choose another place."
        ) from error
