import threading

import pytest
from runs.toy import eventually, new_log, square, squares

from boems_core.errors import InputError
from boems_core.execution import jobs, manager
from boems_core.execution.jobs import find_job, start_job
from boems_core.storage import store
from boems_core.storage.run_file import to_bytes
from boems_core.storage.status import seconds_left

pytestmark = pytest.mark.usefixtures("registry")


def ended(run_id):
    find_job(run_id).join(30)
    return manager.view_run(run_id)


def until_stopped(workers):
    while not threading.Event().wait(0.01):
        workers.check()


def test_an_unstored_job_collects_its_results(boems_home):
    job = start_job(lambda workers: workers.map(square, [(0, 0), (1, 0)]), name="two", total=2)
    job.join(30)
    assert (job.records, job.status.state, job.status.fraction) == (squares(2), "done", 1)
    assert find_job(job.id) is job
    assert not list(boems_home.iterdir())


@pytest.mark.parametrize(
    ("error", "message"), [(InputError("Mend it."), "Mend it."), (KeyError("/secret"), "unexpected KeyError")]
)
def test_a_failed_job_keeps_its_results_and_says_why(error, message):
    def work(workers):
        yield 1
        raise error

    job = start_job(work, name="fails")
    job.join(30)
    assert (job.records, job.status.state) == ((1,), "failed")
    assert message in job.status.message
    assert "secret" not in job.status.message


def test_a_visitor_has_a_bounded_number_of_jobs():
    first, *_ = [start_job(until_stopped, name="", owner="ann") for _ in range(jobs.MAX_JOBS_FOR_A_VISITOR)]
    with pytest.raises(InputError, match="limit"):
        manager.start_run(new_log(owner="ann"))
    assert manager.list_runs("ann") == []
    assert start_job(until_stopped, name="", owner="bob").active
    first.stop()
    first.join(30)
    assert start_job(until_stopped, name="", owner="ann").active


def test_jobs_past_the_servers_capacity_wait_their_turn(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_RUNNING_JOBS", 1)
    first, second, third = (start_job(until_stopped, name="") for _ in range(3))
    assert [job.status.state for job in jobs.list_jobs()] == ["starting", "queued", "queued"]
    third.stop()
    third.join(30)
    assert (second.status.state, third.status.state) == ("queued", "stopped")
    first.stop()
    eventually(lambda: second.status.state == "starting")


def test_time_left_follows_the_recent_pace():
    assert seconds_left([0.1, 0.2], now=0.2, remaining=10) is None
    assert seconds_left([0.1, 0.2, 1, 3, 5], now=5, remaining=10) == 20


def test_a_run_is_renamed_stopped_and_continued():
    run_id = manager.start_run(new_log(stall_at=3))
    eventually(lambda: manager.view_run(run_id).status.done == 3)
    manager.rename_run(run_id, "local", ' a "name",\n"settings": ')
    with pytest.raises(InputError, match="still going"):
        manager.continue_run(run_id, "local")
    assert [run.state for run in manager.list_runs("local")] == ["running"]
    manager.stop_run(run_id, "local")
    view = ended(run_id)
    assert (view.status.state, view.log.records) == ("stopped", squares(3))
    manager.continue_run(run_id, "local", budget=7, stall_at=-1)
    assert ended(run_id).log.records == squares(7)

    jobs.forget_job(run_id)  # as after a restart
    (run,) = manager.list_runs("local")
    assert (run.name, run.done, run.total, run.state) == ('a "name", "settings":', 7, 7, "done")
    assert manager.view_run(run_id).status.state == "done"


def test_deleting_a_run_stops_it_and_leaves_nothing():
    run_id = manager.start_run(new_log(stall_at=0))
    manager.delete_run(run_id, "local")
    assert list(store.runs_folder().iterdir()) == []
    with pytest.raises(InputError, match="no such run"):
        manager.view_run(run_id)


def test_a_link_shares_a_run_to_read_and_never_its_owner():
    run_id = ended(manager.start_run(new_log(owner="secret"))).id
    for change in (manager.stop_run, manager.continue_run, manager.delete_run):
        with pytest.raises(InputError, match="someone else's"):
            change(run_id, "bob")
    with pytest.raises(InputError, match="someone else's"):
        manager.rename_run(run_id, "bob", "mine")
    assert manager.list_runs("bob") == []
    download = manager.export_run(run_id)
    assert b"secret" not in download
    copy = manager.import_run(download, "bob")
    assert [run.id for run in manager.list_runs("bob")] == [copy]
    assert manager.view_run(copy).log.records == squares(5)


@pytest.mark.parametrize("run_id", ["", "../outside", "0" * 24 + "\n", "0" * 24 + "/../x"])
def test_an_id_is_never_a_path(run_id):
    with pytest.raises(InputError, match="not the id"):
        manager.view_run(run_id)


def test_a_bad_upload_is_not_stored():
    with pytest.raises(InputError, match="not a run file"):
        manager.import_run(b"x,y\n1,2\n", "local")
    assert manager.list_runs("local") == []


def test_the_list_needs_neither_the_data_nor_the_records():
    path = store.path_of(manager.import_run(to_bytes(new_log(done=3, rows=20_000)), "ann"))
    path.write_bytes(path.read_bytes().replace(b'"x":[', b"?").replace(b'"value"', b"?") + b'{"number":4,')
    (run,) = manager.list_runs("ann")
    assert (run.datasets, run.done, run.state) == (("toy",), 3, "stopped")


@pytest.mark.parametrize(("old", "new"), [(b'"version":1', b'"version":2'), (b'"total":', b"?")])
def test_an_unreadable_run_is_listed_for_its_owner_to_delete(old, new):
    path = store.path_of(manager.import_run(to_bytes(new_log()), "ann"))
    path.write_bytes(path.read_bytes().replace(old, new))
    (run,) = manager.list_runs("ann")
    assert run.problem
    manager.delete_run(run.id, "ann")
    assert not path.exists()
