"""A real Dask scheduler with two workers, on loopback."""

import json
import socket
import subprocess
import sys
import threading
import time

import pytest

distributed = pytest.importorskip("distributed")

RACE = ("compare", "sample:nile", "--strategies", "auto,boems", "--seeds", 3, "--budget", 10, "--json")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    common += ("--scheduler-file", str(folder / "scheduler.json"))
    roles = [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--no-nanny")] * 2]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *common], cwd=folder) for role in roles]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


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

    def histories(result):
        return [[(row["kernel"], row["score"]) for row in one["history"]] for one in json.loads(result.stdout)]

    (killer := threading.Thread(target=kill_one)).start()
    remote = boems(*RACE, "--scheduler", client.scheduler.address, "--out", path)
    killer.join()
    assert len(busy_when_killed) == 2
    assert histories(remote) == histories(boems(*RACE, "--workers", 1))


def test_a_scheduler_that_does_not_answer_is_named(boems, boems_home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = boems(*RACE, "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert result.exit_code == 2 and "No Dask scheduler answers" in result.stderr
    assert not list(boems_home.rglob("*.jsonl"))
