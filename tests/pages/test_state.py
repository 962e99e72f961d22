"""What is chosen stays chosen, and an address holds its own page and no more."""

import pytest
from apptests import after_jobs, charts, control, on_page, on_tab, stored, upload
from examples import seasonal
from hypothesis import given
from hypothesis import strategies as st

from boems_core.reading.files.source import Upload
from boems_core.runs.storage.searches import search_log
from boems_core.search.settings import SearchSettings
from boems_core.ui.navigation import PAGES
from boems_core.ui.state import Number, Several, desk

SALES = "month,secret sales,visits\n" + "\n".join(f"{2000 + i}-01,{i * i % 17 + i},{i % 5 + i}" for i in range(24))
KINDS = ("number_input", "slider", "select_slider", "selectbox", "radio", "toggle", "checkbox", "button_group")


def controls(block):
    return [element for kind in (*KINDS, "multiselect", "text_input", "text_area") for element in getattr(block, kind)]


def values(app):
    return {(element.label, str(element.key).partition("--")[0]): element.value for element in controls(app)}


def change(element):
    """Those with options are left to the browser, since AppTest knows options only by their titles."""
    if element.type in ("toggle", "checkbox"):
        element.set_value(not element.value)
    elif element.type in ("number_input", "slider"):
        step = 1 if element.type == "number_input" else element.step
        value = element.min if element.value is None else element.value + step
        element.set_value(value if element.max is None or value <= element.max else value - 2 * step)


@pytest.mark.parametrize("page", PAGES)
def test_changed_controls_hold_through_another_page_and_a_reload(open_app, new_browser, page):
    query = {"run": stored(search_log(seasonal(), SearchSettings(budget=3))), "tab": "Forecast"}
    app = open_app(page, **query)
    before = values(app)
    for element in controls(app):
        if element.type == "text_input" and element.label in ("Find", "Starting kernel"):
            element.set_value("SE")
        else:
            change(element)
    chosen, address = values(app.run()), dict(app.query_params)
    assert chosen != before and not app.exception
    assert values(open_app(page, **address)) == chosen
    elsewhere = open_app("runs" if page != "runs" else "explore")
    assert values(on_page(elsewhere, page)) == chosen


def test_no_address_holds_another_pages_run_or_choices(open_app, new_browser):
    run_id = stored(search_log(seasonal(), SearchSettings(budget=2)))
    app = open_app("explore", run=run_id, seed="7")
    assert app.query_params == {"run": run_id, "seed": "7"}
    for page in PAGES[1:]:
        assert on_page(app, page).query_params == {"v": "1"}
    assert on_page(app, "explore").query_params == {"run": run_id, "seed": "7"}


def test_addresses_open_and_shed_other_pages_runs(open_app, plain):
    run_id = stored(search_log(seasonal(), SearchSettings("cks", budget=2)))
    explore = open_app("explore", run=run_id, tuning="0" * 24)
    assert charts(explore) > 3 and "Out of date" not in plain(explore.warning)
    assert explore.query_params == {"run": run_id}
    assert control(explore.selectbox, "Strategy").value == "cks"
    lesson = open_app("learn", tab="Lessons", lesson="3", kernel="SE", run=run_id)
    assert control(lesson.radio, "Lesson").value == 3 and "run" not in lesson.query_params
    built = open_app("learn", kernel="LIN*PER(period=2)", noise="50", dataset="yes", sample="nile")
    assert control(built.text_input, "Kernel").value == "LIN*PER" and control(built.selectbox, "Sample").value == "nile"
    assert control(built.select_slider, "Noise").value == "50.0"


@pytest.mark.parametrize("query", [{"points": "1_2_3"}, {"kernel": "SE +"}], ids=str)
def test_a_damaged_sketch_in_a_link_gets_a_message_and_a_working_page(open_app, query):
    app = open_app("learn", **query)
    assert app.error and charts(app.run()) > 3


def test_values_that_no_control_could_give_fall_back_to_the_defaults(open_app):
    odd = {"budget": "nan", "seed": "9" * 30, "strategy": "x", "sample": "../x", "kernels": "FOO,SE", "every": "eon"}
    app = open_app("explore", **odd)
    assert charts(app) and control(app.number_input, "Evaluations").value is None
    assert control(app.button_group, "Building blocks").value == ["SE"]


