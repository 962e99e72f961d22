"""Holidays, events, outliers and ranges on the Explore page."""

import json

import numpy as np
import pandas as pd
import pytest
from apptests import after_jobs, control, on_tab, read_csv, stored, upload
from holidays import country_holidays

from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings


def daily(wild=None):
    days = pd.date_range("2021-01-01", "2022-12-31")
    off = country_holidays("US", years=[2021, 2022])
    sales = 500 + 40 * np.sin(2 * np.pi * np.arange(len(days)) / 7) + np.random.default_rng(0).uniform(-8, 8, len(days))
    sales[[day in off for day in days]] -= 300
    if wild is not None:
        sales[wild] = 90_000
    return pd.DataFrame({"day": days, "sales": sales.round(1)}).to_csv(index=False)


def traces(app, key):
    chart = next(one for one in app.get("bidi_component") if one.proto.id.endswith(f"-{key}"))
    return {trace["name"]: trace for trace in json.loads(json.loads(chart.proto.json)["figure"])["data"]}


def test_a_countrys_holidays_are_found_and_named_unless_there_are_to_be_none(open_app, plain):
    app = upload(open_app("explore", source="Upload", budget="2"), "daily.csv", daily())
    after_jobs(control(app.button, "Start").click().run())
    assert "holidays" not in plain(app.warning) and "Out of date" not in plain(app.warning)
    assert any("Christmas Day, seen" in one.proto.json for one in app.get("bidi_component"))
    control(app.selectbox, "Holidays").set_value("none").run()
    after_jobs(control(app.button, "Start").click().run())
    assert not any("Christmas Day, seen" in one.proto.json for one in app.get("bidi_component"))
    assert "holidays" not in plain(app.warning)


def test_a_plan_may_name_a_promotion_that_the_rows_never_had(open_app):
    names = [f"promo {day // 14}" if day % 14 == 3 else None for day in range(140)]
    inputs = pd.DataFrame({"day": pd.date_range("2023-01-02", periods=140), "promo": names})
    sales = 500 + 200 * inputs.promo.notna() + np.random.default_rng(0).normal(0, 5, 140)
    run_id = stored(search_log(load_dataset(Arrays(inputs, sales)), SearchSettings(budget=2)))
    app = open_app("explore", run=run_id, way="At my inputs")
    upload(on_tab(app, "Forecast"), "plan.csv", "day,promo\n2023-05-22,\n2023-05-23,summer sale", place=0)
    table = next(one.value for one in app.dataframe if "mean" in one.value)
    assert table["mean"].tolist() == pytest.approx([500, 700], abs=10) and table["promo"][1] == "summer sale"


def test_rows_set_aside_are_marked_listed_and_in_the_report(open_app, downloads, plain):
    query = {"source": "Upload", "budget": "2", "holidays": "US", "exclude": "2021-03-01..2021-03-03"}
    app = upload(open_app("explore", **query), "daily.csv", daily(wild=-1))
    after_jobs(control(app.button, "Start").click().run())
    fit = traces(app, "fit")
    assert fit["set aside"]["x"] == ["2021-03-01", "2021-03-02", "2021-03-03"]
    above = fit["set aside, above the scale"]
    assert (above["x"], above["marker"]["symbol"]) == (["2022-12-31"], "triangle-up")
    assert "2022-12-31" not in fit["data"]["x"]
    assert "2022-12-31" in traces(on_tab(app, "Forecast"), "forecast")["set aside, above the scale"]["x"]
    assert "The last row, 90,000" in plain(on_tab(app, "Downloads").warning)
    assert list(read_csv(downloads["Rows set aside"][1]())["reason"]) == ["left out"] * 3 + ["odd end"]
    assert "The last row, 90,000" in (report := downloads["Report"][1]()) and "<td>odd end</td>" in report


def test_events_come_from_a_file_and_stay_with_a_shared_run(open_app, plain):
    app = open_app("explore", sample="airline", budget="1", bounds="0,")
    events = control(app.file_uploader, "Events")
    events.set_value(("bad.csv", b"date,name\nsoon,sale", "text/csv")).run()
    assert "Line 2" in plain(control(app.button, "Start").click().run().error) and "run" not in app.query_params
    control(app.file_uploader, "Events").set_value(("events.csv", b"date,name\n1955-03-01,sale", "text/csv")).run()
    after_jobs(control(app.button, "Start").click().run())
    other = open_app("explore", run=app.query_params["run"])
    assert control(other.text_input, "Bounds").value == "0," and "Out of date" not in plain(other.warning)
    assert "Events: 1 of them" in plain(other.toggle("explore_same-events").set_value(False).run().warning)
