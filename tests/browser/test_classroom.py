"""One server for several visitors."""

from playwright.sync_api import expect
from serving import press, running_server


def start_a_long_search(page):
    page.get_by_label("Evaluations", exact=True).fill("3000")
    page.keyboard.press("Tab")
    press(page, "Start")
    expect(page.get_by_text("Best model", exact=True)).to_be_visible()


def test_visitors_see_only_their_own_runs_and_a_link_is_read_only(visit, tmp_path):
    with running_server(tmp_path, "--host", "127.0.0.1", "--workers", "1") as server:
        owner = visit(server=server)
        start_a_long_search(owner)
        link = owner.url
        owner.goto(f"{server.url}/runs")
        press(owner, "Stop")
        expect(owner.get_by_text("evaluations, stopped")).to_be_visible()
        expect(owner.get_by_text("20MB per file")).to_be_visible()

        guest = visit("runs", server=server)
        expect(guest.get_by_text("There are no runs yet")).to_be_visible()
        guest.goto(link)
        expect(guest.get_by_text("Shared with you, read-only")).to_be_visible()
        expect(guest.get_by_role("button", name="Continue")).to_have_count(0)
