import numpy as np
import pytest
from examples import seasonal
from scipy import stats

from boems_core.base.errors import InputError
from boems_core.lab.teaching.building import edited, moved_to, typed, without_node
from boems_core.lab.teaching.canvas import Canvas, points_from_text, points_text
from boems_core.lab.teaching.dials import dials
from boems_core.lab.teaching.lessons import LESSONS, MOVED_ROW, WAVE
from boems_core.plots.sketch import panel_figure
from boems_core.reading.samples import load_sample

GRID = WAVE.grid(80)


def test_edits_at_a_node():
    sketch = edited(edited(typed("SE", WAVE), (), "Add", "LIN"), (0,), "Multiply", "PER")
    assert sketch.text() == "SE*PER + LIN"
    assert edited(sketch, (1,), "Replace", "RQ").text() == "SE*PER + RQ"
    assert without_node(sketch, (0, 0)).text() == "PER + LIN"


def test_a_damped_trend_opens_with_a_slope_that_can_be_seen_to_last():
    steps = np.diff(typed("DAMP", WAVE).draws(GRID))
    assert np.sum(steps[:, 1:] * steps[:, :-1]) > 0.5 * np.sum(steps**2)


def test_typing_keeps_the_values_that_it_does_not_mention():
    sketch = typed("PER(period=3) + SE", WAVE, typed("SE(lengthscale=2.5)", WAVE))
    assert {dial.label: dial.current for dial in dials(sketch)}.items() >= {
        ("PER period", "3.00"),
        ("SE lengthscale", "2.50"),
    }


@pytest.mark.parametrize("canvas", [WAVE, Canvas.of(seasonal())], ids=["points", "dataset"])
def test_each_dial_moves_its_own_value_alone(canvas):
    sketch = typed("CP(SE*PER, LIN) + RQ", canvas)
    before = {dial.key: dial.current for dial in dials(sketch)}
    for dial in dials(sketch):
        stop = list(dial.stops)[7]
        assert {d.key: d.current for d in dials(dial.turned(sketch, dial.stops[stop]))} == before | {dial.key: stop}


def test_draws_deform_smoothly_and_those_of_a_sum_are_sums():
    near, far = (typed(f"SE(lengthscale={length})", WAVE).draws(GRID) for length in (1.0, 1.02))
    assert 0 < np.abs(near - far).max() < 0.1 < near.std()
    both = typed("SE(lengthscale=1) + PER", WAVE)
    assert both.draws(GRID) == pytest.approx(near + typed("PER", WAVE).draws(GRID, first_term=1), abs=1e-5)


def test_the_evidence_is_a_normal_density_and_fitting_raises_it():
    sketch = typed("SE(lengthscale=8)", WAVE)
    matrix = sketch.covariance(WAVE.data.x) + sketch.noise * np.eye(len(WAVE.data))
    assert sum(sketch.evidence) == pytest.approx(stats.multivariate_normal(cov=matrix).logpdf(WAVE.data.y))
    assert sum(sketch.fitted().evidence) > sum(sketch.evidence) + 10


def test_a_click_adds_a_point_and_a_second_removes_it():
    assert Canvas.drawn().clicked(3, 1).points == [(3, 1)]
    assert WAVE.clicked(3, 3.5).clicked(3.05, 3.5).points == WAVE.points


@pytest.mark.parametrize("sample", [None, "airline", "concrete"])
def test_the_texts_of_a_link_reopen_the_same_sketch(sample):
    canvas = Canvas.of(load_sample(sample)) if sample else Canvas.drawn(points_from_text(points_text(WAVE)))
    sketch = moved_to(typed("SE*PER + LIN", WAVE), canvas if sample else WAVE)
    reopened = typed(sketch.text(values=True), canvas).with_noise_std(sketch.noise_std)
    assert reopened.evidence == pytest.approx(sketch.evidence, rel=1e-4)


@pytest.mark.parametrize("text", ["1_2_3", "1_nan", "1_1e300", "a_b"])
def test_damaged_points_are_refused(text):
    with pytest.raises(InputError):
        points_from_text(text)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.title)
def test_each_knob_of_a_lesson_changes_its_pictures(lesson):
    def pictures(values):
        return "".join(panel_figure(panel).to_json() for panel in lesson.scene(*values).panels)

    defaults = [knob.default for knob in lesson.knobs]
    for place, knob in enumerate(lesson.knobs):
        first, last = (pictures([*defaults[:place], knob.options[end], *defaults[place + 1 :]]) for end in (0, -1))
        assert first != last


def test_the_drawn_parts_of_the_evidence_add_up():
    panel = (scene := LESSONS[5].scene(1.0)).panels[0]
    fit, simplicity, total = (np.array(trace.y) for trace in panel_figure(panel).data)
    assert fit + simplicity == pytest.approx(total, rel=1e-5, abs=1e-3)
    assert float(scene.remark.split("**")[1]) == pytest.approx(sum(panel.sketch.evidence), abs=0.1)


@pytest.mark.parametrize("pair", LESSONS[6].knobs[0].options)
def test_two_kernels_look_alike_only_if_they_are_the_same_model(pair):
    scene = LESSONS[6].scene(pair)
    left, right = (np.array(panel_figure(panel).data[0].z) for panel in scene.panels)
    assert (np.abs(left / left.max() - right / right.max()).max() < 0.05) == ("the same model" in scene.remark)


def test_a_far_point_bends_and_widens_the_gaussian_fit_alone():
    def fits(height):
        scene = LESSONS[8].scene(height)
        models = [panel.model for panel in scene.panels]
        at = models[0].dataset.x[[MOVED_ROW]]
        return scene.remark, np.array([[m.latent(at).mean[0], m.noise_variance**0.5] for m in models])

    (near_remark, near), (far_remark, far) = fits(-1.2), fits(3.5)
    assert "ordinary" in near_remark and near[0] == pytest.approx(near[1], abs=0.01)
    assert "an outlier" in far_remark and "higher" in far_remark
    assert far[1] == pytest.approx(near[1], abs=0.03)
    assert far[0, 0] > near[0, 0] + 0.3 and far[0, 1] > 3 * near[0, 1]
