"""Kernels as objects, and results that show themselves."""

import doctest
import inspect
import json
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import boems_core
from boems_core import (
    CP,
    LIN,
    PER,
    RQ,
    SE,
    InputError,
    Kernel,
    Optimizer,
    compare,
    fit_kernel,
    load_run,
    load_sample,
    search_groups,
    search_kernels,
)
from boems_core.base.declared import declarations
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.reading.options import ReadOptions
from boems_core.reading.samples import SAMPLES
from boems_core.search.settings import SearchSettings

X = np.linspace(-2, 3, 7)
T = np.arange(30)
SAW = T % 5 + np.random.default_rng(0).normal(0, 0.1, 30)


@pytest.fixture(scope="module")
def airline():
    x, y = load_sample("airline")
    return search_kernels(x, y.rename("<b>$"), budget=2, workers=1)


@pytest.mark.parametrize("name", boems_core.__all__)
def test_every_public_name_has_an_example_that_works(name):
    public = {one: getattr(boems_core, one) for one in boems_core.__all__}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(public[name]), public, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_every_base_kernel_is_public():
    assert all(str(getattr(boems_core, name)()) == name for name in BASE_KERNELS)


def test_a_matrix_is_its_formula():
    gap = X[:, None] - X[:3]
    expected = 3 * np.outer(X - 1, X[:3] - 1) + np.exp(-(gap**2) / 8) * np.exp(-2 * np.sin(np.pi * gap / 1.5) ** 2)
    assert (3 * LIN(offset=1) + SE(lengthscale=2) * PER(period=1.5))(X, X[:3]) == pytest.approx(expected)
    assert SE(input=2)(np.column_stack([X**2, X])) == pytest.approx(SE()(X))


def combined(parts):
    sums = st.tuples(parts, parts).map(lambda two: (two[0][0] + two[1][0], two[0][1] + two[1][1]))
    return sums | st.tuples(parts, parts).map(lambda two: (two[0][0] * two[1][0], two[0][1] * two[1][1]))


LEAVES = [SE(lengthscale=0.7), LIN(offset=-1e-7), PER(period=2, hold="period"), CP(RQ() + LIN(), SE(), location=1)]


@given(st.recursive(st.sampled_from([(leaf, leaf(X)) for leaf in LEAVES]), combined, max_leaves=5))
def test_sums_and_products_of_objects_are_those_of_their_matrices(pair):
    kernel, matrix = pair
    assert Kernel(str(kernel))(X) == pytest.approx(matrix)


def test_samples_have_the_kernels_covariance():
    kernel = LIN(variance=0.2) + SE()
    assert np.cov(kernel.sample(X, 20_000).T) == pytest.approx(kernel(X), abs=0.1)
    assert (kernel.sample(X, seed=1) == kernel.sample(X, seed=1)).all()


