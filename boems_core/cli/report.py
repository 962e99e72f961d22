"""`boems report`: a search or a comparison as one HTML page."""

import mimetypes
import os
from pathlib import Path
from typing import Annotated

import typer

from boems_core.base.errors import InputError
from boems_core.cli.options import BandLevels, RunArgument, levels_in
from boems_core.cli.running import read_noting, write_file
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import Request
from boems_core.plots.report import comparison_html, groups_html, report_html
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import open_plan
from boems_core.runs.comparing.standings import Standings
from boems_core.runs.groups.standings import only, search_of
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import as_search


def report(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.", show_default=False)],
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Of a run of groups, report on this one in full.")
    ] = None,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Steps to forecast.")] = None,
    at: Annotated[str | None, typer.Option(metavar="FILE", help="The inputs to forecast at.")] = None,
    level: BandLevels = "95",
) -> None:
    """Write a search, a run of groups or a comparison as one HTML page that works offline."""
    if mimetypes.guess_type(out)[0] not in (None, "text/html") and not os.path.isfile(out):
        cure = "Open that in a browser, and print it to get a PDF." * (out.suffix.lower() == ".pdf")
        raise InputError(f"The report is HTML, not {out.suffix}. Give a name such as {out.stem}.html. {cure}".strip())
    if os.path.isfile(out) and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report would overwrite '{out}'. Give a name such as report.html.")
    band = Band.at(levels_in(level))
    write_file(out, _page_of(read_noting(run), where or [], horizon, at, band).encode(errors="replace"))


def _page_of(log: RunLog, conditions: list[str], horizon: int | None, at: str | None, band: Band) -> str:
    remarks: list[str] = []
    asks = horizon is not None or at is not None
    if horizon is not None and at is not None:
        raise InputError("Say where to forecast with either --horizon H or --at FILE.")
    if asks and log.kind == "comparison":
        raise InputError("A comparison's report has no forecast. Leave out --horizon and --at.")
    if isinstance(log, GroupsLog):
        if not conditions:
            return groups_html(log, open_plan(at, by=log.settings.by, run=log.dataset) if at else horizon, band)
        if len((log := only(log, conditions)).members) > 1:
            raise InputError(f"That fits {len(log.members):,} groups. Name one, with --where for each of its columns.")
        remarks, log = [log.members[0].remark], search_of(log, 0)
    elif conditions:
        raise InputError("--where picks one group of a run of groups, and this is none. Leave it out.")
    if log.kind == "comparison":
        return comparison_html(Standings(log))
    search, forecast = as_search(log), None
    if asks:
        ahead = open_plan(at, ReadOptions(where=tuple(conditions)), run=search.dataset) if at else horizon or 0
        forecast = Request(ahead, band).answered_by(Forecaster(search.result))
    return report_html(
        search.result,
        horizon=horizon,
        forecast=forecast,
        band=band,
        backtest=search.backtest,
        updates=search.updates,
        remarks=list(filter(None, remarks)),
    )
