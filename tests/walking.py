"""Finds a page's controls in the browser, changes them as a user would, and reads what the page then shows."""

import re
import time
from contextlib import contextmanager
from typing import NamedTuple

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect
from serving import wait_until_drawn

SMALL = {
    "explore": "sample=airline&budget=4&holdout=20&origins=2",
    "compare": "budget=3&seeds=2",
    "tune": "budget=3&model=svr",
    "optimize": "seeds=2&trials=5",
}
"""For each page, the choices that make its runs short."""
_ACTIONS = ("Start", "Run the backtest", "Beat the search", "Run the search", "Compare")
_FIELD = "input:not([type=file]), textarea, [data-testid=stButtonGroup]"
_CONTROLS = f"[data-testid=stElementContainer]:has({_FIELD}):not(:has([data-testid=stDataFrame]))"
_READ_CONTROLS = """(all) => all.map((box) => ({
    label: box.querySelector("[data-testid=stWidgetLabel]")?.textContent ?? "",
    key: [...box.classList].find((name) => name.startsWith("st-key-")) ?? "",
    usable: box.checkVisibility() && !box.querySelector("input:disabled, [aria-disabled=true]"),
    value: JSON.stringify([...box.querySelectorAll("input, textarea, [data-tag], [data-selected]")].map((one) =>
        one.matches("[type=checkbox], [type=radio]") ? one.checked
            : one.ariaValueText ?? (one.value || one.textContent))),
}))"""
_READ_CHARTS = """(all) => all.map(({ data, layout }) =>
    JSON.stringify([data, layout.shapes, layout.annotations], (key, value) => key[0] == "_" ? undefined : value))"""
_READ_TEXT = f"""(all) => all.filter((box) =>
    !box.querySelector("{_FIELD}, .js-plotly-plot, button, [role=progressbar]")
    || box.querySelector("[data-testid=stMarkdown], [data-testid=stCode]")).map((box) => box.textContent)"""
_WATCH_RERUN = """(app) => {
    window.hasRerun = false;
    new MutationObserver(() => window.hasRerun = true).observe(app, { attributeFilter: ["data-test-script-state"] });
}"""

_SCROLL_TO = """(field) => new Promise((done) => {
    field.scrollIntoView({ block: "center", behavior: "instant" });
    requestAnimationFrame(() => requestAnimationFrame(done));
})"""


class Control(NamedTuple):
    label: str
    key: str
    """Without a run's id. One that has no key has its place among those with that label."""


@contextmanager
def rerun(page):
    page.get_by_test_id("stApp").evaluate(_WATCH_RERUN)
    address = page.evaluate("location.href")
    yield
    # A busy browser takes in a short run's start and end at once, and then only the address shows that it ran.
    page.wait_for_function("(address) => window.hasRerun || location.href != address", arg=address, polling=50)
    wait_until_drawn(page)


def unfold(page):
    folded = page.locator("details:not([open]) > summary")
    if folded.evaluate_all("(all) => all.map((summary) => summary.click()).length"):
        expect(folded).to_have_count(0)
        page.wait_for_timeout(600)  # they slide open


def _found(page, within):
    found, labels = {}, []
    for place, one in enumerate(page.locator(f"{within} {_CONTROLS}").evaluate_all(_READ_CONTROLS)):
        key = re.sub(r"[0-9a-f]{24}|--\d+$", "", one["key"]) or str(labels.count(one["label"]))
        found[Control(one["label"], key)] = one | {"place": place}
        labels.append(one["label"])
    return found


def usable_controls(page, within):
    return [control for control, one in _found(page, within).items() if one["usable"]]


def values(page, within="body"):
    return {control: one["value"] for control, one in _found(page, within).items()}


def change(page, control, within, tries=3):
    """A click is lost if the page moves under it, so one that leaves the control as it was is made again."""
    before = _found(page, within)[control]
    box = page.locator(f"{within} {_CONTROLS}").nth(before["place"])
    field = box.locator(_FIELD).first
    kind = field.evaluate("(field) => field.role == 'combobox' ? 'list' : field.type ?? 'buttons'")
    try:
        with rerun(page):
            _CHANGES[kind](page, box, field)
    except TimedOut as error:
        error.add_note(f"While changing {control}, which held {before['value']}")
        if tries == 1 or values(page, within).get(control) != before["value"]:
            raise
        page.keyboard.press("Escape")
        change(page, control, within, tries - 1)


