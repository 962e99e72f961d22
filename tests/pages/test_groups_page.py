"""Groups, updates and stored backtests on the Explore page."""

import pytest
from apptests import after_jobs, charts, control, on_tab, read_csv, upload

from boems_core.runs.groups.standings import search_of
from boems_core.ui.explore import forecast
from boems_core.ui.state.desk import Key


def shops(further=False, months=range(24)):
    rows = [
        f"{2020 + i // 12}-{i % 12 + 1:02},{shop},{f'{i * 7 % 5 + 1.5},' * further}{level * (9 + i + i * 7 % 5):.0f}"
        for shop, level in (("North", 4000), ("South", 9))
        for i in months
    ]
    return "\n".join([f"month,shop,{'price,' * further}sales", *rows])


def on_groups_tab(app, label):
    app.session_state["memory"].write(Key("all"), label)
    return app.run()


def update_with(app, text):
    control(app.file_uploader, "New rows").set_value(("later.csv", text.encode(), "text/csv"))
    return control(app.run().button, "Update the run").click().run()


def test_two_shops_are_forecast_opened_backtested_and_updated(open_app, runtime, downloads, plain):
    app = upload(open_app("explore", source="Upload", budget="2"), "shops.csv", shops())
    assert "2 series" in plain(app.warning) and "--" not in plain(app.warning)
    after_jobs(control(app.button, "Forecast each").click().run())
    assert "Out of date" not in plain(app.warning) and "2 series" not in plain(app.warning)
    control(app.number_input, "Band (%)").set_value(80.0)
    control(app.number_input, "Steps ahead").set_value(2)
    assert charts(control(app.toggle, "Sum of all").set_value(True).run())
    given = read_csv(downloads["Download all forecasts"][1]())
    assert list(given["shop"][::2]) == ["North", "South", "(all)"] and list(given["band (%)"]) == [80] * 6

    assert charts(control(app.selectbox, "Open a group").set_value(2).run()) > 2
    assert "South" in plain(app.caption) and charts(on_tab(app, "Downloads"))
    assert b'"kind":"search"' in downloads["Run file"][1]()
    control(app.button, "All groups").click().run()

    control(on_groups_tab(app, "Test").number_input, "Origins").set_value(1)
    assert charts(after_jobs(control(app.run().button, "Run the backtest").click().run()))
    assert set(app.dataframe[0].value["tested on"]) == {"backtest"}

    after_jobs(update_with(on_groups_tab(app, "Update"), shops(months=[24, 25])))
    assert set(app.dataframe[0].value["tested on"]) == {"new rows"} and "Out of date" not in plain(app.warning)
    assert [run.name for run in runtime.list_runs("local")] == ["shops by shop, updated to Feb 2022", "shops by shop"]
    assert "Group by" not in plain(app.warning) and "2 groups" in plain(open_app("runs").markdown)


@pytest.mark.parametrize("at_once", [8, 1])
def test_each_group_takes_a_further_input_from_a_file(open_app, downloads, monkeypatch, plain, at_once):
    monkeypatch.setattr(forecast, "_AT_ONCE", at_once)
    app = upload(open_app("explore", source="Upload", budget="2"), "shops.csv", shops(further=True))
    control(app.multiselect, "Inputs").set_value(["month", "price"]).run()
    after_jobs(control(app.button, "Forecast each").click().run())
    control(app.button_group, "Where").set_value("At my inputs").run()
    control(app.file_uploader, "Inputs to predict at").set_value(
        ("plan.csv", b"month,price\n2022-01,2", "text/csv")
    ).run()
    if at_once == 1:
        after_jobs(control(app.button, "Forecast each group").click().run())
        assert "Out of date" in plain(control(app.number_input, "Band (%)").set_value(50.0).run().warning)
    given = read_csv(downloads["Download all forecasts"][1]())
    assert list(given["price"]) == [2, 2] and set(given["band (%)"]) == {95}
    control(on_groups_tab(app, "What if").number_input, "Add to price").set_value(1.0).run()
    if at_once == 1:
        after_jobs(control(app.button, "Compare in each group").click().run())
    assert "in 2 groups by" in plain(app.success)
    assert len(read_csv(downloads["Download the comparison"][1]())) == 3


