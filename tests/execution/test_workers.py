import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
import toy
from threadpoolctl import threadpool_info

from boems_core.base.errors import InputError
from boems_core.runs.execution.executor import InProcess
from boems_core.runs.execution.fair_queue import FairQueue
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import GradualWorkers, Stopped, Workers, open_workers


@pytest.fixture(params=["in process", "local"])
def workers(request, pool):
    if request.param == "local":  # until both have started, and have imported what they will be sent
        toy.eventually(lambda: len(set(Workers(pool).map(toy.pid_after, [0.02] * 4))) == 2)
    with closing(Workers(pool if request.param == "local" else InProcess())) as workers:
        yield workers


def test_results_come_in_order(workers):
    tasks = [(number, 0.05 * (number == 0)) for number in range(40)]
    assert tuple(workers.map(toy.square, tasks)) == toy.squares(40)


def test_an_error_comes_at_its_place_and_spoils_nothing(workers):
    results = workers.map(lambda number: 1 / number, [1, 0, 2])
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert list(workers.map(abs, [-3])) == [3]


def test_wait_gives_those_that_are_done(workers):
    quick, slow = (workers.submit(toy.pid_after, seconds) for seconds in (0, 0.3))
    assert workers.wait([slow, quick]) == [quick]


def test_a_worker_has_one_blas_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with closing(LocalPool(1, preload=("numpy",))) as pool:
        (libraries,) = Workers(pool).map(lambda _: threadpool_info(), [None])
    assert {library["num_threads"] for library in libraries} == {1}


def test_a_dead_worker_is_replaced_and_its_task_run_again(pool, tmp_path):
    assert list(Workers(pool).map(toy.die_once, [tmp_path / "died"])) == ["survived"]
    assert (tmp_path / "died").exists()


def test_a_task_that_kills_every_worker_is_given_up():
    with closing(LocalPool(1, preload=())) as pool:
        with pytest.raises(InputError, match="died 3 times"):
            list(Workers(pool).map(os._exit, [1]))
        assert list(Workers(pool).map(abs, [-1])) == [1]


def test_stop_ends_a_running_task_and_spares_the_other_job(pool, tmp_path):
    stopping, other = threading.Event(), Workers(pool)
    stopped = Workers(pool, stopping)
    stalled = stopped.submit(toy.announce_and_stall, tmp_path / "pid")
    pid = toy.announced_pid(tmp_path / "pid")
    (other_pid,) = other.map(toy.pid_after, [0])
    spared = other.submit(toy.pid_after, 0.8)
    toy.eventually(lambda: pool.load.busy == 2)
    stopping.set()
    with pytest.raises(Stopped), closing(stopped):
        stopped.wait([stalled])
    toy.eventually(lambda: toy.is_gone(pid))
    assert spared.result() == other_pid


def test_the_job_that_has_had_least_goes_first():
    queue, greedy, modest = FairQueue(), threading.Event(), threading.Event()
    for job, payload in [(greedy, b"long")] * 3 + [(modest, b"short")] * 3:
        queue.put(job, payload)
    assert queue.counts() == (0, 6)
    order = []
    for _ in range(6):
        ticket = queue.take()
        order.append(ticket.payload)
        queue.charge(ticket.account, 10 if ticket.payload == b"long" else 1)
    assert order == [b"long", b"short", b"short", b"short", b"long", b"long"]


def test_a_worker_waits_a_moment_for_a_job_that_thinks_between_tasks(monkeypatch):
    monkeypatch.setattr("boems_core.runs.execution.fair_queue._LINGER_SECONDS", 30)
    queue, greedy, modest = FairQueue(), threading.Event(), threading.Event()
    for job, payload in [(greedy, b"long"), (greedy, b"long"), (modest, b"short")]:
        queue.put(job, payload)
    queue.charge(queue.take().account, 10)
    queue.charge(account := queue.take().account, 0.1)
    threading.Timer(0.05, queue.put, [modest, b"next"]).start()
    assert queue.take(account).payload == b"next"


def test_short_work_starts_no_process_and_long_work_moves_to_them():
    with closing(GradualWorkers(2, patience_seconds=0.2)) as workers:
        assert set(workers.map(toy.pid_after, [0] * 20)) == {os.getpid()}
        assert workers._pool is None
        other = next(pid for pid in workers.map(toy.pid_after, [0.05] * 600) if pid != os.getpid())
    assert toy.is_gone(other)


def test_this_process_shares_a_batch_of_two_with_a_single_other():
    with closing(GradualWorkers(2, patience_seconds=0)) as workers:
        batches = (list(workers.map(toy.pid_after, [0.05, 0])) for _ in range(600))
        first, second = next(pids for pids in batches if len(set(pids)) > 1)
        assert first == os.getpid() and len(workers._pool._slots) == 1
    assert toy.is_gone(second)


def test_the_number_of_workers_is_checked():
    with pytest.raises(InputError, match="from 1 to"), open_workers(0):
        pass


SERVER = """
import signal, sys, time
from boems_core.runs.execution.jobs import Jobs
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import SharedWorkers
import toy
signal.signal(signal.SIGINT, lambda *_: sys.exit())
jobs = Jobs(SharedWorkers(LocalPool(1)), "host")
jobs.start(lambda workers: workers.map(toy.announce_and_stall, sys.argv[1:]), name="stalls")
time.sleep(60)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_parent(ending, tmp_path):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", SERVER, tmp_path / "pid"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, start_new_session=True) as parent:
        worker = toy.announced_pid(tmp_path / "pid")
        started = time.monotonic()
        (os.killpg if ending == signal.SIGINT else os.kill)(parent.pid, ending)
        # Every descendant holds this pipe open, so its end means that all of them have gone.
        assert parent.stderr.read() == b""
    assert time.monotonic() - started < 30
    toy.eventually(lambda: toy.is_gone(worker))
