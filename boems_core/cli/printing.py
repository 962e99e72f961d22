"""Results on standard output, for people or as JSON."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import typer

from boems_core.base.numerals import numeral
from boems_core.cli.options import print_notes, warn
from boems_core.explain.intervals import spoken_estimates
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe
from boems_core.explain.summary import summary
from boems_core.explain.warnings import warnings_of
from boems_core.forecast.backtest import Backtest, backtest_summary, in_plain_words, pooled
from boems_core.forecast.error_tables import horizons_table, origins_table, outcomes_table
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.gp.fitting.task import SCORES
from boems_core.runs.comparing.standings import (
    ON_DIFFERENCES,
    ON_MEDIANS,
    Standings,
    final_score,
    medians,
    paired_differences,
)
from boems_core.runs.groups.standings import (
    ON_HORIZONS,
    Group,
    by_horizon,
    group_summary,
    groups_table,
    overview,
    ranked,
    remarks,
    track_record,
)
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog, as_search, result_of
from boems_core.runs.updating.account import account_of
from boems_core.search.result import SearchResult

_WORST, _MOST_NOTES = 10, 30


def print_run(log: RunLog, as_json: bool, path: Path) -> None:
    """The result of a run of any kind, whose file is `path`."""
    if log.kind == "comparison":
        _print_comparison(Standings(log), as_json)
    elif isinstance(log, GroupsLog):
        _print_groups(log, as_json)
    elif log.kind == "tuning":
        _print_tuning(log, as_json, path)
    else:
        print_search(result_of(log), as_json, as_search(log))


def _print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_search(result: SearchResult, as_json: bool, log: SearchLog | None = None) -> None:
    """The best model, and with the `log` of its run also its last update and its backtest."""
    model = result.best
    print_notes([*result.notes, *result.notes_on_ending])
    warn(warnings_of(result))
    if as_json:
        _print_json(summary(result) | (track_record(log) if log else {}))
        return
    if log and log.updates:
        typer.echo("\n".join([*account_of(log.updates[-1], result), ""]))
    phrase = model.observations.transform.phrase
    typer.echo(f"Kernel: {model.kernel}" + f", of {phrase}{model.dataset.target}" * bool(phrase))
    typer.echo(f"{SCORES[result.settings.score]}: {model.score:.4f} (higher is better)")
    typer.echo(f"Evaluations: {len(result.evaluations):,} in {result.evaluations[-1].seconds:.1f} seconds\n")
    typer.echo("\n".join(f"- {sentence}" for sentence in describe(model)))
    if rivals := rival_structures(result):
        typer.echo("\n".join(["", *rivals]))
    typer.echo(f"\n{_as_text(spoken_estimates(model, effects=False))}")
    if outcomes := holdout_outcomes(result):
        typer.echo(f"\n{verdict(outcomes)}")


def print_backtest(backtest: Backtest, result: SearchResult, as_json: bool) -> None:
    """Its verdict and its tables, after the warnings of the `result` that it tests."""
    warnings = warnings_of(result) if result.ranked else list(result.dataset.warnings)
    warn(warnings)
    if as_json:
        _print_json(backtest_summary(backtest, result.dataset) | {"warnings": warnings})
        return
    tested = backtest.tested
    typer.echo(f"{backtest.method}\n{verdict(pooled(tested))}\n{in_plain_words(tested, result.dataset)}")
    for table in (outcomes_table(pooled(tested)), horizons_table(tested), origins_table(tested, result.dataset)):
        typer.echo(f"\n{_as_text(table)}")


def print_remarks(log: GroupsLog, more_notes: Sequence[str] = (), more_warnings: Sequence[str] = ()) -> None:
    """The groups' notes and warnings, and those given, on standard error."""
    notes, warnings = remarks(log)
    more = [f"{len(notes) - _MOST_NOTES:,} more notes stand in the groups' own reports."] * (len(notes) > _MOST_NOTES)
    print_notes([*notes[:_MOST_NOTES], *more, *more_notes])
    warn(dict.fromkeys([*warnings, *more_warnings]))


def _print_groups(log: GroupsLog, as_json: bool) -> None:
    print_remarks(log)
    if as_json:
        _print_json([group_summary(log, group) for group in ranked(log)])
        return
    typer.echo("\n".join([*overview(log), "", _groups_as_text(log)]))
    if len(steps := by_horizon(log)):
        typer.echo(f"\n{ON_HORIZONS}\n{_as_text(steps)}")


def print_worst_groups(log: GroupsLog) -> None:
    """The top of their table. It stands beside a forecast, and so on standard error."""
    groups = ranked(log)
    typer.echo("\n".join([*overview(log), _groups_as_text(log, groups[:_WORST])]), err=True)
    if len(groups) > _WORST:
        typer.echo(f"These are the worst {_WORST} of {len(groups):,} groups. 'boems report' lists all.", err=True)


def _groups_as_text(log: GroupsLog, groups: Sequence[Group] | None = None) -> str:
    """The warnings are printed in full before it."""
    groups = ranked(log) if groups is None else groups
    table = groups_table(log, groups).assign(warnings=[len(group.warnings) for group in groups])
    return _as_text(table[sorted(table, key=lambda name: name in ("kernel", "update"))])


def _as_text(table: pd.DataFrame) -> str:
    """Words stand to the left and numbers to the right."""
    columns = []
    for name, values in table.items():
        cells = [str(name), *(numeral(one) if isinstance(one, float) else str(one) for one in values)]
        justify, width = str.rjust if values.dtype.kind in "fi" else str.ljust, max(map(len, cells))
        columns.append([justify(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _print_comparison(standings: Standings, as_json: bool) -> None:
    print_notes(standings.notes)
    if as_json:
        _print_json(
            [
                standings.name_of(lane) | {"highest_score": final_score(result)} | summary(result)
                for lane, result in sorted(standings.judged.items(), key=lambda pair: pair[0])
            ]
        )
        return
    by_search = standings.by_search(held_out=True)
    tables = {ON_MEDIANS: medians(by_search), ON_DIFFERENCES: paired_differences(by_search, standings.is_complete)}
    for title, table in tables.items():
        if len(table):
            typer.echo(f"{textwrap.fill(title, 110)}\n{_as_text(table)}\n")


def _print_tuning(log: RunLog, as_json: bool, path: Path) -> None:
    # These load SciPy's optimizers, which a search would wait for in vain.
    from boems_core.lab.tune.result import TuningResult
    from boems_core.lab.tune.script import error_text, script

    result = TuningResult(log)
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