def test_one_shop_is_updated_from_the_file_of_all_and_keeps_its_backtest(open_app, downloads, plain):
    app = upload(open_app("explore", source="Upload", budget="2", origins="1"), "shops.csv", shops())
    control(app.selectbox, "Or pick one").set_value("South").run()
    after_jobs(control(app.button, "Start").click().run())
    assert "all of these rows already" in plain(update_with(on_tab(app, "Update"), shops()).error)
    after_jobs(update_with(app, shops(months=range(25)).replace("2020-01,South,81", "2020-01,South,82")))
    assert "1 row was added" in plain(app.info) and "Jan 2020 (from 81 to 82)" in plain(app.info)
    assert "Out of date" not in plain(app.warning) and charts(app)
    after_jobs(control(on_tab(app, "Test").button, "Run the backtest").click().run())
    elsewhere = open_app("explore", run=app.query_params["run"], tab="Downloads")
    assert not elsewhere.exception
    assert all(title in downloads["Report"][1]() for title in ("Rolling backtest", "Since the last run"))


@pytest.mark.parametrize("is_grouped", [True, False])
def test_start_after_an_update_keeps_the_new_rows(open_app, runtime, new_browser, plain, is_grouped):
    def rows_of(app):
        return [len(dataset) for dataset in runtime.view_run(app.query_params["run"]).log.datasets]

    app = upload(open_app("explore", source="Upload", budget="1"), "shops.csv", shops())
    if not is_grouped:
        control(app.selectbox, "Or pick one").set_value("South").run()
    after_jobs(control(app.button, "Forecast each" if is_grouped else "Start").click().run())
    first = dict(app.query_params)
    after_jobs(update_with((on_groups_tab if is_grouped else on_tab)(app, "Update"), shops(months=[24, 25])))
    updated = app.query_params["run"]
    assert "Press **Start**" in plain(control(app.number_input, "Seed").set_value(3).run().warning)
    after_jobs(control(app.button, "Start").click().run())
    assert app.query_params["run"] != updated and rows_of(app) == [26] * (1 + is_grouped)

    control(app.button_group, "Where the data comes from").set_value("Upload").run()
    assert f"{26 * (1 + is_grouped)} rows, now" in plain(app.warning)
    new_browser()
    linked = after_jobs(control(open_app("explore", **first).button, "Start").click().run())
    assert linked.query_params["run"] != first["run"] and rows_of(linked) == [24] * (1 + is_grouped)


PLAN = b"month,shop\n2022-03,North\n2022-03,South\n2022-04,North\n2022-04,South"


def total_at_the_plan(app):
    control(app.button_group, "Where").set_value("At my inputs").run()
    control(app.file_uploader, "Inputs to predict at").set_value(("plan.csv", PLAN, "text/csv")).run()
    return control(app.selectbox, "Total").set_value("all").run().dataframe[-1].value.iloc[0]


def test_an_opened_group_keeps_the_steps_and_takes_its_own_rows_of_the_plan(open_app, downloads):
    app = upload(open_app("explore", source="Upload", budget="1"), "shops.csv", shops())
    after_jobs(control(app.button, "Forecast each").click().run())
    control(app.number_input, "Steps ahead").set_value(3).run()
    assert control(on_groups_tab(app, "Test").number_input, "Steps from each").value == 3
    total_at_the_plan(on_groups_tab(app, "Forecast"))
    south = read_csv(downloads["Download all forecasts"][1]()).iloc[1]
    control(app.selectbox, "Open a group").set_value(2).run()
    assert control(app.number_input, "Steps ahead").value == 3
    opened = on_tab(app, "Forecast").dataframe[-1].value.iloc[0]
    on_tab(app, "Downloads")
    for found in (opened, read_csv(downloads["Forecast"][1]()).iloc[0]):
        assert (found["steps"], found["mean"]) == (2, pytest.approx(south["mean"]))
    assert "<td>from Mar 2022</td>" in downloads["Report"][1]()


