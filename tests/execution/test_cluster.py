"""A real Dask scheduler with two workers, on loopback."""

import asyncio
import json
import math
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import toy
from serving import press, running_server

from boems_core.base.errors import InputError
from boems_core.base.files import APP_FOLDER
from boems_core.runs.execution.cluster import Cluster
from boems_core.runs.execution.workers import Stopped, Workers

distributed = pytest.importorskip("distributed")

RACE = ("compare", "sample:nile", "--strategies", "auto,boems", "--seeds", 3, "--budget", 10, "--json")


class Dask:
    """A task is given up once it has killed two workers."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.environment = os.environ | {
            "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
            "PYTHONPATH": os.pathsep.join(sys.path),
        }

    def start(self, *role):
        common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *role, *common, "--scheduler-file", "scheduler.json"]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=self.environment))

    def workers(self):
        """Two, with any that has died replaced."""
        while len(living := [process for process in self.processes[1:] if process.poll() is None]) < 2:
            self.start("worker", "--nthreads", "1", "--no-nanny")
        return living


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    try:
        dask.start("scheduler", "--port", "0")
        dask.workers()
        address = {"scheduler_file": dask.folder / "scheduler.json"}
        with distributed.Client(**address, timeout=60, set_as_default=False) as client:
            yield dask, client
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(dask):
    processes, client = dask[0].workers(), dask[1]
    client.wait_for_workers(2, timeout=60)
    return client, processes


def test_stop_ends_a_task_that_has_begun(cluster, tmp_path):
    stopping, ticks = threading.Event(), tmp_path / "ticks"

    def has_ended():
        ticks.unlink(missing_ok=True)
        time.sleep(0.3)
        return not ticks.exists()

    with closing(Cluster(cluster[0].scheduler.address)) as executor:
        with closing(workers := Workers(executor, stopping)), pytest.raises(Stopped):
            future = workers.submit(toy.tick_for_a_minute, ticks)
            toy.eventually(ticks.exists)
            stopping.set()
            workers.wait([future])
        toy.eventually(has_ended, seconds=10)
        assert list(Workers(executor).map(abs, [-1, -2])) == [1, 2]


def test_it_connects_from_a_thread_whose_event_loop_runs(cluster):
    def as_in_jupyter():
        async def cell():
            with closing(Cluster(cluster[0].scheduler.address)) as executor:
                return executor.size

        return asyncio.run(cell())

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(as_in_jupyter).result() == 2


def test_a_task_that_the_cluster_cannot_import_is_explained(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def double(number): return 2 * number")
    monkeypatch.syspath_prepend(tmp_path)
    from only_here import double

    with closing(Cluster(cluster[0].scheduler.address)) as executor, pytest.raises(InputError, match="Install"):
        list(Workers(executor).map(double, [1]))


def test_plugins_travel_to_the_cluster(cluster, boems, tmp_path):
    rows = [f"{who},{t},{math.sin(t) + t % 2 / 9}" for who in "ab" for t in range(30)]
    (data := tmp_path / "waves.csv").write_text("\n".join(["who,t,y", *rows]))
    plugins = [part for path in (APP_FOLDER / "docs" / "plugins").glob("*.py") for part in ("--plugin", path)]
    search = ["search", data, "--by", "who", "--strategy", "greedy", "--kernels", "LIN,COS", "--budget", 2, *plugins]
    with distributed.get_task_stream(cluster[0]) as tasks:
        result = boems(*search, "--scheduler", cluster[0].scheduler.address)
    assert tasks.data and result.stdout.count("COS") == 2, result.stderr


def test_a_comparison_started_on_the_page_runs_on_the_cluster(cluster, runtime, open_app):
    client, runtime.workers.scheduler = cluster[0], cluster[0].scheduler.address
    app = open_app("compare")
    for label, value in {"Evaluations": 2, "Seeds": 1}.items():
        next(box for box in app.number_input if box.label == label).set_value(value)
    with distributed.get_task_stream(client) as tasks:
        next(button for button in app.run().button if button.label == "Start").click().run()
        (job,) = runtime.jobs.listed()
        job.join(120)
    log = runtime.view_run(job.id).log
    assert (job.status.state, len(tasks.data)) == ("done", len(log.records) / 2), job.status.message
    assert not app.run().exception and app.get("bidi_component")


@pytest.mark.slow
def test_in_a_browser_a_comparison_on_the_cluster_is_stopped_and_frees_its_workers(cluster, browser, tmp_path):
    client = cluster[0]
    options = ("--scheduler", client.scheduler.address, "--workers", "1")
    with running_server(tmp_path, *options) as server, browser.new_page() as page:
        page.set_default_timeout(180_000)
        page.goto(f"{server.url}/compare?budget=500&seeds=1")
        press(page, "Start")
        page.get_by_text(re.compile(r"[1-9]\d* of [\d,]+ evaluations")).wait_for()
        toy.eventually(lambda: any(client.processing().values()))
        press(page, "Stop")
        page.get_by_text("Stopped after").wait_for()
        toy.eventually(lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values()))
    assert "Traceback" not in server.log.read_text()


def test_forecasts_by_group_equal_the_local_ones(boems, cluster, tmp_path):
    rows = [f"{2000 + i},{shop},{(i * len(shop)) % 7 + i}" for shop in ("a", "bb", "ccc") for i in range(20)]
    (path := tmp_path / "shops.csv").write_text("\n".join(["year,shop,sales", *rows]))
    command = ("forecast", path, "--by", "shop", "--horizon", 2, "--budget", 3)
    remote = boems(*command, "--scheduler", cluster[0].scheduler.address)
    assert len(remote.stdout.splitlines()) == 7, remote.stderr
    assert remote.stdout == boems(*command, "--workers", 1).stdout


def test_a_worker_killed_midway_loses_nothing(boems, cluster, tmp_path):
    (client, workers), path, busy_when_killed = cluster, tmp_path / "race.jsonl", []

    def kill_one():
        deadline = time.monotonic() + 60
        while not (path.exists() and path.read_bytes().count(b"\n") > 5) and time.monotonic() < deadline:
            time.sleep(0.01)
        busy_when_killed.extend(tasks for tasks in client.processing().values() if tasks)
        workers[0].kill()
        workers[0].wait()

    def histories(result):
        return [[(row["kernel"], row["score"]) for row in one["history"]] for one in json.loads(result.stdout)]

    (killer := threading.Thread(target=kill_one)).start()
    remote = boems(*RACE, "--scheduler", client.scheduler.address, "--out", path)
    killer.join()
    assert len(busy_when_killed) == 2
    assert histories(remote) == histories(boems(*RACE, "--workers", 1))


def test_a_task_that_kills_its_workers_gets_a_message(cluster):
    with closing(Cluster(cluster[0].scheduler.address)) as executor, pytest.raises(InputError, match="lack of memory"):
        list(Workers(executor).map(os._exit, [1]))


def test_a_scheduler_that_does_not_answer_is_named(boems, boems_home, monkeypatch):
    monkeypatch.setattr("boems_core.runs.execution.cluster.CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = boems(*RACE, "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert result.exit_code == 2 and "No Dask scheduler answers" in result.stderr
    assert not list(boems_home.rglob("*.jsonl"))
