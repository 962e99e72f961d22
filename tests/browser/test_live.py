"""A live page on a busy computer."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from serving import chart, press
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


@contextmanager
def busy_cores():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def test_the_server_never_counts_on_a_browser_to_have_kept_a_message(visit):
    """A browser lists its cache when it asks, and may evict an entry before the answer refers to it."""
    page, frames = visit("runs"), []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page.goto(page.url.replace("runs", "explore"))
    chart(page, "sample").wait_for()
    assert max(map(len, frames)) > 10_000  # Streamlit's own threshold for caching
    assert not any(ForwardMsg.FromString(frame).metadata.cacheable for frame in frames)


@pytest.mark.slow
def test_a_live_search_keeps_its_connection_for_two_minutes_on_busy_cores(visit):
    page, sockets, complaints = visit("runs"), [], []
    page.on("websocket", sockets.append)
    page.on("console", lambda message: "MISS" in message.text and complaints.append(message.text))
    page.goto(page.url.partition("runs")[0] + "explore?sample=mauna&budget=5000")
    press(page, "Start")
    progress = page.get_by_text("of 5,000 evaluations")
    page.set_default_timeout(300_000)
    progress.wait_for()
    counts = []
    with busy_cores():
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 2})
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            counts.append(int(re.match(r"[\d,]+", progress.inner_text())[0].replace(",", "")))
            assert not complaints and len(sockets) == 1 and not sockets[0].is_closed()
            page.wait_for_timeout(2000)
    press(page, "Stop")
    expect(page.get_by_text("Stopped after")).to_be_visible()
    assert counts == sorted(counts) and counts[-1] > counts[len(counts) // 2] > counts[0]
