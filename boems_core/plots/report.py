"""A search, a run of groups or a comparison as one HTML page, with Plotly inside it so that it works offline."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from boems_core.base.errors import InputError, NumericalError
from boems_core.base.numerals import numeral
from boems_core.base.wording import without_flags
from boems_core.explain.effects import effects_of
from boems_core.explain.intervals import ON_INTERVALS, spoken_estimates
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe, how_they_add_up
from boems_core.explain.warnings import set_aside_table, warnings_of
from boems_core.forecast.backtest import Backtest, in_plain_words, pooled
from boems_core.forecast.band import Band
from boems_core.forecast.error_tables import horizons_table, origins_table, outcomes_table, tested_rows
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.forecast.periods import period_names
from boems_core.forecast.table import Forecast, Request
from boems_core.gp.fitting.task import SCORES
from boems_core.plots import explanation, fit, race
from boems_core.plots.evidence import evidence_figure, size_figure
from boems_core.plots.forecast import backtest_figure, forecast_figure, tested_figure
from boems_core.plots.theme import template
from boems_core.plots.tree import model_tree_figure
from boems_core.reading.grouping import name_of
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import NewRows, PlanFile
from boems_core.reading.summary import headline
from boems_core.runs.comparing.standings import ON_DIFFERENCES, ON_MEDIANS, Standings, medians, paired_differences
from boems_core.runs.groups.forecasts import forecasting, rows_of_groups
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
from boems_core.runs.updating.record import Update
from boems_core.runs.updating.tables import revisions_table, updates_table
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings

_USUAL_BAND = Band()
_MOST_DRAWN = 12
_MOST_NOTES = 100
_FILTERS: tuple[Callable[..., Any], ...] = (numeral, verdict, pooled, account_of, backtest_figure)
_FILTERS += (outcomes_table, horizons_table, origins_table, updates_table, revisions_table)


def report_html(
    result: SearchResult,
    index: int | None = None,
    horizon: int | None = None,
    *,
    forecast: Forecast | None = None,
    band: Band = _USUAL_BAND,
    backtest: Backtest | None = None,
    updates: Sequence[Update] = (),
    name: str = "",
    remarks: Sequence[str] = (),
) -> str:
    """Of the best model, or of the evaluation at `index`. `remarks` stand at the top, with the warnings.

    The fit goes `horizon` steps ahead, and so does a forecast with this `band`, unless a `forecast` is given.
    """
    index = result.best_evaluation.index if index is None else index
    model, split, whole = result.model(index), result.setup.split, result.dataset
    residuals = Residuals(model)
    horizon = fit.default_horizon(split.kept) if horizon is None else horizon
    forecast = forecast or (Request(horizon, band).answered_by(Forecaster(result)) if horizon else None)
    rows = tested_rows(backtest.tested if backtest else (), whole)
    return _offline_page(
        "report.html",
        name=name or whole.name,
        result=result,
        model=model,
        headline=headline(whole),
        score=SCORES[result.settings.score],
        warnings=in_words([*remarks, *warnings_of(result, model)]),
        notes=in_words(
            [*(note for note in whole.notes if note not in whole.warnings), *result.notes, *result.notes_on_settling]
        ),
        fit=fit.fit_figure(model, result.setup, horizon),
        tree=model_tree_figure(model),
        components=explanation.told_figures(model, horizon, split.kept),
        adding_up=how_they_add_up(model),
        importance=explanation.input_importance_figure(model) if effects_of(model) else None,
        forecast=forecast and _forecast(forecast, result),
        rivals=rival_structures(result) if index == result.best_evaluation.index else [],
        estimates=spoken_estimates(model),
        on_intervals=ON_INTERVALS,
        holdout=holdout_outcomes(result),
        backtest=backtest,
        plain_errors=backtest and in_plain_words(backtest.tested, whole),
        tested=tested_figure(rows, whole.target) if len(rows) else None,
        updates=updates,
        has_findings=bool(residuals.findings),
        aside=set_aside_table(result),
        checks=explanation.residual_figures(residuals),
        evidence=evidence_figure(result, index),
        sizes=size_figure(result, index),
    )


def in_words(messages: Sequence[str]) -> list[str]:
    """The `messages` with each flag replaced by its control's label."""
    return [without_flags(message, ReadOptions, SearchSettings) for message in messages]


def _forecast(forecast: Forecast, result: SearchResult) -> dict[str, Any]:
    data, totals, forecaster = result.setup.split.kept, None, Forecaster(result)
    if forecast.band.total:
        names = {"period": period_names(data, forecast.times, forecast.band.total)} if data.is_series else {}
        values = {name: one for name, one in forecast.values.items() if not name.startswith("path_")}
        totals = pd.DataFrame(names | values)
        totals["partial"] = totals["partial"].map({True: "yes", False: ""})
    return {
        "note": " ".join(in_words([note for note in forecast.notes if note != forecaster.note])),
        "members": forecaster.note,
        "warnings": in_words(forecast.warnings),
        "figure": forecast_figure(data, forecast, forecaster),
        "totals": totals,
        "in_all": forecast.in_all and forecast.in_all(),
    }


