from examples import seasonal

from boems_core.plots.report import report_html
from boems_core.search.result import fit_model


def test_a_reports_charts_are_saved_as_svg_and_fit_the_paper(browser, tmp_path):
    (tmp_path / "report.html").write_text(report_html(fit_model(seasonal(36), "LIN")), encoding="utf-8")
    with browser.new_context(color_scheme="dark") as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        (chart := page.locator(".chart").first).hover()
        with page.expect_download() as download:
            chart.locator('[data-title="Download as SVG"]').click()
        assert download.value.path().read_text(encoding="utf-8").startswith("<svg")
        look = "(chart) => [chart._fullLayout.width, chart._fullLayout.paper_bgcolor]"
        on_screen = chart.evaluate(look)
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert chart.evaluate(look) == [680, "#FFFFFF"] != on_screen
