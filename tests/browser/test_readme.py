"""From the README's first command to a downloaded forecast of its five lines."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import walking
from playwright.sync_api import expect
from serving import press, running_server, upload_data

ROOT = Path(__file__).parents[2]


def first_block(language):
    return re.search(rf"^```{language}\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.M | re.S)[1]


def walk_to_a_forecast(page):
    expect(page.get_by_role("button", name="Start")).to_have_count(1)
    expect(page.locator(".js-plotly-plot:visible")).to_have_count(1)
    with walking.rerun(page):
        page.get_by_role("radio", name="Upload").click()
    upload_data(page, "revenue.csv", first_block("csv"))
    page.get_by_text("What was understood: 16 rows").wait_for()
    press(page, "Start")
    expect(page.get_by_text("A cycle of 1.00 year")).to_be_visible()
    walking.open_tab(page, "Forecast")
    with page.expect_download() as download:
        press(page, "Download the forecast")
    first = pd.read_csv(download.value.path(), encoding="utf-8-sig").iloc[0]
    # Each first quarter has been about 19 above the one before, and the last was 160.
    assert (first["date"], first["band (%)"]) == ("2025-01-01", 95)
    assert 150 < first["lower"] < 179 < first["upper"] < 210 and first["mean"] == pytest.approx(179, abs=5)


def test_a_newcomer_gets_a_forecast(visit):
    walk_to_a_forecast(visit())


@pytest.mark.slow
def test_the_first_command_sets_up_a_clone_for_that(visit, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path], check=True)
    command = first_block("sh").partition("#")[0]
    with_options = ("sh", "-c", f'exec {command} ARGS="$*"')  # "app" becomes $0
    with running_server(tmp_path, command=with_options, patience=900) as server:
        walk_to_a_forecast(visit(server=server))
