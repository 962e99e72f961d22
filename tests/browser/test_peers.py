"""Optimize's comparison with the other libraries really installed. `make peers` runs it."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from serving import press, wait_until_drawn

from boems_core.lab.bayesopt.contest import Heat, run_heat
from boems_core.lab.bayesopt.objectives import PRESETS, Preset
from boems_core.lab.bayesopt.peers import PEERS, installed_peers

pytestmark = pytest.mark.peers


def test_the_page_races_them_and_its_table_is_what_each_gives_alone(visit):
    assert installed_peers() == PEERS
    page = visit("optimize?tab=Compare+methods&methods=gp&seeds=1&trials=12")
    for peer in PEERS.values():
        with page.expect_event("framenavigated"):  # the address follows the choice
            page.get_by_text(peer.title, exact=True).click()
        wait_until_drawn(page)
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Done: 4 runs")).to_be_visible(timeout=300_000)
    expect(page.get_by_text("a median true value of")).to_be_visible()
    wait_until_drawn(page)
    with page.expect_download() as download:
        press(page, "Results")
    shown = pd.read_csv(download.value.path(), encoding="utf-8-sig").set_index("method")["median"]
    for name, peer in PEERS.items():
        alone = run_heat(Heat(PRESETS["False peak"].objective(), name, 12, 0))
        assert shown[peer.title] == pytest.approx(alone.true_values[-1], abs=1e-4)


@pytest.mark.parametrize("peer", PEERS)
def test_each_climbs_the_right_way_past_points_with_no_value(peer):
    dome = Preset("sqrt(1 - (x - 0.3)^2 - y^2)", ((-1, 1), (-1, 1)), "maximize").objective()
    assert run_heat(Heat(dome, peer, 25, 0)).true_values[-1] > 0.95
