"""What a page shows after a second and a third click."""

import re

import pandas as pd
import pytest
import walking
from playwright.sync_api import expect
from serving import chart, press, upload_data

from boems_core.runs.storage.run_file import read_log

_PLACE_OF_MODEL = """({ data, _fullLayout: { xaxis, yaxis } }, index) => {
    const trace = data.find((one) => one.customdata?.includes(index));
    const row = trace.y[trace.customdata.indexOf(index)];
    return [{ x: xaxis._offset + xaxis.d2p(index + 1), y: yaxis._offset + yaxis.d2p(row) }, yaxis.ticktext[row]];
}"""


def shops(count):
    days = pd.date_range(end="2024-10-31", periods=40)
    rows = [f"{day:%Y-%m-%d},s{n},{100 * n + i * i % 7}" for n in range(1, count + 1) for i, day in enumerate(days)]
    return "\n".join(["day,shop,sales", *rows]).replace("2024-10-05,s1,101", "2024-10-05,s1,900")


def start_button(page):
    return page.get_by_test_id("stMain").get_by_role("button", name="Start")


def upload(page, name, text, field):
    with walking.rerun(page):
        file = {"name": name, "mimeType": "", "buffer": text.encode()}
        page.locator(f"[class*=_{field}_uploads] input[type=file]").set_input_files(file)


def fill(page, label, value):
    with walking.rerun(page):
        page.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Tab")


def click(page, text):
    with walking.rerun(page):
        page.get_by_text(text, exact=True).first.click()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return pd.read_csv(download.value.path(), encoding="utf-8-sig")


@pytest.mark.slow
def test_back_takes_back_one_action_and_a_change_has_one_date(visit):
    page = visit("explore?budget=1&start=CP(C,SE%2BWN)")
    start_button(page).click()
    date = re.search(r"change around ([\d.]+)", page.get_by_text("change around").inner_text())[1]
    expect(chart(page, "tree")).to_contain_text(f"CP{date}")
    expect(page.get_by_text(re.compile(r"Done: 1 evaluation in"))).to_be_visible()
    addresses = []
    for act, name in [
        (walking.open_tab, "Forecast"),
        (click, "Median"),
        (walking.open_tab, "Checks"),
        (walking.open_page, "runs"),
        (click, "Open"),
    ]:
        addresses.append(walking.settled(page, lambda page: page.url))
        act(page, name)
    chart(page, "tree").wait_for()
    for address in reversed(addresses):
        with walking.rerun(page):
            page.go_back()
        assert page.url == address
    expect(page.get_by_role("tab", name="Explanation")).to_have_attribute("aria-selected", "true")


@pytest.mark.slow
def test_nine_groups_are_forecast_and_one_is_opened_and_searched_again(visit):
    page = visit("explore?source=Upload&budget=1&outliers=keep&total=month&sum=yes")
    upload_data(page, "shops.csv", shops(9))
    press(page, "Forecast each")
    expect(page.get_by_role("button", name="Forecast each group")).to_be_visible()
    fill(page, "Steps ahead", "30")
    press(page, "Forecast each group")
    totals = downloaded(page, "Download all forecasts").set_index("shop")["mean"]
    assert len(totals) == 10 and abs(totals["s9"] - 30 * 902) < 30 and abs(2 * totals["(all)"] - totals.sum()) < 0.01
    expect(chart(page, "forecast").locator(".xtick").last).to_have_text("Nov 2024")

    walking.choose(page, "Open a group", "s1")
    walking.open_tab(page, "Test")
    expect(page.get_by_label("Steps ahead", exact=True)).to_have_value("30")
    walking.open_tab(page, "Forecast")
    click(page, "At my inputs")
    upload(page, "plan.csv", "day,shop\n2024-11-02,s1\n2024-11-02,s2\n2024-11-03,s1", "at")
    walking.open_tab(page, "Downloads")
    assert downloaded(page, re.compile("Forecast$"))[["steps", "band (%)"]].to_numpy().tolist() == [[2, 95]]

    walking.open_tab(page, "Checks")
    first = page.url
    press(page, "Search again without them")
    expect(page.get_by_text("left out, as you asked")).to_be_visible()
    assert page.url != first and "group=1" in page.url
    fill(page, "Evaluations", "2")
    expect(page.get_by_text("Press Start")).to_be_visible()
    expect(start_button(page)).to_be_enabled()
    click(page, "All groups")
    walking.open_tab(page, "Test")
    expect(page.get_by_label("Steps from each", exact=True)).to_have_value("30")


