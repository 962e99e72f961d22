import pytest

from boems_core.execution import jobs, shared_workers
from boems_core.execution.local_pool import LocalPool
from boems_core.storage import kinds


@pytest.fixture(autouse=True)
def toy_kind(monkeypatch):
    monkeypatch.setitem(kinds.KIND_MODULES, "toy", "runs.toy")


@pytest.fixture(scope="module")
def pool():
    pool = LocalPool(2, preload=("runs.toy",))
    pool.warm_up()
    yield pool
    pool.close()


@pytest.fixture
def registry(pool, monkeypatch):
    """An empty registry of jobs on the two workers of `pool`."""
    monkeypatch.setattr(shared_workers, "_pool", pool)
    monkeypatch.setattr(jobs, "_jobs", {})
    yield
    for job in jobs.list_jobs():
        job.stop()
    for job in jobs.list_jobs():
        job.join()
