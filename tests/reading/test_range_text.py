import numpy as np
import pytest
from examples import read, seasonal

from boems_core.data.ranges import range_text, rows_within, typed_period

MONTHS = read("month,y", *(f"2020-{month:02},{month % 5}" for month in range(1, 13)))


@pytest.mark.parametrize(
    ("dataset", "ends", "rows"),
    [
        (MONTHS, ("2020-05-20 13:01:07.1234", "2020-02-10 08:00"), [2, 3, 4]),
        (seasonal(), (2000.8, 2001.04), [10, 11, 12]),
        (seasonal(), (1990, 2000.01), [0]),
    ],
)
def test_a_dragged_range_holds_the_rows_under_it(dataset, ends, rows):
    assert list(np.flatnonzero(rows_within(dataset, [range_text(dataset, *ends)]))) == rows


def test_a_range_over_no_row_is_none():
    assert range_text(MONTHS, "2020-02-10", "2020-02-11") is None


@pytest.mark.parametrize(("clock", "hour"), [("12am", "00"), ("1am", "01"), ("12pm", "12"), ("11pm", "23")])
def test_a_typed_hour_is_on_the_twelve_hour_clock(clock, hour):
    assert typed_period(f"2024-03-05 {clock}")[0] == np.datetime64(f"2024-03-05T{hour}")
