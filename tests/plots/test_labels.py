"""What a chart calls its marks."""

import numpy as np
import pandas as pd
import pytest

from boems_core import search_kernels
from boems_core.plots.traces import points_within


def test_each_kind_of_point_has_its_own_symbol_in_the_legend():
    scores = np.array([-50, 0.5, np.nan, 0.7])
    traces = points_within(np.arange(4), scores, [0, 1], "#000000", "each model", 7, customdata=np.arange(4))
    assert [(one["name"], one["marker"]["symbol"], one["customdata"]) for one in traces] == [
        ("each model", "circle", [1, 3]),
        ("below the scale", "triangle-down", [0]),
        ("failed", "x", [2]),
    ]


DAYS = pd.date_range(end="2024-10-31", periods=60)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("times", "total", "names"),
    [
        (DAYS, "week", ["week of 28 Oct 2024", "week of 4 Nov 2024"]),
        (DAYS, "month", ["Oct 2024", "Nov 2024"]),
        (DAYS, "quarter", ["2024 Q3", "2024 Q4"]),
        (1700 + np.arange(60) / 12, "year", ["1704", "1705"]),
    ],
)
def test_a_total_is_named_for_its_period(times, total, names):
    rows = pd.DataFrame(
        {"year" if total == "year" else "day": times, "sales": np.random.default_rng(0).normal(9, 1, 60)}
    )
    drawn = search_kernels(rows.iloc[:, :1], rows["sales"], budget=1, workers=1).plot(
        "forecast", horizon=5, total=total
    )
    assert list(drawn.layout.xaxis.categoryarray[-2:]) == names


def test_a_cycle_that_would_be_a_solid_block_shows_its_last_repeats():
    days = pd.date_range(end="2024-10-31", periods=500)
    sales = 50 + 7 * (days.day_of_week == 5) + np.random.default_rng(0).normal(0, 0.3, len(days))
    run = search_kernels(pd.DataFrame({"day": days}), sales, budget=1, workers=1, start="PER(period==7d)", counts=False)
    mean = run.plot("components").data[-1]
    drawn = pd.Series(mean.y, pd.to_datetime(mean.x))
    assert list(drawn.index) == list(days[-57:])
    assert drawn.to_numpy() == pytest.approx(7 * (days[-57:].day_of_week == 5) - 1, abs=0.2)
