"""Tables as they are: long, skewed, wide, and with blanks."""

import numpy as np
import pandas as pd
import pytest
from examples import table
from scipy.stats import Covariance, multivariate_normal

from boems_core import KernelSearchRegressor, fit_kernel, load_run, search_kernels
from boems_core.base.errors import InputError
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.explain.gpy_script import gpy_script
from boems_core.forecast.table_average import TableAverage
from boems_core.kernels.covariance import covariance
from boems_core.reading.files.source import Arrays
from boems_core.reading.loading import load_dataset
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


def with_blanks(frame):
    lacks = np.random.default_rng(0).random(frame.shape) < [0.1, 0.1, 0.1, 0.1, 0]
    return frame.mask(lacks & (lacks.sum(axis=1) <= 2)[:, None])


@pytest.fixture(scope="module")
def gappy():
    frame = with_blanks(table(120).to_frame())
    return frame, search_kernels(frame.drop(columns="yield"), frame["yield"], budget=2, workers=1)


def test_a_blank_costs_no_row_and_does_not_pass_for_noise(gappy):
    (frame, run), new = gappy, table(100, seed=1)
    assert len(run.best.dataset) == 120 and any(f"{frame['heat'].isna().sum()} rows have no" in n for n in run.notes)
    mean, std = run.predict(new.to_frame())
    assert np.std(mean - new.y) < 0.2 and np.median(std) < 0.3  # the noise is 0.1, and heat moves the target by 2


def test_a_blank_or_a_new_label_widens_its_own_band(gappy):
    plan = pd.DataFrame({"heat": [1, None, 1], "dose": 1.8, "idle": 0, "site": ["south", "south", "east"]})
    with pytest.warns(UserWarning, match="In 1 of the rows"):
        found = gappy[1].forecast(at=plan)
    widths = (found["upper"] - found["lower"]).to_numpy()
    assert found["mean"][0] == pytest.approx(3 * np.sin(1) + 1.8, abs=0.3) and found["site"][2] == "east"
    assert widths[1] > 5 * widths[0] and widths[2] > 2 * widths[0]
    with pytest.warns(UserWarning, match="In 1 of the rows"):
        assert gappy[1].predict(plan)[0] == pytest.approx(found["mean"])
        assert gappy[1].sample(plan, 400).std(axis=0) == pytest.approx(widths / 3.92, rel=0.2)
    with pytest.raises(InputError, match="heat"):
        gappy[1].forecast(at=plan.assign(heat=["1", "l.5", "2"]))


def test_a_saved_run_keeps_its_blanks_and_knows_its_rows_again(gappy, tmp_path):
    frame, run = gappy
    run.save(tmp_path / "gappy.boems")
    longer = pd.concat([frame, with_blanks(table(12, seed=2).to_frame())], ignore_index=True)
    updated = load_run(tmp_path / "gappy.boems").update(
        longer.drop(columns="yield"), longer["yield"], budget=0, workers=1
    )
    assert np.isnan(updated.best.dataset.given_x).sum() == longer.iloc[:, :3].isna().sum().sum()
    assert len(updated.best.dataset) == 132


def test_an_input_that_is_not_used_need_not_be_given():
    frame = table().to_frame()
    model = fit_kernel(frame.drop(columns="yield"), frame["yield"], "SE_1 + LIN_2*CAT_4")
    assert model.predict(frame.drop(columns="idle"))[0] == pytest.approx(model.predict(frame)[0])
    with pytest.raises(InputError, match="dose"):
        model.predict(frame.drop(columns=["dose", "yield"]))


def test_the_estimator_takes_text_and_blanks(gappy):
    x, y = gappy[0].drop(columns="yield"), gappy[0]["yield"]
    assert KernelSearchRegressor(budget=1).fit(x, y).score(x, y) > 0.8


def test_a_skewed_input_is_warped_only_if_the_target_follows_its_logarithm():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.2, (120, 2))
    data = load_dataset(Arrays(x, np.sin(2 * np.log(x[:, 0])) + 0.3 * x[:, 1] - 1 + rng.normal(0, 0.1, 120)))
    result = run_search(data, SearchSettings(budget=2))
    assert [warp.dim for warp in result.best.scaling.warps] == [0] and "logarithmic" in " ".join(result.notes)
    exec(gpy_script(result.best), script := {"__name__": "export"})
    assert script["predict"](x[:5])[0] == pytest.approx(result.best.predictive(x[:5]).mean, abs=1e-3)


def test_of_many_inputs_the_search_starts_from_those_that_matter():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 30))
    data = Dataset(x, np.sin(x[:, 7]) * x[:, 29] + rng.normal(0, 0.1, 120), tuple(Column(f"c{i}") for i in range(30)))
    used = run_search(data, SearchSettings(budget=1)).best.inputs_read
    assert {7, 29} <= set(used) and len(used) <= 16


def test_a_long_table_is_scored_and_judged_on_every_row():
    data, new = table(1_200), table(100, seed=1)
    data.y[1_150] += 30
    result = run_search(data, SearchSettings(budget=1))
    assert not result.is_approximate and np.flatnonzero(result.best.outliers).tolist() == [1_150]
    assert np.std(result.best.predictive(new.x).mean - new.y) < 0.115


