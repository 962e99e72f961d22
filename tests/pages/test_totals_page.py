"""Totals, paths, chances and intervals on the Explore page."""

from dataclasses import replace

import numpy as np
from apptests import charts, control, on_tab, read_csv, stored, upload
from examples import seasonal, table

from boems_core.data.columns import Column
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings


def test_a_total_reaches_the_table_the_downloads_and_the_report(open_app, downloads, plain):
    app = open_app("explore", run=stored(search_log(seasonal(), SearchSettings(budget=2))), tab="Forecast", steps="14")
    control(app.number_input, "Paths").set_value(3)
    control(app.number_input, "Chance of passing").set_value(34.0).run()
    months = app.dataframe[0].value
    assert charts(app) and "path_3" in months and "above 34 in at least one of these 14 rows" in plain(app.caption)

    control(app.selectbox, "Total").set_value("year").run()
    years = app.dataframe[0].value
    assert charts(app) and years["partial"].tolist() == [False, True] and "chance_above" not in years
    assert np.isclose(years["mean"][0], months["mean"][:12].sum())
    on_tab(app, "Downloads")
    assert np.allclose(read_csv(downloads["Forecast"][1]())["upper"], years["upper"])
    assert "<th>partial</th>" in downloads["Report"][1]()

    control(on_tab(app, "Forecast").selectbox, "Total").set_value("all").run()
    assert charts(app) and app.dataframe[0].value["steps"].tolist() == [14]
    control(app.selectbox, "Total").set_value("none")
    control(app.toggle, "Noise").set_value(False).run()
    quiet = app.dataframe[0].value
    assert "chance_above" in quiet and (quiet["upper"] < months["upper"]).all()


def test_a_tables_predictions_are_added_up_and_its_intervals_shown(open_app, downloads):
    app = open_app("explore", run=stored(search_log(table(), SearchSettings(budget=2))))
    shown, given = app.dataframe[0].value, read_csv(downloads["Download the intervals"][1]())
    assert "noise.variance" in set(shown["name"]) and set(shown["name"]) == set(given["name"])
    upload(on_tab(app, "Forecast"), "plan.csv", "heat,dose,idle,site\n1,1,0,north\n0,1,0,south", place=0)
    assert control(app.selectbox, "Total").options == ["No total", "All rows together"]
    control(app.number_input, "Paths").set_value(2).run()
    rows = app.dataframe[0].value
    control(app.selectbox, "Total").set_value("all").run()
    assert charts(app) and np.isclose(app.dataframe[0].value["mean"][0], rows["mean"].sum())


def test_a_what_if_adds_to_an_input_and_keeps_that_through_a_change_of_tab(open_app, plain):
    data, price = seasonal(48), np.random.default_rng(0).normal(size=48)
    priced = replace(
        data,
        x=np.column_stack([data.x, price]),
        y=data.y - 5 * price,
        future_x=np.empty((0, 2)),
        inputs=(*data.inputs, Column("price")),
    )
    app = open_app(
        "explore", run=stored(search_log(priced, SearchSettings(budget=1, transform="none"))), tab="What if", steps="4"
    )
    control(app.number_input, "Add to price").set_value(0.5).run()
    on_tab(on_tab(app, "Forecast"), "What if")
    assert np.allclose(app.dataframe[-1].value["difference"], -2.5, atol=0.2) and "changes the total" in plain(
        app.success
    )
