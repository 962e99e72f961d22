import numpy as np
import pytest

from boems_core import fit_kernel
from boems_core.gp.observations.transforms import Angle
from boems_core.plots.fit import data_preview, fit_figure
from boems_core.plots.wrapping import wrapped_band, wrapped_line


def test_a_line_leaves_at_one_edge_and_comes_back_at_the_other():
    drawn = wrapped_line(Angle(), [0, 1, 2, 3], np.array([330.0, 350.0, 10.0, 30.0]), "#000000", "")
    assert drawn["x"] == [0, 1, 2, None, 1, 2, 3, None]
    assert drawn["y"] == [330, 350, 370, None, -10, 10, 30, None]


def test_the_part_of_a_band_beyond_one_edge_shows_at_the_other():
    centre = np.full(2, -170.0)
    drawn = wrapped_band(Angle(-180.0), [0, 1], centre, centre - 20, centre + 20, "#000000", "")
    assert drawn["y"] == [170, 170, 210, 210, None, -190, -190, -150, -150, None]


def test_no_chart_of_an_angle_has_a_line_across_it():
    y = (9.0 * np.arange(90) + np.random.default_rng(0).normal(0, 3, 90)) % 360
    model = fit_kernel(range(90), y, "LIN", likelihood="circular")
    drawn = fit_figure(model)
    mean = np.array(next(trace.y for trace in drawn.data if trace.name == "mean"), dtype=float)
    assert np.nanmax(np.abs(np.diff(mean))) == pytest.approx(9, abs=0.5)
    assert list(drawn.layout.yaxis.range) == [0, 360]
    assert data_preview(model.dataset).data[0].mode == "markers"
