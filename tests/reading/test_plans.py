"""The user's other files: the inputs to predict at, and a calendar of events."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from examples import read, upload

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON
from boems_core.reading.events import read_events
from boems_core.reading.grouping import check_forecast_size
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.plans import open_plan

TABLE = read("wood,width,strength", *(f"{['oak', 'elm'][i % 2]},{i * 7 % 10},{i * i % 13}" for i in range(12)))
SHOPS = ["date,shop,sales", *(f"2021-03-{day:02},{shop},{day % 5}" for day in range(1, 15) for shop in "AB")]


def test_a_plan_keeps_its_other_columns_and_a_row_called_average():
    plan = open_plan(upload("id,Width,wood,cost,mean", "007,1,oak,-2.5,1", "b,2,ELM,3,2", "Average,1.5,oak,4,3"))
    rows = plan.rows_for(TABLE)
    assert rows.x.tolist() == [[1, 1], [0, 2], [1, 1.5]]
    assert [*rows.inputs, *rows.others] == ["wood", "width", "id", "cost", "mean (given)"]
    assert (rows.others["id"].tolist(), rows.others["cost"][0]) == (["007", "b", "Average"], -2.5)


def test_only_the_inputs_in_use_are_needed():
    plan = open_plan(upload("name,width", "a,1", "b,2"))
    with pytest.raises(InputError, match="needs a column 'wood'"):
        plan.rows_for(TABLE)
    rows = plan.rows_for(TABLE, needed=[1])
    assert (rows.x[:, 1].tolist(), [*rows.inputs, *rows.others]) == ([1, 2], ["width", "name"])


def test_an_unusable_cell_is_found_by_its_line_and_a_new_label_is_named():
    with pytest.raises(InputError, match=r"Line 3 .*'width'"):
        open_plan(upload("wood,width", "oak,1", "oak,wide", "elm,3")).rows_for(TABLE)
    rows = open_plan(upload("wood,width", "oak,1", "ash,2", "elm,", "oak,3")).rows_for(TABLE)
    assert np.argwhere(np.isnan(rows.x)).tolist() == [[1, 0], [2, 1]] and "'ash'" in " ".join(rows.notes)


def test_conditions_and_groups_apply_to_a_plan_that_has_their_column():
    options, lines = ReadOptions(where=("shop=b",)), ["date,shop", "2021-04-01,A", "2021-04-02,B", "2021-04-03,B"]
    data = read(*SHOPS, where=options.where)
    for plan in (open_plan(upload(*lines), options), open_plan(upload(*lines), run=data)):
        assert pd.DatetimeIndex(plan.rows_for(data).inputs["date"]).day.tolist() == [2, 3]
    assert len(open_plan(upload(*lines), ReadOptions(where=("Shop=a",)), run=data).rows_for(data).x) == 1
    assert len(open_plan(upload("date", "2021-04-01"), options).rows_for(data).x) == 1
    plan = open_plan(upload(*lines), by=["shop"])
    assert [len(plan.rows_for(data, {"shop": shop}).x) for shop in "AB"] == [1, 2]
    with pytest.raises(InputError, match="No row has 'C'"):
        plan.rows_for(data, {"shop": "C"})


def test_forecasts_past_the_limits_are_refused_before_any_work():
    with pytest.raises(InputError, match="limit of 100,000"):
        open_plan(upload("width", *[1] * (2 * MAX_HORIZON)))
    with pytest.raises(InputError, match="at most 500,000 rows for each"):
        check_forecast_size(groups=2, rows_each=500_001)


@pytest.mark.parametrize("header", ["date,holiday,sales", "holiday,date,sales"])
def test_a_blank_label_is_a_level_of_its_own_in_past_future_and_plan(header):
    names = {1: "New Year", 9: "Fair", 29: "Fair"}
    days = [
        {"date": f"2021-01-{day:02}", "holiday": names.get(day, ""), "sales": str(day % 7) * (day < 28)}
        for day in range(1, 31)
    ]
    data = read(header, *(",".join(map(day.get, header.split(","))) for day in days), x=("date", "holiday"))
    assert (len(data), data.inputs[1].has_blank, data.inputs[1].levels) == (27, True, ("(none)", "Fair", "New Year"))
    assert (data.x[:3, 1].tolist(), data.future_x[:, 1].tolist()) == ([2, 0, 0], [0, 1, 0])
    assert open_plan(upload("date,holiday", "2021-02-01,", "2021-02-02,fair")).rows_for(data).x[:, 1].tolist() == [0, 1]


def test_a_mark_that_is_1_or_blank():
    data = read(
        "date,promo,y", *(f"2021-01-{d:02},{'1' * (d % 4 == 0)},{d}" for d in range(1, 13)), x=("date", "promo")
    )
    assert data.x[:4, 1].tolist() == [0, 0, 0, 1]
    assert open_plan(upload("date,promo", "2021-02-01,", "2021-02-02,1")).rows_for(data).x[:, 1].tolist() == [0, 1]


EVENTS = ((date(2021, 3, 1), date(2021, 3, 31), "Sale"), (date(2021, 4, 2), date(2021, 4, 2), "Total"))


@pytest.mark.parametrize(
    "lines",
    [
        ["date,name,end", "2021-03-01,Sale,2021-03-31", "2021-04-02,Total,"],
        ["Our events", "", "Name;Start;End", "Sale;01/03/2021;31/03/2021", "Total;02/04/2021;02/04/2021"],
        ["holiday,ds", "Sale,Mar 2021", "Total,2 April 2021"],
        ["date,name,end date", "44256,Sale,44286", "44288,Total,"],
        ["2021-03-01,2021-03-31,Sale", "2021-04-02,2021-04-02,Total"],
    ],
    ids=range(5),
)
def test_events_however_they_are_written(lines):
    assert read_events(upload(*lines)) == EVENTS


def test_events_from_pandas():
    frame = pd.DataFrame({"date": pd.to_datetime(["2021-03-01", "2021-04-02"]), "name": ["Sale", "Total"]})
    assert read_events(frame.assign(end=pd.to_datetime(["2021-03-31", None]))) == EVENTS


@pytest.mark.parametrize(
    ("row", "cause"),
    [("soon,Sale,", "Line 3 .* date"), ("2021-03-01,,", "Line 3 .* name"), ("2021-03-09,Sale,2021-03-01", "before")],
)
def test_no_event_is_dropped(row, cause):
    with pytest.raises(InputError, match=cause):
        read_events(upload("date,name,end", "2021-01-01,Fair,", row))


def test_the_order_of_an_events_date_is_never_guessed():
    events = upload("date,name", "01/02/2021,Sale", "01/03/2021,Sale", "01/04/2021,Sale")
    with pytest.raises(AmbiguousError):
        read_events(events)
    assert read_events(events, ReadOptions(dayfirst=True))[0].first == date(2021, 2, 1)


def test_prophets_windows_extend_an_event():
    lines = ["holiday,ds,lower_window,upper_window", "fair,2024-05-10,-1,4", "sale,2024-06-01,,"]
    assert [(str(one.first), str(one.last)) for one in read_events(upload(*lines))] == [
        ("2024-05-09", "2024-05-14"),
        ("2024-06-01", "2024-06-01"),
    ]
    with pytest.raises(InputError, match=r"line 2 .* 'lower_window' must be"):
        read_events(upload(lines[0], "fair,2024-05-10,2,4"))
