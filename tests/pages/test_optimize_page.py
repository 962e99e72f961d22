import pytest
from apptests import after_jobs, charts, control, on_tab, upload


@pytest.mark.parametrize("function", ["False peak", "Branin (2-D)", "My own formula"])
@pytest.mark.parametrize("method", ["gp", "tpe", "grid"])
def test_it_takes_a_step(open_app, plain, function, method):
    app = open_app("optimize", function=function, method=method, steps="2")
    assert charts(control(app.button, "Step").click().run()) == 4
    assert f"its {3 + 2 * (function == 'False peak')} samples" in plain(app.markdown)


def test_the_same_steps_follow_a_change_of_method_and_come_back_with_it(open_app, plain):
    app = open_app("optimize", function="Forrester", steps="3")
    before = plain(app.markdown)
    other = plain(control(app.selectbox, "Method").select("random").run().markdown)
    assert "its 6 samples" in other and other != before and "The true optimum is -6.021" in other
    assert plain(control(app.selectbox, "Method").select("gp").run().markdown) == before


def test_an_address_holds_the_clicked_samples_and_the_leader_is_named(open_app, plain):
    app = open_app("optimize", function="Forrester", method="manual", samples="7572_junk_-3_1.2")
    assert "**You lead.** Your best value is -6.021, at x = 0.7572." in plain(app.markdown)


def test_a_formula_is_shown_as_read_and_a_pole_has_no_optimum(open_app, plain):
    app = open_app("optimize", function="My own formula", formula="e^2x + 1/x")
    assert app.text[0].value == "maximize (e^2) * x + 1 / x" and "no finite optimum" in plain(app.markdown)


def test_a_contest_names_its_leader_and_says_when_it_is_out_of_date(open_app, plain):
    app = on_tab(open_app("optimize", methods="random,grid", seeds="2", trials="5"), "Compare methods")
    after_jobs(control(app.button, "Compare").click().run())
    assert f"{app.dataframe[0].value['method'][0]} leads" in plain(app.markdown) and not app.warning
    assert "Noise: 0.2, now 0" in plain(control(app.number_input, "Noise").set_value(0).run().warning)


def test_a_mistyped_kernel_gets_a_message_and_no_traceback(open_app, plain):
    app = open_app("optimize", kernel="1955")
    assert not app.exception and "Expected a kernel" in plain(app.error)


def test_a_sheet_gets_its_next_rows_and_the_ranges_hold_when_it_comes_back(open_app, plain):
    text = "dose,kind,effect\n" + "".join(f"{x},{'ab'[x % 2]},{-((x - 6) ** 2)}\n" for x in (0, 1, 3, 4, 8, 9, 12))
    app = upload(open_app("optimize", tab="Your next experiments"), "trials.csv", text)
    assert app.dataframe[0].value["dose"][0] in (5, 6, 7) and "Chance to beat -4" in plain(app.markdown)
    control(app.number_input, "dose").set_value(7.0).run()
    app = upload(app, "trials.csv", text + "7,a,\n7,b,\n")
    assert app.dataframe[0].value["dose"].min() >= 8 and "no result yet: lines 9, 10" in plain(app.caption)
    assert "does not hold numbers" in plain(control(app.selectbox, "Target").select("kind").run().error)
    assert not control(app.selectbox, "Target").select("effect").run().error
