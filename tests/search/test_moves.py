"""What auto reads from a model's errors, what its surrogate learns, and when it ends."""

import numpy as np
import pytest
from examples import series, table
from scipy.stats import multivariate_normal, norm

from boems_core import load_run, register_kernel, search_kernels
from boems_core.kernels.covariance import covariance
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.tree import base
from boems_core.search.gains import FLOOR, UNTESTED, GainSurrogate, likeness
from boems_core.search.moves import Move, Moves
from boems_core.search.result import fit_model
from boems_core.search.scan import Scan
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.shapes import Shapes

STEPS = np.arange(100)
NOISE = np.random.default_rng(0).normal(0, 1, len(STEPS))
WAVE = np.sin(2 * np.pi * STEPS / 7.3)


def scanned(y, text, noise):
    brief = Setup(series(y, 1, 0, None), SearchSettings(transform="none", likelihood="gaussian")).brief
    tree, rows = parse_kernel(text), brief.problem.rows
    return Scan(tree, noise, rows, Shapes(brief), brief.priors), tree, rows


@pytest.mark.parametrize(("signal", "name"), [(WAVE, "PER"), (STEPS / 50, "LIN")])
def test_a_scan_finds_the_missing_term_and_about_what_it_gains(signal, name):
    scan, tree, rows = scanned(signal + NOISE, "C(variance=1)", 0.8)
    found = scan.findings([scan.contexts[()]])[0][base(name)]
    before, after = (
        multivariate_normal(cov=covariance(one, rows.x) + 0.8 * np.eye(100)).logpdf(rows.y)
        for one in (tree, tree + found.term)
    )
    assert after - before > 8 and found.gain == pytest.approx(after - before, abs=4)
    assert name == "LIN" or found.term["period"] * STEPS.std() == pytest.approx(7.3, rel=0.02)


def test_a_scan_finds_where_a_cycle_ends_and_where_noise_grows():
    cycle = f"PER(variance=1, lengthscale=1, period={7.3 / STEPS.std()})"
    scan, *_ = scanned(WAVE * (STEPS < 60) + 0.2 * NOISE, cycle, 0.4)
    ending = scan.fading(scan.effects[()], 0)
    growth = scanned(NOISE * (1 + 3 * (STEPS < 30)), "C(variance=1)", 0.5)[0].change(np.eye(100), 0)
    assert (ending.side, growth.side) == (1, 0) and min(ending.gain, growth.gain) > 10
    assert np.array([ending.location, growth.location]) * STEPS.std() + STEPS.mean() == pytest.approx([60, 30], abs=4)


def test_a_scan_finds_a_standstill_and_about_what_it_gains_and_none_in_even_noise():
    scan, _, rows = scanned(np.where((STEPS >= 30) & (STEPS < 55), 0.05, 1) * NOISE, "C(variance=1)", 1.0)
    (begin, end), still = scan.standstill(0), rows.y[30:55]
    assert np.array([begin.location, end.location]) * STEPS.std() + STEPS.mean() == pytest.approx([29.5, 54.5], abs=1.1)
    gain = norm(still.mean(), still.std()).logpdf(still).sum() - norm.logpdf(still).sum()
    assert end.gain + np.log(len(STEPS)) == pytest.approx(gain, abs=4)
    assert scanned(NOISE, "C(variance=1)", 1.0)[0].standstill(0)[1].gain < 5


def moves_of(data, text):
    result = fit_model(data, text, SearchSettings(transform="none", likelihood="gaussian"))
    brief = Setup(data, SearchSettings(transform="none", likelihood="gaussian")).brief
    return Moves(result.best_evaluation.fit, brief, Shapes(brief), None)


def test_one_move_drops_all_the_kernels_of_an_input():
    drops = [one for one in moves_of(table(), "SE_1*SE_3 + SE_2*SE_3").pruning() if one.kind == "drop an input"]
    assert [kernel_text(one.make()) for one in drops] == ["SE_1 + SE_2"]


def test_a_drift_that_follows_a_wave_is_offered_a_cycle_of_about_its_length():
    moves = moves_of(series(WAVE + 0.05 * NOISE, 1, 0, None), "SE").swapping_waves()
    [cycle] = [one.make() for one in moves if one.kind == "let swing"]
    assert cycle.name == "PER" and 7.3 / 2 < cycle["period"] * STEPS.std() < 7.3 * 2


def test_a_plug_in_that_swings_is_started_at_its_own_wavelength():
    def ringing(distance, decay, wavelength):
        return np.exp(-distance / decay) * np.cos(2 * np.pi * distance / wavelength)

    register_kernel("RING", ringing, lengths=("decay", "wavelength"))
    y = np.linalg.cholesky(ringing(np.abs(STEPS[:, None] - STEPS), 40, 9) + 0.02 * np.eye(100)) @ NOISE
    run = search_kernels(STEPS, y + STEPS / 20, kernels="RING,SE,LIN", budget=9, transform="none", workers=1)
    (wavelength,) = (value for name, value in run.best.parameters.items() if name.endswith("wavelength"))
    assert wavelength == pytest.approx(9, rel=0.08)


def test_the_surrogate_doubts_a_move_that_failed_most_for_a_parent_alike():
    surrogate, priors = GainSurrogate(), np.zeros((2, 2))
    parent, alike, unlike = map(parse_kernel, ("SE*PER + LIN", "RQ*PER + LIN", "WN*LIN"))
    moves = Move("add", "add PER", list, new=base("PER")), Move("drop a term", "drop LIN", list, "LIN", old=base("LIN"))
    tags = np.array(list(map(surrogate.coded, moves)))
    surrogate.learn(tags[0], parent, priors[0], UNTESTED, FLOOR + 0.1)
    (same, other), (far, _) = (surrogate.predict(tags, one, priors, UNTESTED)[0] for one in (alike, unlike))
    assert same < far < other <= 0 and (likeness(parent, alike), likeness(parent, unlike)) == (1, 0)


def test_without_a_budget_a_search_ends_early_says_so_and_can_go_on(tmp_path):
    x, y = STEPS[:30], STEPS[:30] / 3 + NOISE[:30]
    run = search_kernels(x, y, kernels="SE,LIN,PER", workers=1)
    count, note = len(run.history), f"ended after {len(run.history)} models"
    run.save(tmp_path / "run.jsonl")
    stored = load_run(tmp_path / "run.jsonl")
    assert count < 30 and len(stored.resume().history) == count
    stored.report(tmp_path / "report.html")
    assert note in stored.notes[-1] and note in (tmp_path / "report.html").read_text(encoding="utf-8")
    longer = stored.resume(budget=count + 2, workers=1)
    unbroken = search_kernels(x, y, kernels="SE,LIN,PER", budget=count + 2, workers=1)
    assert longer.history["score"].tolist() == unbroken.history["score"].tolist() and len(longer.history) == count + 2
    assert longer.notes == unbroken.notes and not any("ended" in one for one in longer.notes)
