"""The dashboard behind Caddy, with the Caddyfile of docs/serving.md."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect
from serving import CHROMIUM, chart, free_port, press, running_server, upload_data

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("caddy") or not CHROMIUM, reason="It needs caddy and chromium on the PATH."),
]

NAME, LOGIN = "boems.test", {"username": "class", "password": "kernels"}
MANUAL = (Path(__file__).parents[2] / "docs" / "serving.md").read_text()
# Nothing may touch the system: no ports of Caddy's own, and no certificate in the trust store.
CONTAINED = "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1\n}\n"
# The server, with every attempt to reach another computer logged and stopped before it begins.
WATCHED = """
import sys
def watch(event, details):
    host = details[0] if event == "socket.getaddrinfo" else details[1][0] if event == "socket.connect" else None
    if isinstance(host, str) and "." in host and host != "127.0.0.1":
        print("OUTSIDE", host, file=sys.stderr, flush=True)
        raise OSError("no network in this test")
sys.addaudithook(watch)
from boems_core.cli.main import main
main()
"""
CELLS = "year,sales\n" + "\n".join(f"{1990 + i},{i * i % 7 + i}" for i in range(30))


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    with running_server(
        tmp_path_factory.mktemp("behind"), "--host", "127.0.0.1", command=(sys.executable, "-c", WATCHED)
    ) as server:
        yield server


@contextmanager
def proxy(folder, server, upstream_block=""):
    port, log = free_port(), folder / "caddy.log"
    hashing = ["caddy", "hash-password", "--plaintext", LOGIN["password"]]
    site = re.search(r"```caddyfile\n(.*?)```", MANUAL, re.S)[1]
    for old, new in {
        "boems.example.org": f"{NAME}:{port}",
        "127.0.0.1:8501": server.url.removeprefix("http://") + upstream_block,
        "HASH": subprocess.check_output(hashing, text=True).strip(),
    }.items():
        assert old in site
        site = site.replace(old, new)
    (folder / "Caddyfile").write_text(CONTAINED + site)
    environment = os.environ | dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with log.open("w") as output:
        caddy = subprocess.Popen(["caddy", "run"], cwd=folder, env=environment, stderr=output)
    try:
        deadline = time.monotonic() + 60
        while "certificate obtained" not in log.read_text():
            assert caddy.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"https://{NAME}:{port}"
    finally:
        caddy.kill()
        caddy.wait()


@pytest.fixture
def new_page(browser):
    """A name other than localhost, for which Streamlit would waive its check of the origin."""
    flags = [f"--host-resolver-rules=MAP {NAME} 127.0.0.1", "--no-proxy-server", "--disable-quic", "--disable-gpu"]
    own = browser.browser_type.launch(executable_path=CHROMIUM, args=flags)

    def open_page(login=LOGIN):
        context = own.new_context(ignore_https_errors=True, http_credentials=login)
        context.set_default_timeout(120_000)
        return context.new_page()

    yield open_page
    own.close()


def test_the_manuals_proxy_carries_an_upload_a_search_and_a_download(behind, new_page, tmp_path):
    with proxy(tmp_path, behind) as url:
        with pytest.raises(Error, match="INVALID_AUTH_CREDENTIALS"):
            new_page(login=None).goto(url)
        page = new_page()
        page.goto(f"{url}/explore?source=Upload&budget=3&tab=Downloads")
        upload_data(page, "own.csv", CELLS)
        expect(page.get_by_text("What was understood: 30 rows")).to_be_visible()
        page.reload()
        expect(page.get_by_text("What was understood: 30 rows")).to_be_visible()
        press(page, "Start")
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").get_by_role("button", name="Evaluations").click()
        assert len(download.value.path().read_text().splitlines()) == 4
        cookie = next(one for one in page.context.cookies() if one["name"] == "boems_visitor")
        assert cookie["secure"] and cookie["httpOnly"]

        guest = new_page()
        guest.goto(page.url)
        expect(chart(guest, "fit")).to_be_visible()
        expect(guest.get_by_text("Shared with you, read-only")).to_be_visible()
    assert "OUTSIDE" not in behind.log.read_text()


def test_a_proxy_that_drops_the_host_is_refused_without_asking_the_network(behind, new_page, tmp_path):
    with proxy(tmp_path, behind, " {\nheader_up Host {upstream_hostport}\n}") as url:
        page = new_page()
        with page.expect_console_message(lambda message: "WebSocket" in message.text and "403" in message.text):
            page.goto(url)
    assert "OUTSIDE" not in behind.log.read_text()
