import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from examples import seasonal, table

from boems_core import InputError, fit_kernel, load_run, search_kernels

MONTHS = pd.date_range("2000-01-01", periods=72, freq="MS", name="month")
SALES = seasonal(72).y


def test_a_run_on_dates_is_saved_loaded_and_continued(tmp_path):
    run = search_kernels(MONTHS[:60], pd.Series(SALES[:60], name="sales"), budget=4, workers=1)
    run.save(tmp_path / "run.jsonl")
    loaded, forecast = load_run(tmp_path / "run.jsonl"), run.forecast(12)
    assert forecast["month"].tolist() == MONTHS[60:].tolist()
    assert loaded.predict(MONTHS[60:])[0] == pytest.approx(forecast["mean"].to_numpy())
    assert np.abs(forecast["mean"] - SALES[60:]).max() < 1.5
    longer = search_kernels(MONTHS[:60], SALES[:60], budget=7, workers=2)
    assert loaded.resume(7).history["score"].tolist() == longer.history["score"].tolist()


def test_units_do_not_matter():
    x = np.arange(72.0)
    plain, scaled = fit_kernel(x, SALES, "LIN + PER"), fit_kernel(1e6 + 30 * x, 1e-4 * SALES - 5, "LIN + PER")
    assert scaled.score == pytest.approx(plain.score, abs=1e-4)
    assert scaled.parameters["PER.period"] == pytest.approx(360, rel=0.01)
    assert 1e4 * scaled.predict([1e6 + 2400])[1] == pytest.approx(plain.predict([80])[1], rel=1e-3)


def test_a_frame_is_matched_by_its_names_and_a_gap_is_noted():
    frame = table().to_frame()
    frame.loc[3, "heat"] = np.nan
    run = search_kernels(frame.drop(columns="yield"), frame["yield"], budget=2, holdout=0.2, workers=1)
    new = frame.drop(columns="yield").dropna()
    assert (run.predict(new)[0] == run.predict(new.iloc[:, ::-1])[0]).all()
    assert "1 row has no value for 'heat'" in run.notes[0] and run.holdout["rmse"] < 0.5


def test_a_strategy_and_priors_of_ones_own():
    class Listed:
        def __init__(self):
            self.left, self.scores = ["SE", "LIN + PER"], {}

        def ask(self, rng):
            return self.left.pop(0) if self.left else None

        def tell(self, evaluation):
            self.scores[evaluation.kernel] = evaluation.score

    run = search_kernels(np.arange(72), SALES, (strategy := Listed()), priors={"noise": (0.5, 0.001)}, workers=1)
    assert list(strategy.scores) == run.history["kernel"].tolist() and len(strategy.scores) == 2
    assert run.best.noise_variance == pytest.approx(0.5 * SALES.var(), rel=0.01)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [(range(9), range(10), "9 rows"), (range(9), "abcdefghi", "y"), (range(9), np.ones((9, 2)), "2 columns")],
)
def test_bad_arrays_name_the_cause(x, y, cause):
    with pytest.raises(InputError, match=cause):
        search_kernels(x, y)


def test_a_search_imports_none_of_the_slow_libraries():
    search = "boems_core.search_kernels(range(9), range(9), budget=2)"
    program = f"import sys, boems_core.cli.search; {search}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"GPy", "streamlit", "sklearn", "plotly", "xgboost", "distributed"} & set(loaded)
    assert not {"scipy.optimize", "scipy.signal", "scipy.sparse", "scipy.stats"} & set(loaded)


def test_a_held_variance_stays_held_and_leaves_its_product_a_scale():
    first, second = (fit_kernel(MONTHS, SALES, text) for text in ("SE(variance==1)*PER", "PER*SE(variance==1)"))
    assert first.score == pytest.approx(second.score, abs=0.01)
    assert fit_kernel(MONTHS, SALES, "SE(variance==9)", transform="auto").parameters["SE.variance"] == pytest.approx(9)


def test_a_bare_period_may_count_the_rows_of_a_season():
    assert "PER(period==1y)" in search_kernels(MONTHS, SALES, period=12, budget=1).best.kernel
    with pytest.raises(InputError, match="longer than the data"):
        search_kernels(MONTHS, SALES, period=9)


def test_a_cycle_that_carries_the_trend_says_so():
    run = search_kernels(MONTHS, SALES, start="PER(period==1y)*SE", budget=1)
    assert "on a level that rises by 1" in run.description[0]


def test_the_command_defers_numpys_tools_and_they_still_work():
    program = (
        "import sys; from boems_core.cli import process; process.defer_numpy_tools(); import numpy, scipy.special; "
        "print('unittest' in sys.modules); numpy.testing.assert_equal(1, 1); print('unittest' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "True"]
