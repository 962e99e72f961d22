"""Results on standard output, for people or as JSON."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from boems_core.cli.data_options import print_notes
from boems_core.comparing.standings import (
    ON_DIFFERENCES,
    ON_MEDIANS,
    Standings,
    final_score,
    medians,
    paired_differences,
)
from boems_core.explain.intervals import spoken_estimates
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.summary import summary
from boems_core.explain.warnings import warnings_of
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.gp.fitting.task import SCORES
from boems_core.numerals import numeral
from boems_core.run_log import RunLog
from boems_core.search.result import SearchResult
from boems_core.storage.searches import result_of
from boems_core.tune.result import TuningResult
from boems_core.tune.script import error_text, script

if TYPE_CHECKING:
    import pandas as pd


def print_run(log: RunLog, as_json: bool, path: Path) -> None:
    """`path` is its run file."""
    if log.kind == "comparison":
        _print_comparison(Standings(log), as_json)
    elif log.kind == "tuning":
        _print_tuning(TuningResult(log), as_json, path)
    else:
        print_search(result_of(log), as_json)


def _print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_warnings(result: SearchResult) -> None:
    for warning in warnings_of(result):
        typer.echo(f"Warning: {warning}", err=True)


def print_search(result: SearchResult, as_json: bool) -> None:
    model = result.best
    print_notes([*result.notes, *result.notes_on_ending])
    print_warnings(result)
    if as_json:
        _print_json(summary(result))
        return
    phrase = model.observations.transform.phrase
    typer.echo(f"Kernel: {model.kernel}" + f", of {phrase}{model.dataset.target}" * bool(phrase))
    typer.echo(f"{SCORES[result.settings.score]}: {model.score:.4f} (higher is better)")
    typer.echo(f"Evaluations: {len(result.evaluations):,} in {result.evaluations[-1].seconds:.1f} seconds\n")
    typer.echo("\n".join(f"- {sentence}" for sentence in describe(model)))
    if rivals := rival_structures(result):
        typer.echo("\n".join(["", *rivals]))
    typer.echo(f"\n{_aligned(spoken_estimates(model, effects=False))}")
    if outcomes := holdout_outcomes(result):
        typer.echo(f"\n{verdict(outcomes)}")


def _aligned(texts: "pd.DataFrame") -> str:
    rows = [list(texts.columns), *texts.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _print_comparison(standings: Standings, as_json: bool) -> None:
    print_notes(standings.notes)
    if as_json:
        _print_json(
            [
                standings.name_of(lane) | {"highest_score": final_score(result)} | summary(result)
                for lane, result in standings.judged.items()
            ]
        )
        return
    by_search = standings.by_search(held_out=True)
    tables = {ON_MEDIANS: medians(by_search), ON_DIFFERENCES: paired_differences(by_search, standings.is_complete)}
    for title, table in tables.items():
        if len(table):
            typer.echo(
                f"{textwrap.fill(title, 110)}\n{table.to_string(index=False, float_format=numeral, na_rep='–')}\n"
            )


def _print_tuning(result: TuningResult, as_json: bool, path: Path) -> None:
    print_notes(result.notes)
    code = script(result, str(path.resolve()))
    if as_json:
        _print_json(result.summary() | {"code": code})
        return
    pairs = {"cross-validated": (result.best.loss, result.default_loss), "on unseen rows": result.final_losses}
    for where, (tuned, default) in pairs.items():
        if tuned is not None and default is not None:
            typer.echo(f"# Mean squared error, {where}: {error_text(tuned)} tuned, {error_text(default)} by default")
    typer.echo(code, nl=False)