def test_the_legend_the_family_tree_and_the_count_of_events(visit):
    page = visit("explore?sample=airline&budget=8")
    start_button(page).click()
    page.get_by_text("Done: 8 evaluations").wait_for()
    symbols = dict(chart(page, "evidence").evaluate("(chart) => chart.data.map((t) => [t.name, t.marker?.symbol])"))
    assert (symbols["each model"], symbols["below the scale"]) == ("circle", "triangle-down")
    walking.open_tab(page, "Family tree")
    place, parent = chart(page, "family").evaluate(_PLACE_OF_MODEL, 7)
    with walking.rerun(page):
        chart(page, "family").click(position=place)
    descent = "has no" if parent == "none" else f"grew from {parent}"
    expect(page.locator("p", has_text=re.compile(rf"^No\. 8, .*, {descent} .*It scored"))).to_be_visible()
    walking.unfold(page)
    upload(page, "events.csv", "date,name\n1955-03-01,strike\n1957-03-01,strike", "events")
    expect(page.get_by_text("2 events under 1 name.")).to_be_visible()


@pytest.mark.slow
def test_a_held_weekly_period_is_told_once(visit):
    page = visit("explore?sample=riders&budget=1&holidays=none&start=PER(period==7d)%2BPER(period==7d)*SE%2BMAT12")
    start_button(page).click()
    page.get_by_text("How sure").wait_for()
    expect(page.get_by_text("cycle of 7.00 days")).to_have_count(1)
    expect(chart(page, "component_0")).to_contain_text("the last 8 cycles")


@pytest.mark.slow
def test_a_continued_comparison_says_what_its_time_is_of_and_offers_no_start_that_is_disabled(visit):
    page = visit("compare?samples=nile&strategies=random&seeds=1&budget=2")
    start_button(page).click()
    page.get_by_text("Done: 2 evaluations in").wait_for()
    press(page, "Continue")
    press(page, "Go on")
    expect(page.get_by_text(re.compile(r"Done: 4 evaluations, the last 2 in \d+ s"))).to_be_visible()
    page.keyboard.press("Escape")
    upload(page, "empty.csv", "nothing", "files")
    fill(page, "Seeds", "2")
    expect(start_button(page)).to_be_disabled()
    expect(page.get_by_text("Out of date").locator("..")).to_contain_text("take it out of use")


def test_start_after_an_update_takes_the_new_rows_and_the_holidays_chosen(visit, server):
    page = visit("explore?source=Upload&budget=1&further=0&tab=Update")
    header, *rows = shops(2).splitlines()
    upload(page, "shop.csv", "\n".join([header, *rows[40:70]]), "file")
    start_button(page).click()
    upload(page, "later.csv", "\n".join([header, *rows[70:]]), "more")
    press(page, "Update the run")
    page.get_by_text("10 rows were added").wait_for()
    walking.wait_for_jobs(page)
    page.get_by_role("combobox", name="Holidays").fill("(US)")
    click(page, "United States (US)")
    updated = page.url
    start_button(page).click()
    expect(page).not_to_have_url(re.compile(re.search(r"run=\w+", updated)[0]))
    log = read_log(next(server.home.rglob(re.search(r"run=(\w+)", page.url)[1] + ".jsonl")))
    assert (len(log.dataset), log.settings.holidays) == (40, "US")


def test_a_files_questions_are_pointed_to_and_answered_with_a_click_each(visit):
    page = visit("explore?source=Upload")
    rows = [f"{day:02}/{month:02}/2024,{day * month}" for month in range(1, 6) for day in range(1, 5)]
    upload(page, "sales.csv", "\n".join(["date,sales", *rows]), "file")
    expect(page.get_by_test_id("stMain")).to_contain_text("The sidebar says what it needs to know")
    expect(start_button(page)).to_be_disabled()
    press(page, "Day first")
    press(page, "They were not recorded")
    expect(page.get_by_text("What was understood")).to_contain_text("20 rows of sales, 1 Jan 2024 to 4 May 2024")