def _type_number(page, box, field):
    now, low, high = field.input_value(), float(field.get_attribute("min") or "-inf"), field.get_attribute("max")
    tries = (float(now) + 1, float(now) - 1, float(now) * 1.1, float(now) * 0.9) if now else (2, 0.5)
    field.fill(f"{next(one for one in tries if low <= one <= float(high or 'inf')):g}")
    field.blur()


def _type_text(page, box, field):
    field.fill(field.input_value() + " + LIN" if field.input_value() else "1955")
    field.blur()


def _slide(page, box, field):
    field.press("ArrowLeft" if field.input_value() == field.get_attribute("max") else "ArrowRight")


def open_list(field):
    """A list closes when its page scrolls, and a browser reports a scroll only with its next frame."""
    field.evaluate(_SCROLL_TO)
    field.click()


def choose(page, label, option):
    with rerun(page):
        open_list(page.get_by_role("combobox", name=label))
        page.get_by_role("option", name=option).click()


def _pick_from_list(page, box, field):
    open_list(field)
    page.locator("[role=option]:not([aria-selected=true]), [role=listbox]").first.wait_for(timeout=10_000)
    options = page.locator("[role=option][data-key]:not([aria-selected=true])")
    if options.count():
        options.last.click()
    else:
        field.fill("112")
        page.get_by_role("option", name="112").click()
    field.blur()


def _press_another(page, box, field):
    others = field.locator("button[data-variant]:not([data-selected])")
    (others if others.count() else field.locator("button[data-variant]")).last.click()


_CHANGES = {
    "number": _type_number,
    "text": _type_text,
    "textarea": _type_text,
    "range": _slide,
    "list": _pick_from_list,
    "buttons": _press_another,
    "checkbox": lambda page, box, field: field.press("Space"),
    "radio": lambda page, box, field: box.locator("label:has(input:not(:checked))").last.click(),
}


def charts(page):
    return page.locator("[data-testid=stMain] .js-plotly-plot").evaluate_all(_READ_CHARTS)


def picture(page):
    """The charts and the words, without the controls."""
    return charts(page), page.locator("[data-testid=stMain] [data-testid=stElementContainer]").evaluate_all(_READ_TEXT)


def downloads(page):
    """The content of each that is on offer."""
    found = []
    for button in page.locator("[data-testid=stMain] [data-testid=stDownloadButton] button:visible").all():
        with page.expect_download() as download:
            button.click()
        found.append((download.value.suggested_filename, download.value.path().read_bytes()))
    return found


def settled(page, read, wanted=None, seconds=10):
    """What `read` gives once it is `wanted`, or else once it has stopped changing."""
    deadline, last = time.monotonic() + seconds, None
    while (now := read(page)) != (last if wanted is None else wanted) and time.monotonic() < deadline:
        last = now
        page.wait_for_timeout(250)
        wait_until_drawn(page)
    return now


def tabs(page):
    return page.locator("[role=tab]:not([role=tabpanel] *, details *)")


def open_tab(page, label):
    tab = tabs(page).filter(has_text=label).first
    if tab.get_attribute("aria-selected") != "true":
        with rerun(page):
            tab.click()


def open_page(page, name):
    with rerun(page):
        page.get_by_role("link", name=name.capitalize()).first.click()


def wait_for_jobs(page):
    expect(page.get_by_role("button", name="Stop")).to_have_count(0, timeout=300_000)
    wait_until_drawn(page)


def make_results(page, pressed):
    """Presses each button that makes a result, unless it is among those `pressed` before."""
    for label in _ACTIONS:
        button = page.get_by_test_id("stMain").locator("button:visible", has=page.get_by_text(label, exact=True))
        if label not in pressed and button.count():
            pressed.add(label)
            with rerun(page):
                button.first.click()
            settled(page, lambda page: page.url)
            wait_for_jobs(page)


def views(page):
    """Opens each tab in turn, with its results made, and yields its label."""
    pressed = set()
    make_results(page, pressed)
    for label in tabs(page).all_inner_texts() or [None]:
        if label:
            open_tab(page, label)
        make_results(page, pressed)
        settled(page, lambda page: page.url)
        yield label
