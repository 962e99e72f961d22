from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect
from serving import chart, press, wait_for_change, wait_until_drawn


def test_a_kernel_is_built_by_clicking(visit):
    page = visit("learn")
    text = page.get_by_role("textbox", name="Kernel")
    press(page, "Add")
    page.get_by_role("menuitem", name="LIN ·").click()
    expect(text).to_have_value("SE + LIN")
    chart(page, "learn_tree").get_by_text("LIN", exact=True).click(force=True)
    expect(page.get_by_role("button", name="Remove").first).to_be_enabled()
    press(page, "Multiply")
    page.get_by_role("menuitem", name="PER ·").click()
    expect(text).to_have_value("SE + LIN*PER")
    press(page, "Send to Explore")
    expect(page.get_by_role("textbox", name="Starting kernel")).to_have_value("SE + LIN*PER")


def test_a_slider_and_a_new_point_redraw_the_pictures_and_the_address_keeps_them(visit):
    page = visit("learn?kernel=SE&points=1_1_3_0")
    with wait_for_change(page, "learn_prior_0"):
        page.get_by_role("slider", name="SE lengthscale").press("ArrowRight")
    with wait_for_change(page, "learn_posterior"):
        chart(page, "learn_posterior").click(position={"x": 450, "y": 90})
    assert parse_qs(urlsplit(page.url).query)["points"][0].count("_") == 5
    reopened = visit(f"learn?{urlsplit(page.url).query}")
    expect(reopened.get_by_text("Log marginal likelihood")).to_have_text(
        page.get_by_text("Log marginal likelihood").inner_text()
    )


def test_a_point_is_dragged_away_and_back(visit):
    page = visit("learn?tab=Lessons&lesson=9")
    for panel, rise, verdict in ((0, 100, "an outlier"), (1, -100, "an ordinary one")):
        box = chart(page, f"lesson_9_{panel}").locator(".point").last.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        with wait_for_change(page, f"lesson_9_{1 - panel}"):
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x, y - rise, steps=3)
            page.mouse.up()
        expect(page.get_by_text(f"the point for {verdict}")).to_be_visible()


def test_the_charts_library_is_fetched_once(visit):
    sizes = """() => performance.getEntriesByType("resource")
        .filter(({ name }) => name.includes("plotly.min.js")).map(({ transferSize }) => transferSize)"""
    page = visit("learn")
    assert sum(size > 0 for size in page.evaluate(sizes)) == 1
    page.reload()
    wait_until_drawn(page)
    assert page.evaluate(sizes) == [0]