def test_one_shop_takes_its_own_rows_of_the_plan_after_an_update_and_by_its_link(open_app, new_browser):
    app = upload(open_app("explore", source="Upload", budget="1"), "shops.csv", shops())
    control(app.selectbox, "Or pick one").set_value("South").run()
    after_jobs(control(app.button, "Start").click().run())
    control(app.number_input, "Steps ahead").set_value(3).run()
    after_jobs(update_with(on_tab(app, "Update"), shops(months=[24, 25])))
    assert control(on_tab(app, "Test").number_input, "Steps from each").value == 3
    own = total_at_the_plan(on_tab(app, "Forecast"))
    new_browser()
    linked = total_at_the_plan(open_app("explore", run=app.query_params["run"], tab="Forecast"))
    assert own["steps"] == linked["steps"] == 2 and own["mean"] == linked["mean"] == pytest.approx(2 * 9 * 37, rel=0.1)


def test_the_page_sums_a_constant_shop_and_asks_about_a_closed_one(open_app, downloads, plain):
    flat = [f"{2020 + i // 12}-{i % 12 + 1:02},Flat,500" for i in range(24)]
    text = "\n".join([shops(), *flat, "2020-01,Old,5", "2020-02,Old,7"])
    app = upload(open_app("explore", source="Upload", budget="1", by="shop", steps="1"), "shops.csv", text)
    after_jobs(control(app.button, "Start").click().run())
    refusal = plain(control(app.toggle, "Sum of all").set_value(True).run().error)
    assert "The sum would lack 'Old'" in refusal and "“Skip missing”" in refusal
    assert charts(control(app.toggle, "Skip missing").set_value(True).run())
    means = read_csv(downloads["Download all forecasts"][1]()).set_index("shop")["mean"]
    assert means["(all)"] == pytest.approx(means["North"] + means["South"] + 500)
    assert charts(control(app.selectbox, "Show").set_value(3).run())


def test_searching_again_inside_a_group_stays_among_the_groups(open_app, runtime):
    text = shops().replace("2020-11,South,171", "2020-11,South,900")
    app = upload(open_app("explore", source="Upload", budget="1", by="shop", outliers="keep"), "shops.csv", text)
    after_jobs(control(app.button, "Start").click().run())
    before = runtime.view_run(app.query_params["run"]).log
    on_tab(control(app.selectbox, "Open a group").set_value(2).run(), "Checks")
    after_jobs(control(app.button, "Search again without them").click().run())
    after = runtime.view_run(app.query_params["run"]).log
    assert after.searched[0].packed == before.searched[0].packed and search_of(after, 1).settings.left_out == (10,)
    assert control(app.selectbox, "Open a group").value == 2 and charts(app)


@pytest.mark.parametrize("is_grouped", [True, False])
def test_an_update_asks_about_a_mistyped_year_and_a_click_answers(open_app, runtime, plain, is_grouped):
    app = upload(open_app("explore", source="Upload", budget="1"), "shops.csv", shops())
    if not is_grouped:
        control(app.selectbox, "Or pick one").set_value("South").run()
    after_jobs(control(app.button, "Forecast each" if is_grouped else "Start").click().run())
    slip = shops(months=[24, 25]).replace("2022-02", "2202-02")
    question = plain(update_with((on_groups_tab if is_grouped else on_tab)(app, "Update"), slip).warning)
    assert "2202-02-01" in question and "--" not in question
    after_jobs(control(app.button, "Leave them out").click().run())
    assert {len(one) for one in runtime.view_run(app.query_params["run"]).log.datasets} == {25}
