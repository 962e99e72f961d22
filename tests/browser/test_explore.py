"""A search from Start to its report."""

import re

from playwright.sync_api import expect
from serving import chart, press, upload_data
from walking import rerun

from boems_core.runs.storage.run_file import read_log


def wait_for_more_points(page):
    count = "(chart) => Math.max(...chart.data.map((trace) => trace.customdata?.length ?? 0))"
    before = chart(page, "evidence").evaluate(count)
    page.wait_for_function(f"(chart) => ({count})(chart) > {before}", arg=chart(page, "evidence").element_handle())


def drag_a_range_and_take_it_back(page):
    with rerun(page):
        page.get_by_text("Drag to leave out").click()
    page.wait_for_function("(chart) => chart.layout.dragmode == 'select'", arg=chart(page, "fit").element_handle())
    box = chart(page, "fit").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 120)
    page.mouse.down()
    with rerun(page):
        page.mouse.move(box["x"] + 280, box["y"] + 130, steps=5)
        page.mouse.up()
    expect(page.get_by_text(re.compile(r"Out of date. Leave out: none, now 201\d-\d\d-15\.\.201"))).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Out of date")).to_have_count(0)


def toolbar_covers_legend_on_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("(chart) => chart.layout.width < 390", arg=chart(page, "fit").element_handle())
    bar, legend = (chart(page, "fit").locator(part).bounding_box() for part in (".modebar", ".legend"))
    page.set_viewport_size(size)
    return bar["x"] < legend["x"] + legend["width"]


def test_a_search_advances_keeps_its_zoom_survives_a_reload_and_stops(visit, server):
    page = visit()
    page.get_by_label("Evaluations", exact=True).fill("3000")
    page.keyboard.press("Tab")
    press(page, "Start")
    wait_for_more_points(page)
    for key in ("fit", "tree", "evidence"):
        expect(chart(page, key)).to_be_in_viewport(ratio=1)

    fit, x_range = chart(page, "fit").element_handle(), "(chart) => chart._fullLayout.xaxis.range"
    whole, box = fit.evaluate(x_range), fit.bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + 600, box["y"] + 220, steps=5)
    page.mouse.up()
    page.wait_for_function(f"(chart) => ({x_range})(chart)[0] != '{whole[0]}'", arg=fit)
    zoomed = fit.evaluate(x_range)
    wait_for_more_points(page)
    assert fit.evaluate("(chart) => chart.isConnected") and fit.evaluate(x_range) == zoomed

    run_id = re.search(r"run=([\w-]+)", page.url)[1]
    page.reload()
    wait_for_more_points(page)
    page.get_by_role("link", name="Runs").click()
    listed = page.get_by_text("of 3,000 evaluations, running")
    expect(listed).not_to_have_text(listed.inner_text())
    page.get_by_role("link", name="Explore").click()
    wait_for_more_points(page)
    press(page, "Stop")
    shown = int(re.search(r"\d+", page.get_by_text("Stopped after").inner_text())[0])
    assert len(read_log(next(server.home.rglob(f"{run_id}.jsonl"))).records) == shown


def test_an_upload_is_searched_and_its_report_opens_offline(visit, tmp_path):
    rows = [f"15.{i % 12 + 1:02}.{2015 + i // 12};{100 + 2 * i + 20 * (i % 12 > 5)},{i * 7 % 10}" for i in range(48)]
    page = visit(width=1024, dark=True)
    page.get_by_role("radio", name="Upload").click()
    upload_data(page, "sales.csv", "\n".join(["Shop report", "", "Datum;<b>Umsatz</b>", *rows]))
    expect(page.get_by_text("What was understood: 48 rows")).to_be_visible()
    page.get_by_label("Evaluations", exact=True).fill("6")
    page.keyboard.press("Tab")
    press(page, "Start")
    expect(page.get_by_text("A cycle of 1.00 year")).to_be_visible()
    expect(chart(page, "fit")).to_contain_text("<b>Umsatz</b>")
    drag_a_range_and_take_it_back(page)
    assert not toolbar_covers_legend_on_a_phone(page)
    page.get_by_role("tab", name="Downloads").click()
    with page.expect_download() as download:
        press(page, "Report")
    download.value.save_as(tmp_path / "report.html")

    page.context.set_offline(True)
    report = page.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.get_by_text("A cycle of 1.00 year").first).to_be_visible()
    expect(report.locator(".js-plotly-plot .scatterlayer .trace").first).to_be_visible()
