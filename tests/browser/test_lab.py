"""Learn, Optimize and Tune: each picture agrees with the words beside it."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
import walking
from playwright.sync_api import expect
from serving import chart, go_to, press, running_server, traces, wait_for_change


def test_the_true_period_wins_the_duel_and_the_lessons_show_what_they_say(visit):
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, 8)).round(2)
    y = 2 * np.sin(2 * np.pi * x / 5.7) + rng.normal(0, 0.1, len(x))
    points = "_".join(f"{value:.2f}" for value in np.column_stack([x, y]).ravel())
    page = visit(f"learn?{urlencode({'kernel': 'PER(period=5.7)', 'points': points})}")
    press(page, "Beat the search")
    expect(page.get_by_text(re.compile("You win|A draw|The search wins"))).to_have_text("You win")

    walking.open_tab(page, "Lessons")
    page.get_by_text("6. Why evidence").click()
    drawn = traces(page, "lesson_6_0")
    fit, simplicity, total = (np.array(one["y"]) for one in drawn.values())
    assert fit + simplicity == pytest.approx(total, rel=1e-5, abs=1e-3)
    said = page.get_by_text("add up to").inner_text().replace("−", "-")
    first, second, whole = map(float, re.findall(r"-?\d+\.\d", said))
    assert first + second == pytest.approx(whole) == pytest.approx(total[drawn["fit"]["x"].index(0.2)], abs=0.11)

    press(page, "Next lesson")
    with wait_for_change(page, "lesson_7_0"), wait_for_change(page, "lesson_7_1"):
        walking.choose(page, "Pair", "SE + SE and SE")
    two, one = (np.array(next(iter(traces(page, f"lesson_7_{side}").values()))["z"]) for side in (0, 1))
    assert np.abs(two / two.max() - one / one.max()).max() > 0.3


def test_the_star_is_on_the_best_candidate_and_the_heading_claims_no_more(visit):
    def heading():
        *_, curve, candidates, star = traces(page, "guide").values()
        assert star["y"] == [pytest.approx(max(candidates["y"]))]
        said = page.get_by_text("The next point").locator("..").inner_text()
        assert "is highest" not in said.split(". ")[0] or star["y"][0] >= 0.98 * max(curve["y"])
        return said

    square = "optimize?function=My+own+formula&formula=x^2"
    page = visit(f"{square}&steps=9")
    assert "at a point that has been tried" in heading()
    with wait_for_change(page, "guide"):
        walking.choose(page, "Method", "TPE")
    assert "among 24 random draws" in heading()
    go_to(page, f"{square}&steps=2&kernel=C")
    assert heading().endswith("about the same")


def test_tune_races_and_labels_the_defaults_inside_its_chart(visit):
    page = visit("tune?methods=random&budget=2&model=svr")
    press(page, "Start")
    page.get_by_text("Done: ").wait_for()
    walking.settled(page, walking.charts)
    label, area = (chart(page, "tuning").locator(part).bounding_box() for part in (".shape-label-text", ".nsewdrag"))
    assert area["y"] <= label["y"] and label["y"] + label["height"] <= area["y"] + area["height"]


@pytest.mark.slow
def test_tune_opens_on_a_new_server_without_the_libraries_of_its_models(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with running_server(tmp_path, "--workers", "1") as server:
        expect(visit("tune", server=server).get_by_role("button", name="Start")).to_be_enabled()
    imported = set(re.findall(r"\| +([\w.]+)$", server.log.read_text(), re.M))
    assert "boems_core.ui.tune.page" in imported and not {"sklearn", "xgboost", "GPy"} & imported