def test_an_upload_outlasts_a_reload_and_reaches_no_other_browser(open_app, new_browser, plain):
    app = upload(open_app("explore", source="Upload"), "private.csv", SALES)
    control(app.selectbox, "Target").set_value("secret sales").run()
    address = dict(app.query_params)
    assert "secret" not in str(address) and "private" not in str(address)
    assert control(open_app("explore", **address).selectbox, "Target").value == "secret sales"
    new_browser()
    other = open_app("explore", **address)
    assert charts(other) == 0 and control(other.button, "Start").disabled and "is not here" in plain(other.caption)


def test_pasted_cells_outlast_a_reload_and_reach_no_other_browser(open_app, new_browser):
    app = control(open_app("explore", source="Paste").text_area, "Cells").set_value(SALES).run()
    assert "secret" not in str(app.query_params) and open_app("explore", **app.query_params).text_area[0].value == SALES
    new_browser()
    assert open_app("explore", **app.query_params).text_area[0].value == ""


def test_a_second_file_is_read_by_its_own_columns(open_app):
    app = upload(open_app("tune", source="Upload"), "first.csv", SALES)
    control(app.selectbox, "Target").set_value("secret sales").run()
    upload(
        app, "second.csv", "secret sales,dose,cure\n" + "\n".join(f"{i % 7},{i % 3},{i * i % 11}" for i in range(30))
    )
    assert control(app.selectbox, "Target").value == "cure"


def test_a_strategy_leaves_the_chosen_kernels_alone(open_app):
    app = open_app("explore")
    control(app.button_group, "Building blocks").set_value(["SE", "PER"]).run()
    control(app.selectbox, "Strategy").set_value("cks").run()
    assert control(app.button_group, "Building blocks").value == ["SE", "PER"]


def test_a_run_stays_when_the_sidebar_moves_on_and_says_so(open_app, plain):
    app = after_jobs(control(open_app("explore", budget="2").button, "Start").click().run())
    assert "Out of date" not in plain(app.warning)
    control(app.selectbox, "Sample").set_value("nile")
    control(app.number_input, "Seed").set_value(3).run()
    assert "133 rows, now" in plain(app.warning) and "Seed: 0, now 3" in plain(app.warning)
    control(app.button_group, "Where the data comes from").set_value("Upload").run()
    assert "Best model" in plain(app.markdown) and control(app.button, "Start").disabled
    assert "Seed: 0, now 3" in plain(app.warning) and "Start" not in plain(app.warning)


def test_a_value_that_a_button_sets_is_not_undone_by_a_browser_that_lags(open_app):
    app = open_app("learn", tab="Lessons")
    stale = app._tree.get_widget_states()
    control(app.button, "Next lesson").click().run()
    assert control(app._run(stale).radio, "Lesson").value == 2


def test_a_continued_run_is_not_out_of_date(open_app, plain):
    app = after_jobs(control(open_app("explore", budget="2").button, "Start").click().run())
    after_jobs(control(app.button, "Go on").click().run())
    assert control(app.number_input, "Evaluations").value == 4 and "Out of date" not in plain(app.warning)


def test_a_learn_address_holds_the_input_the_rows_the_node_and_the_sliders(open_app):
    query = {"dataset": "yes", "sample": "concrete", "until": "", "input": "2", "kernel": "SE_1 + LIN_2", "node": "1"}
    app = open_app("learn", **query)
    assert query.items() <= app.query_params.items() and not control(app.button, "Remove").disabled
    assert control(app.selectbox, "Input").value == 2
    control(on_tab(app, "Lessons").select_slider, "Noise").set_value(1.0).run()
    assert "kernel" not in app.query_params
    assert control(open_app("learn", **app.query_params).select_slider, "Noise").value == 1.0


@given(st.lists(st.text("a,%2C5 é=", min_size=1), unique=True).map(tuple), st.floats(-1e300, 1e300))
def test_a_value_comes_back_from_its_spelling(texts, number):
    several, real = Several("texts", (), free=True), Number("number", 0.0)
    assert several.parse(several.spell(texts)) == texts and real.parse(real.spell(number)) == number


def test_the_files_of_those_longest_away_go_first(monkeypatch):
    monkeypatch.setattr(desk, "_desks", {})
    monkeypatch.setattr(desk, "MOST_BYTES", 25)
    for name in "abac":
        desk.desk_of(name).keep("data", Upload(name, b"0123456789"))
    assert [len(desk.desk_of(name).files) for name in "abc"] == [1, 0, 1]


def test_a_wrong_time_zone_can_be_put_right(open_app, plain):
    app = open_app("explore", sample="airline")
    control(app.text_input, "Time zone").set_value("Berlin").run()
    assert "There is no time zone 'Berlin'" in plain(app.sidebar.error)
    control(app.text_input, "Time zone").set_value("").run()
    assert not app.error and not control(app.button, "Start").disabled
