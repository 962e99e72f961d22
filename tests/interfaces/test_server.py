"""How the server ends."""

import signal
import time

import psutil
import pytest
from scripted_visitor import searching_visitor
from serving import running_server


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_busy_server_and_all_its_workers(tmp_path, ending):
    with running_server(tmp_path) as server, searching_visitor(server.url, 3000) as visitor:
        deadline = time.monotonic() + 60
        while not any("Best model" in element.markdown.body for element in visitor.rerun()):
            assert time.monotonic() < deadline
            time.sleep(0.3)
        workers = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(ending)
        assert server.process.wait(30) == 0
        left = psutil.wait_procs(workers, 10)[1]
        assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
    assert "Traceback" not in server.log.read_text()