def test_a_table_that_is_fitted_in_blocks_has_an_exact_score():
    data = table(1_150)
    best = run_search(data, SearchSettings(budget=1, start="SE_1 + SE_2", likelihood="gaussian", transform="none")).best
    rows = best.problem.rows
    whole = covariance(best.fit.tree, rows.x) + np.diag(rows.variances(best.fit.noise.scale))
    exact = multivariate_normal(cov=Covariance.from_cholesky(np.linalg.cholesky(whole))).logpdf(rows.y)
    assert best.log_likelihood * 1_150 == pytest.approx(exact, abs=0.1) and abs(best.fit.shortfall) > 1


GRADES = ["poor", "fair", "good", "fine", "best"]


def graded(rows, seed=0):
    rng = np.random.default_rng(seed)
    rank, size = rng.integers(5, size=rows), rng.uniform(1, 3, rows)
    return pd.DataFrame({"grade": np.take(GRADES, rank), "size": size}), rank * size + rng.normal(0, 0.3, rows)


def test_grades_find_their_order_and_keep_it_in_a_file_an_export_and_the_kernels_text(tmp_path):
    x, y = graded(120)
    search_kernels(x, y, budget=2, workers=1).save(tmp_path / "grades.boems")
    run = load_run(tmp_path / "grades.boems")
    assert " < ".join(GRADES) in " ".join(run.notes)
    assert fit_kernel(x, y, run.best.kernel).predict(x)[0] == pytest.approx(run.best.predict(x)[0], abs=0.2)
    exec(gpy_script(run.best), script := {"__name__": "export"})
    assert script["predict"](run.best.dataset.x)[0] == pytest.approx(run.best.predict(x)[0], abs=1e-3)


def test_an_order_that_a_frame_declares_tells_of_a_level_with_one_row():
    (x, y), new = graded(40), pd.DataFrame({"grade": ["fine"], "size": [3.0]})
    kept = (x["grade"] != "fine") | (x.index == x["size"].where(x["grade"] == "fine").idxmin())
    ordered = x.astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    found = [KernelSearchRegressor(budget=1).fit(one[kept], y[kept]).predict(new)[0] for one in (ordered, x)]
    assert abs(found[0] - 9) < 0.5 < abs(found[1] - 9)


def test_hundreds_of_levels_stay_apart_and_a_rare_one_has_a_wider_band():
    rng = np.random.default_rng(0)
    effects, codes, size = rng.normal(size=300), np.append(np.arange(1_200) % 299, 299), rng.random(1_201)
    x = pd.DataFrame({"street": [f"s{code}" for code in codes], "size": size})
    model = fit_kernel(x, effects[codes] + size + rng.normal(0, 0.2, len(x)), "CAT_1 + LIN_2")
    mean, std = model.predict(x)
    assert np.abs(mean - effects[codes] - size)[:-1].max() < 0.45 and std[-1] > 1.15 * std[0]


def test_the_band_holds_for_cheap_rows_as_for_dear_ones():
    rng = np.random.default_rng(0)
    x = rng.random((3_400, 2))
    y = 10 * x[:, 0] - 3 + (0.1 + x[:, 0]) * rng.normal(size=len(x))
    found = search_kernels(x[:400], y[:400], budget=2, workers=1).forecast(at=x[400:])
    inside = ((found["lower"] < y[400:]) & (y[400:] < found["upper"])).to_numpy()[np.argsort(x[400:, 0])]
    assert inside.reshape(3, -1).mean(axis=1) == pytest.approx([0.95] * 3, abs=0.025)


def test_a_plan_needs_only_the_inputs_of_the_best_model():
    frame = table(100).to_frame()
    run = search_kernels(frame.drop(columns="yield"), frame["yield"], budget=16, workers=1)
    without, whole = (run.forecast(at=plan[:20])["mean"] for plan in (frame.drop(columns="idle"), frame))
    assert without.to_numpy() == pytest.approx(whole.to_numpy(), abs=0.05)


def test_a_model_with_the_wrong_transform_lends_its_mean_but_not_its_band():
    rng = np.random.default_rng(0)
    x = rng.random((90, 2))
    result = run_search(load_dataset(Arrays(x, np.exp(3 * x[:, 0] + rng.normal(0, 0.2, 90)))), SearchSettings(budget=2))
    plain, logs = sorted(map(result.model, (0, 1)), key=lambda model: model.transform == "log")
    new = np.array([[0.2, 0.5], [0.8, 0.5]])
    found = TableAverage([plain, logs], [0.5, 0.5]).predictive(new, None, True)
    assert found.mean == pytest.approx((plain.predictive(new).mean + logs.predictive(new).mean) / 2, rel=1e-3)
    assert found.std / found.mean == pytest.approx([0.2, 0.2], abs=0.05)


def test_the_opening_models_try_without_several_idle_inputs_at_once():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(160, 8))
    data = load_dataset(Arrays(x, np.sin(x[:, 1]) * x[:, 4] + rng.normal(0, 0.1, 160)))
    assert run_search(data, SearchSettings(budget=6)).best.inputs_read == [1, 4]
