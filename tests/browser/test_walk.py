"""Every control of every page, found from the page itself. And every page's address in a second browser."""

import re

import pytest
import walking
from playwright.sync_api import expect
from serving import press, running_server, upload_data, wait_until_drawn

from boems_core.ui.navigation import PAGES

pytestmark = pytest.mark.slow

SHOPS = "month,shop,sales\n" + "\n".join(
    f"{2020 + i // 12}-{i % 12 + 1:02},{shop},{level * (9 + i + i * 7 % 5)}"
    for shop, level in (("North", 400), ("South", 9))
    for i in range(24)
)
MAY_CHANGE_NOTHING = {
    # Another way to read a file matters only if the file can be read in two ways.
    *("Order of dates", "Decimal mark", "Periods run across the columns", "Encoding", "Error bars", "Missing codes"),
    *("Time zone", "Times without a row", "Far rows", "Pool repeats"),
    "Drag to leave out",  # is about the next drag
}


def may_change_nothing(control):
    waits_for_its_button = re.search("_try_|explore_(further|more_)", control.key)  # of a trial, or of an update
    return control.label in MAY_CHANGE_NOTHING or bool(waits_for_its_button)


def forecast_each_shop(page):
    upload_data(page, "shops.csv", SHOPS)
    press(page, "Forecast each")
    page.get_by_role("button", name="Download all forecasts").wait_for(timeout=300_000)


def shown(page):
    return walking.settled(page, walking.picture)


def change_all(page, controls, within):
    """From the last to the first, since a control mostly depends on those before it.

    Returns the new value of each that was followed, and the fault of the first if it was not. A later one may
    have been masked by an earlier change, and gets another turn.
    """
    changed, faults, before = {}, {}, shown(page)
    for control in reversed(controls):
        walking.unfold(page)
        if control not in walking.usable_controls(page, within):
            continue
        old = walking.values(page, within)[control]
        walking.change(page, control, within)
        after, new = shown(page), walking.values(page, within).get(control)
        if new != old and (after != before or may_change_nothing(control)):
            changed[control] = new
        elif not changed:
            faults[control] = "springs back" if new == old else "is not followed, and nothing is said to be out of date"
        before = after
    return changed, faults


def losses(page, name, tab):
    """Change tab, change page and reload. A reload starts a new session, so it also shows up whatever was stale."""
    if tab:
        walking.open_tab(page, tab)  # opening a group brings other tabs
    walking.unfold(page)
    picture, files, values = shown(page), walking.downloads(page), walking.values(page)

    def lost(where):
        walking.unfold(page)  # a folded chart is not drawn
        if (now := walking.settled(page, walking.values, values)) != values:
            yield f"after {where}, these differ: {set(now.items()) ^ set(values.items())}"
        elif (drawn := walking.settled(page, walking.picture, picture)) != picture:
            yield f"after {where}, the picture differs: {set(drawn[1]) ^ set(picture[1])}"

    if others := [label for label in walking.tabs(page).all_inner_texts() if label != tab]:
        walking.open_tab(page, others[-1])
        walking.open_tab(page, tab)
        yield from lost("another tab")
    walking.open_page(page, "optimize" if name == "runs" else "runs")
    walking.open_page(page, name)
    yield from lost("another page")
    page.reload()
    wait_until_drawn(page)
    yield from lost("a reload")
    if walking.downloads(page) != files:
        yield "after a reload, a download differs"


def walk(page, name, places, within="body", prepare=lambda page: None):
    """`places` are tabs with their addresses. A control is done once a change of it has been through a reload."""

    def arrive(address):
        page.context.clear_cookies()
        page.goto(address)
        wait_until_drawn(page)
        prepare(page)
        walking.unfold(page)
        walking.settled(page, walking.values)
        return [control for control in walking.usable_controls(page, within) if control not in done]

    done, faults = set(), []
    for tab, address in places:
        waiting = arrive(address)
        while waiting:
            changed, ignored = change_all(page, waiting, within)
            held = {control for control, value in walking.values(page, within).items() if changed.get(control) == value}
            # One that its own change takes off the page has nothing left to hold.
            settled = held | set(ignored) | set(list(changed)[-1:])
            found = [f"{control} {fault}" for control, fault in ignored.items()]
            found += [f"With {[control.label for control in changed]}, {loss}" for loss in losses(page, name, tab)]
            print(name, tab, sorted(control.label for control in settled), *found, sep="\n  ")
            assert settled, waiting
            done |= settled
            faults += [f"{tab}: {fault}" for fault in found]
            waiting = arrive(address) if set(waiting) - done else []
    assert done and not faults, "\n".join(faults)


@pytest.mark.parametrize("name", PAGES)
def test_each_control_holds_and_is_followed(visit, name):
    for seed in range(2 * (name == "runs")):
        walking.make_results(visit(f"explore?budget=3&seed={seed}"), set())
    page = visit(f"{name}?{walking.SMALL.get(name, '')}")
    walk(page, name, [(tab, page.url) for tab in walking.views(page)])


def test_each_control_of_the_forecasts_by_group_holds_and_is_followed(visit):
    page = visit("explore?source=Upload&budget=2")
    walk(page, "explore", [("Forecast", page.url)], "[data-testid=stMain]", forecast_each_shop)


def test_a_second_browser_sees_each_pages_picture_and_nothing_else(visit, tmp_path):
    with running_server(tmp_path, "--host", "127.0.0.1") as server:
        first, shared = visit("explore?source=Upload&budget=2", server=server), {}
        forecast_each_shop(first)
        shared["explore"] = [(first.url, walking.settled(first, walking.charts))]
        for name in PAGES[1:]:
            first.goto(f"{server.url}/{name}?{walking.SMALL.get(name, '')}")
            wait_until_drawn(first)
            shared[name] = [(first.url, walking.settled(first, walking.charts)) for _ in walking.views(first)]
        ids = {name: set(re.findall("[0-9a-f]{24}", str(dict(views).keys()))) for name, views in shared.items()}
        assert sum(map(len, ids.values())) == len(set().union(*ids.values())) >= 6 and not ids["runs"]

        for name, views in shared.items():
            second = visit("runs", server=server)
            for address, charts in views:
                second.goto(address)
                wait_until_drawn(second)
                assert walking.settled(second, walking.charts, charts) == charts, address
                if re.search("[0-9a-f]{24}", address) and name != "optimize":
                    expect(second.get_by_text("Whoever has this page's address").first).to_be_visible()
            for other in (one for one in PAGES if one != name):
                walking.open_page(second, other)
                assert walking.settled(second, lambda page: page.url) == f"{server.url}/{other}?v=1"
                assert "shops" not in second.content()
            second.goto(f"{server.url}/runs")
            expect(second.get_by_text("There are no runs yet")).to_be_visible()
            second.goto(f"{server.url}/explore?source=Upload")
            expect(second.get_by_text("There are no data to show yet")).to_be_visible()
            expect(second.get_by_text("In use")).to_have_count(0)
            second.context.close()
