"""A run of groups as one HTML page that works offline."""

from typing import Any

from boems_core.explain.sentences import describe
from boems_core.forecast.backtest import pooled
from boems_core.forecast.holdout import verdict
from boems_core.plots import fit
from boems_core.plots.backtest import groups_backtest_figure
from boems_core.plots.offline import offline_page
from boems_core.plots.report import in_words
from boems_core.runs.groups.standings import (
    ON_HORIZONS,
    Group,
    by_horizon,
    groups_table,
    overview,
    ranked,
    remarks,
    search_of,
)
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.updating.account import account_of

_MOST_DRAWN = 12
_MOST_NOTES = 100


def groups_html(log: GroupsLog) -> str:
    """Every group is in its table, and the worst are drawn."""
    groups, steps, (notes, _) = ranked(log), by_horizon(log), remarks(log)
    table, searched = groups_table(log, groups), [group for group in groups if not group.standing.problem]
    return offline_page(
        "groups_report.html",
        log=log,
        warnings=in_words(log.notes),
        overview=overview(log),
        groups=table.assign(warnings=in_words(list(table["warnings"]))),
        steps=steps,
        on_steps=ON_HORIZONS,
        backtest=groups_backtest_figure(steps) if len(steps) else None,
        searched=len(searched),
        drawn=[_drawn(log, group) for group in searched[:_MOST_DRAWN]],
        notes=in_words(notes[:_MOST_NOTES]),
        more_notes=len(notes[_MOST_NOTES:]),
    )


def _drawn(log: GroupsLog, group: Group) -> dict[str, Any]:
    assert group.place is not None
    search = search_of(log, group.place)
    result, split = search.result, search.result.setup.split
    tests = account_of(search.updates[-1], result) if group.update else []
    return {
        "name": group.name,
        "warnings": in_words(group.warnings),
        "figure": fit.series_fit(result.best, split.held_out, fit.default_horizon(split.kept), result.setup)
        if split.kept.is_series
        else fit.predicted_against_actual(result.best),
        "sentences": describe(result.best),
        "tests": tests + ([f"Backtest: {verdict(pooled(search.backtest.tested))}"] if search.backtest else []),
    }
