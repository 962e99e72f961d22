"""A kind of run whose evaluations cost nothing, and tasks that misbehave on request."""

import os
import resource
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.runs.log import RunLog


@dataclass(frozen=True)
class Settings:
    budget: int = 5
    stall_at: int | None = None


@dataclass(frozen=True)
class Square:
    value: int


def square(task):
    number, seconds = task
    time.sleep(seconds)
    return Square(number**2)


def produce(log, workers):
    numbers = range(len(log.records), log.total)
    return workers.map(square, [(number, 60 * (number == log.settings.stall_at)) for number in numbers])


@dataclass(frozen=True, eq=False)
class ToyLog(RunLog):
    kind = "toy"
    record_type = Square

    settings: Settings

    @property
    def planned(self):
        return self.settings.budget


def new_log(done=0, owner="local", rows=10, **settings):
    dataset = Dataset(np.arange(rows)[:, None] / 3, np.arange(rows) / 7, (Column("x"),), name="toy")
    return ToyLog((dataset,), Settings(**settings), squares(done), owner=owner)


def squares(count):
    return tuple(Square(number**2) for number in range(count))


def pid_after(seconds):
    time.sleep(seconds)
    return os.getpid()


def announce_and_stall(path):
    Path(path).write_text(str(os.getpid()))
    time.sleep(60)


def tick_for_a_minute(path):
    """Busy in short steps, as a fit is."""
    for _ in range(6000):
        Path(path).touch()
        time.sleep(0.01)


def die_once(marker):
    if not os.path.exists(marker):
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


@contextmanager
def disk_of(size):
    """The system itself cuts a write short at this size, and refuses the next."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value


def announced_pid(path):
    return int(eventually(lambda: path.exists() and path.read_text()))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
