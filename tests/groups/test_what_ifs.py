"""Groups have what one series has: a what-if, a forecast of inputs that are not given, and a daily peak."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from boems_core import search_groups

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROWS, SLOPES = 96, {"north": 2.0, "south": 3.0}
HOURS = np.arange(ROWS + 24)
TIMES = pd.date_range("2024-03-04", periods=len(HOURS), freq="h")
HEAT = lfilter([0.6], [1, -0.8], np.random.default_rng(0).normal(size=len(HOURS)))
BASE = pd.DataFrame({"time": TIMES[ROWS:], "heat": 0.0})


@pytest.fixture(scope="module")
def sites():
    def site(name, slope):
        cycle = 3 * np.cos(2 * np.pi * HOURS / 24 + slope)
        load = 30 + cycle + slope * HEAT + np.random.default_rng(int(slope)).normal(0, 0.2, len(HOURS))
        return pd.DataFrame({"site": name, "time": TIMES, "heat": HEAT, "load": load})[:ROWS]

    rows = pd.concat(site(*one) for one in SLOPES.items())
    return search_groups(rows, "site", x=["time", "heat"], y="load", budget=1, workers=1, transform="none")


def test_a_what_if_of_groups_is_each_ones_and_their_sum(sites, boems, tmp_path):
    found = sites.what_if(BASE.assign(heat=1.0), BASE, total="all", workers=1)
    table, north = found.table.set_index("site"), sites["north"].what_if(BASE.assign(heat=1.0), BASE).total
    assert table.loc["north", ["difference", "lower", "upper"]].tolist() == pytest.approx(list(north), abs=0.2)
    assert found.total.value == pytest.approx(table["difference"][:2].sum()) == table.loc["(all)", "difference"]
    assert found.total.lower < 24 * 5 < found.total.upper < found.total.lower + 10
    sites.save(run := tmp_path / "run.jsonl")
    BASE.to_csv(base := tmp_path / "base.csv", index=False)
    BASE.assign(heat=1.0, site="south").to_csv(plan := tmp_path / "plan.csv", index=False)
    done = boems("forecast", run, "--at", plan, "--versus", base, "--workers", 1)
    assert pd.read_csv(io.StringIO(done.stdout))["difference"].tolist() == pytest.approx([3.0] * 48, abs=0.15)
    assert "north has no what-if" in done.stderr and "load in 1 group by" in done.stderr


def test_one_weather_that_is_not_given_widens_the_sum_by_both_groups_effects(sites):
    last = sites.forecast(24, sum_groups=True, workers=1).groupby("site").last()
    widths = last["upper"] - last["lower"]
    assert widths["north"] == pytest.approx(2 * 1.96 * 2 * HEAT[:ROWS].std(), rel=0.35)
    assert widths["(all)"] == pytest.approx(widths["north"] + widths["south"], rel=0.1)


def test_the_peak_of_a_sum_is_that_of_its_paths_and_below_the_sum_of_peaks(sites):
    days = sites.forecast(at=BASE, total="day", sum_groups=True, workers=1).set_index("site")
    rows = sites.forecast(at=BASE, paths=300, sum_groups=True, workers=1).query("site == '(all)'")
    assert days.loc["(all)", "peak"] == pytest.approx(rows.filter(like="path_").max().mean(), abs=0.05)
    assert days.loc["(all)", "peak"] < days["peak"][:2].sum() - 0.3


def test_a_report_of_groups_opens_with_their_forecast(sites, tmp_path):
    sites.report(tmp_path / "report.html", at=BASE)
    page, total = (tmp_path / "report.html").read_text(encoding="utf-8"), sites.forecast(at=BASE)["mean"].sum()
    assert page.index(f"{total:,.1f}") < page.index("The groups, worst first")
    sites.report(tmp_path / "plain.html")
    plain = (tmp_path / "plain.html").read_text(encoding="utf-8")
    assert page.count('class="chart"') - plain.count('class="chart"') == 1 + len(
        SLOPES
    )  # of the sum, and of each group


def test_a_report_draws_a_late_groups_forecast_at_the_times_of_its_table(tmp_path):
    months, errors = pd.date_range("2020-01-01", periods=36, freq="MS"), np.random.default_rng(0).normal(size=36)
    shop = pd.DataFrame({"month": months, "sales": 50 + np.arange(36) + errors})
    rows = pd.concat([shop.assign(shop="prompt"), shop[:-4].assign(shop="late"), shop[:14].assign(shop="closed")])
    search_groups(rows, "shop", budget=1, workers=1).report(tmp_path / "report.html", horizon=3)
    charts = re.findall(r'height: 260px" data-figure="(.*?)"', (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert len(charts) == 2 and all("2023-03-01" in chart for chart in charts)


def test_a_second_band_is_drawn(sites):
    figure, rows = sites["north"].plot("forecast", level=[95, 50], at=BASE), sites["north"].forecast(at=BASE, level=50)
    [upper] = [trace for trace in figure.data if trace.name == "50% band"]
    assert list(upper.y) == pytest.approx(rows["upper"].tolist(), rel=1e-4)
    assert "50% band" in [trace.name for trace in sites["north"].plot("forecast", 24, [95, 50], total="day").data]
