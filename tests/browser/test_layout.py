"""No chart's text is cut off or lies over other text, on a laptop or on a phone."""

import pytest
import walking
from playwright.sync_api import expect
from serving import chart

from boems_core.ui.navigation import PAGES

pytestmark = pytest.mark.slow

_CLASHES = """(charts) => charts.flatMap((chart) => {
    const name = chart.closest("[class*=st-key-]").className.match(/st-key-(\\S+)/)[1];
    const frame = chart.getBoundingClientRect();
    const texts = [...chart.querySelectorAll("text")]
        .filter((text) => text.textContent.trim() && text.checkVisibility({ opacityProperty: true }))
        .filter((text) => !text.closest(".hoverlayer"))
        .map((text) => Object.assign(text.getBoundingClientRect(), { words: text.textContent }));
    // A text's box is taller than its letters.
    const isCut = (box) => box.left < frame.left - 1 || box.right > frame.right + 1
        || box.top < frame.top - 4 || box.bottom > frame.bottom + 4;
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    return texts.flatMap((one, place) => [
        ...isCut(one) ? [`${name}: ${one.words} is cut off`] : [],
        ...texts.slice(0, place).filter((other) => overlap(one, other))
            .map((other) => `${name}: ${one.words} on ${other.words}`),
    ]);
})"""
_FILL_THEIR_PLACES = """() => [...document.querySelectorAll(".js-plotly-plot")].filter((one) => one.checkVisibility())
    .every((chart) => chart._fullLayout.width == chart.clientWidth)"""


def clashes(page):
    return page.locator(".js-plotly-plot:visible").evaluate_all(_CLASHES)


def clashes_at_both_widths(page):
    for width in (390, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        page.wait_for_function(_FILL_THEIR_PLACES)
        yield from (f"{width} wide, {clash}" for clash in walking.settled(page, clashes))


@pytest.mark.parametrize("name", [name for name in PAGES if name != "runs"])
def test_the_charts_of_every_tab(visit, name):
    page = visit(f"{name}?{walking.SMALL.get(name, '')}", width=1366)
    assert not [f"{tab}, {clash}" for tab in walking.views(page) for clash in clashes_at_both_widths(page)]


def test_the_holidays_of_a_long_kernel_whose_three_pictures_fit_a_laptop(visit):
    page = visit("explore?sample=riders&budget=1&holidays=US", width=1366)
    walking.make_results(page, set())
    lowest = chart(page, "evidence").bounding_box()
    assert lowest["y"] + lowest["height"] <= 768
    assert not list(clashes_at_both_widths(page))


def test_a_folded_chart_is_drawn_once_it_is_opened(visit):
    page = visit("explore")
    expect(chart(page, "understood_plot")).to_have_count(0)
    page.get_by_text("What was understood").click()
    expect(chart(page, "understood_plot")).to_contain_text("acceleration")