@pytest.mark.parametrize(("kind", "traces"), [("samples", 5), ("covariance", 1), ("matrix", 1)])
def test_a_kernel_plots_itself(kind, traces):
    assert len((LIN() + PER(period=365) * SE(input=2)).plot(kind).data) == traces


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: SE(lenghtscale=1), "Did you mean 'lengthscale'"),
        (lambda: SE(lengthscale=-1), "positive"),
        (lambda: PER(hold="period"), "give its value"),
        (lambda: PER(period="1y")(X), "only a fit"),
        (lambda: SE()(pd.date_range("2020", periods=3)), "finite numbers"),
        (lambda: SE(input=2)(X), "reads input 2"),
        (lambda: SE() + None, "must be text"),
        (lambda: fit_kernel([0, 1], [1, 2], SE()), "at least 3"),
        (lambda: search_kernels(T, SAW, calback=print), "Did you mean 'callback'"),
        (lambda: fit_kernel(T, SAW, "SE", transfrom="log"), "Did you mean 'transform'"),
    ],
)
def test_mistakes_are_explained(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_an_object_goes_wherever_text_does():
    kernel = LIN() + PER(period=5, hold="period")
    assert fit_kernel(T, SAW, kernel).score == fit_kernel(T, SAW, "LIN + PER(period==5)").score
    run = search_kernels(T, SAW, "cks", start=kernel, kernels=[SE, RQ()], budget=3, workers=1)
    assert run.history["kernel"].tolist() == ["LIN + PER(period==5)", "SE", "RQ"]
    assert 0 <= Optimizer({"x": (0, 1)}, kernel=SE(), seed=np.random.RandomState(0)).ask()["x"] <= 1


@pytest.mark.parametrize("kernel", [SE(), LIN() + SE() * PER(), CP(SE(), LIN())], ids=str)
def test_three_points_make_a_whole_model(kernel):
    model = fit_kernel([0, 1, 3], [1.0, 2.5, -0.5], kernel)
    assert np.isfinite(model.predict([2])).all() and model.description[0] in model._repr_html_()
    assert len(model.residuals) == 3 and len(model.checks) == 4 and model.plot().data and model.plot("checks").data


def test_the_command_fits_three_rows_too(boems, tmp_path):
    (data := tmp_path / "three.csv").write_text("x,y\n0,1.0\n1,2.5\n3,-0.5\n")
    assert json.loads(boems("fit", data, "--kernel", "SE", "--json").stdout)["score"] == pytest.approx(
        fit_kernel([0, 1, 3], [1.0, 2.5, -0.5], SE()).score
    )
    assert "at least 8" in boems("search", data).stderr


def test_the_keywords_are_the_declared_settings():
    def offered(settings):
        return {name for name, one in declarations(settings).items() if one.label}

    assert set(inspect.signature(search_groups).parameters) >= offered(ReadOptions)
    assert (
        "holidays: Learn the effect" in fit_kernel.__doc__ and "budget" not in inspect.signature(fit_kernel).parameters
    )
    for function, but in ((search_kernels, set()), (search_groups, set()), (compare, {"strategy", "seed"})):
        parameters = inspect.signature(function).parameters
        assert set(parameters) >= offered(SearchSettings) - but and parameters["inner_budget"].default == 50


def test_decimals_are_numbers_and_a_random_state_is_a_seed():
    x, y = ([Decimal(str(value)) for value in values] for values in (T / 2, SAW))
    runs = [
        search_kernels(*data, "random", budget=3, seed=np.random.RandomState(1), workers=1)
        for data in ((pd.Series([*x, Decimal(99)]), [*y, None]), (T / 2, SAW))
    ]
    assert runs[0].history["score"].tolist() == runs[1].history["score"].tolist()
    assert runs[0].predict([Decimal("1.5")]) == runs[1].predict([1.5])


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_loads(name):
    x, y = load_sample(name)
    assert len(x) == len(y) >= 100


@pytest.mark.filterwarnings("ignore:Stopped with 3 evaluations kept")
@pytest.mark.parametrize("interrupts", [False, True])
def test_a_stopped_search_keeps_its_evaluations_and_goes_on(interrupts, tmp_path):
    def callback(evaluation):
        if interrupts and evaluation.index == 2:
            raise KeyboardInterrupt
        return evaluation.index == 2

    stopped = search_kernels(T, SAW, "cks", budget=6, callback=callback, workers=1)
    assert len(stopped.history) == 3 and "stopped after evaluation 3" in stopped.notes[-1]
    stopped.save(tmp_path / "run.jsonl")
    resumed, whole = load_run(tmp_path / "run.jsonl").resume(), search_kernels(T, SAW, "cks", budget=6, workers=1)
    assert resumed.history["score"].tolist() == whole.history["score"].tolist() and resumed.notes == whole.notes


def test_a_terminal_gets_a_bar(monkeypatch, capsys):
    search_kernels(T, SAW, "cks", budget=1)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TTY_COMPATIBLE", "1"), monkeypatch.setenv("TERM", "xterm")
    search_kernels(T, SAW, "cks", budget=1)
    assert "best: SE" in capsys.readouterr().err


def test_components_add_up_to_the_fit():
    model, ahead = fit_kernel(T, SAW + T, "LIN + PER + SE", transform="none"), [3, 31.5]
    assert model.components(ahead).sum(axis=1).to_numpy() == pytest.approx(model.predict(ahead)[0])
    assert (model.components(ahead, std=True)["PER"] > 0).all()
    assert not fit_kernel(T, SAW, "C").checks.loc["no cycle", "passed"] and model.checks["passed"].all()


def test_a_run_shows_itself_and_names_stay_text(airline):
    shown = airline._repr_html_()
    assert airline.best.kernel in shown and airline.description[-1] in shown
    assert "&lt;b&gt;$" in airline.best._repr_html_() and "<b>$" not in shown + airline.best._repr_html_()


def test_a_forecasts_plot_is_of_its_table(airline):
    bar, band = airline.plot("forecast", 12, 80, total="year").data[1:]
    assert "80%" in band.name and list(bar.y) == airline.forecast(12, 80, total="year")["mean"].tolist()


@pytest.mark.parametrize("kind", ["fit", "forecast", "components", "checks", "tree", "search", "sizes"])
def test_a_plot_is_the_users_own_to_change(airline, kind):
    assert airline.plot(kind).update_layout(title_text="mine").data
    assert airline.plot(kind).layout.title.text != "mine"


def public_functions():
    for name in set(boems_core.__all__) - {"Evaluation", "InputError", "Optimizer", "Strategy"}:
        one = getattr(boems_core, name)
        members = vars(one).values() if isinstance(one, type) else [one]
        yield from (f for f in members if inspect.isfunction(f) and not f.__name__.startswith("_"))


def test_every_public_function_says_what_its_arguments_are_and_what_comes_back():
    functions = list(public_functions())
    assert len(functions) > 30
    for function in functions:
        own = inspect.unwrap(function)
        words, signature = set(re.findall(r"\w+", own.__doc__.partition(">>>")[0])), inspect.signature(own)
        assert set(signature.parameters) - {"self"} <= words, own.__qualname__
        assert signature.return_annotation is None or words & {"Returns", "returns", "gives"}, own.__qualname__


def test_an_update_from_python_can_answer_its_question():
    days = pd.date_range("2024-01-01", periods=33)
    y = 10 + np.arange(33) % 3
    run = search_kernels(days[:30], y[:30], budget=1, workers=1)
    slipped = [*days[30:32], pd.Timestamp("2204-02-02")]
    with pytest.raises(InputError, match="2204"):
        run.update(slipped, y[30:], budget=0, workers=1)
    assert run.update(slipped, y[30:], budget=0, workers=1, far_rows="drop").last_update["added"] == 2


def test_a_prediction_names_an_input_that_it_takes_outside_the_data(recwarn):
    x = pd.DataFrame({"dose": np.linspace(0, 1, 30), "age": np.arange(30) % 7})
    run = search_kernels(x, 5 * x["dose"] + np.sin(np.arange(30)) / 10, budget=2, workers=1)
    run.predict(x[:5])
    assert not recwarn
    for ask in (run.predict, run.sample):
        with pytest.warns(UserWarning, match="'dose' reaches 3, outside") as caught:
            ask(x[:1].assign(dose=3))
        assert caught[0].filename == __file__


def test_a_fit_says_which_rows_it_left_out():
    model = fit_kernel(range(8), [1, 2, None, 4.2, 5, 5.8, 7, 8], "LIN")
    assert len(model.dataset) == 7 and "1 row" in model.notes[0] and "1 row" in model._repr_html_()