def groups_html(log: GroupsLog, ahead: int | PlanFile | None = None, band: Band = _USUAL_BAND) -> str:
    """The page of a run of groups: their forecast for a horizon or a plan `ahead`, their table, and the worst drawn."""
    groups, steps, (notes, _) = ranked(log), by_horizon(log), remarks(log)
    table, searched = groups_table(log, groups), [group for group in groups if not group.standing.problem]
    request = None if ahead is None else Request(ahead, Band.at(band.ends, total="all"), sums=True, skip_missing=True)
    rows: dict[int | None, NewRows | str] = dict(enumerate(rows_of_groups(log, request))) if request else {}
    return _offline_page(
        "groups_report.html",
        log=log,
        warnings=in_words(log.notes),
        overview=overview(log),
        forecast=request and _forecast_of_groups(log, request, band),
        groups=table.assign(warnings=in_words(list(table["warnings"]))),
        steps=steps,
        on_steps=ON_HORIZONS,
        backtest=backtest_figure(steps, "relative RMSE") if len(steps) else None,
        searched=len(searched),
        drawn=[_drawn(log, group, rows.get(group.place), band) for group in searched[:_MOST_DRAWN]],
        notes=in_words(notes[:_MOST_NOTES]),
        more_notes=len(notes[_MOST_NOTES:]),
    )


def _forecast_of_groups(log: GroupsLog, request: Request, band: Band) -> dict[str, Any]:
    *_, found = forecasting(log, request)
    assert found and found.summed
    labels, values = list(found.each), pd.concat(pd.DataFrame(one.values) for one in found.each.values())
    rows = {"group": list(map(name_of, labels)), "rows": values["steps"], "average": values["mean"] / values["steps"]}
    rows["total"] = values["mean"]
    for level, (lower, upper) in band.ends.items():
        rows |= {f"{level:g}% band from": values[lower], f"{level:g}% band to": values[upper]}
    return {
        "note": " ".join(in_words(found.notes)),
        "warnings": in_words(found.warnings),
        "figure": forecast_figure(found.summed, found.each[labels[-1]]),
        "totals": pd.DataFrame(rows).iloc[[-1, *range(len(labels) - 1)]],
    }


def _drawn(log: GroupsLog, group: Group, rows: NewRows | str | None, band: Band) -> dict[str, Any]:
    assert group.place is not None
    search = search_of(log, group.place)
    result = search.result
    tests = account_of(search.updates[-1], result) if group.update else []
    ahead = None
    if isinstance(rows, NewRows):
        forecaster = Forecaster(result)
        with suppress(InputError, NumericalError):  # the forecast of all the groups says why
            rows, prediction = Request(0, band).predicted_at(forecaster, rows)
            ahead = forecast_figure(
                forecaster.dataset, Forecast.of(forecaster.dataset, rows, band, prediction), forecaster
            )
    return {
        "name": group.name,
        "forecast": ahead,
        "warnings": in_words(group.warnings),
        "figure": fit.fit_figure(result.best, result.setup, 0 if ahead else None),
        "sentences": describe(result.best),
        "tests": tests + ([f"Backtest: {verdict(pooled(search.backtest.tested))}"] if search.backtest else []),
    }


def comparison_html(standings: Standings) -> str:
    """The page of a comparison, with a section for each dataset that has a result."""
    by_search = standings.by_search(held_out=True)
    table, differences = medians(by_search), paired_differences(by_search, standings.is_complete)

    def section(place: int, name: str) -> dict[str, object]:
        own, pairs, searches = (one[one["dataset"] == name] for one in (table, differences, by_search))
        kernels = searches[["strategy", "seed", "final score", "kernel", "chosen kernel"]]
        return {
            "name": name,
            "notes": standings.log.datasets[place].notes,
            "curves": [race.race_figure(standings, place, by_seconds) for by_seconds in (False, True)],
            "medians": own.drop(columns="dataset"),
            "differences": pairs.drop(columns="dataset"),
            "intervals": race.differences_figure(pairs),
            "kernels": kernels.sort_values("strategy", key=lambda s: s.map(standings.labels.index), kind="stable"),
        }

    return _offline_page(
        "race_report.html",
        name=standings.log.name,
        headline=standings.headline,
        score=SCORES[standings.log.settings.entrants[0][1].score],
        notes=[*standings.log.notes, *standings.notes],
        on_medians=ON_MEDIANS,
        on_differences=ON_DIFFERENCES,
        sections=[section(*one) for one in enumerate(standings.dataset_names) if one[1] in set(table["dataset"])],
        habits=[race.sizes_figure(standings), race.usage_figure(standings), race.time_figure(by_search)],
    )


def _offline_page(name: str, /, **values: Any) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["plotly"] = lambda figure: to_json_plotly(figure.to_dict())
    environment.filters |= {one.__name__: one for one in _FILTERS}
    return environment.get_template(name).render(
        values, plotly=get_plotlyjs(), templates=[template(), template(dark=True)]
    )
