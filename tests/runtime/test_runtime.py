import json
import threading
from dataclasses import replace

import pytest
from examples import seasonal
from toy import eventually, new_log, square, squares

from boems_core.base.errors import InputError
from boems_core.runs.execution import jobs
from boems_core.runs.execution.jobs import seconds_left
from boems_core.runs.runtime import Runtime
from boems_core.runs.storage.run_file import to_bytes
from boems_core.runs.storage.searches import search_log
from boems_core.runs.storage.store import Store
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.settings import SearchSettings

pytestmark = pytest.mark.usefixtures("toy_kind")


def ended(runtime, run_id):
    runtime.jobs.find(run_id).join(30)
    return runtime.view_run(run_id)


def until_stopped(workers):
    while not threading.Event().wait(0.01):
        workers.check()


def test_an_unstored_job_collects_its_results(runtime, boems_home):
    job = runtime.jobs.start(lambda workers: workers.map(square, [(0, 0), (1, 0)]), name="two", total=2)
    job.join(30)
    assert (job.records, job.status.state, job.status.fraction) == (squares(2), "done", 1)
    assert runtime.jobs.find(job.id) is job
    assert not list(boems_home.iterdir())


@pytest.mark.parametrize(
    ("error", "message"), [(InputError("Mend it."), "Mend it."), (KeyError("/secret"), "unexpected KeyError")]
)
def test_a_failed_job_keeps_its_results_and_says_why(runtime, error, message):
    def work(workers):
        yield 1
        raise error

    job = runtime.jobs.start(work, name="fails")
    job.join(30)
    assert (job.records, job.status.state) == ((1,), "failed")
    assert message in job.status.message
    assert "secret" not in job.status.message


def test_a_visitor_has_a_bounded_number_of_jobs(runtime):
    first, *_ = [runtime.jobs.start(until_stopped, name="", owner="ann") for _ in range(jobs.MAX_JOBS_FOR_A_VISITOR)]
    with pytest.raises(InputError, match="limit"):
        runtime.start_run(new_log(owner="ann"))
    assert runtime.list_runs("ann") == []
    assert runtime.jobs.start(until_stopped, name="", owner="bob").active
    first.stop()
    first.join(30)
    assert runtime.jobs.start(until_stopped, name="", owner="ann").active


def test_jobs_past_the_servers_capacity_wait_their_turn(runtime, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_RUNNING_JOBS", 1)
    first, second, third = (runtime.jobs.start(until_stopped, name="") for _ in range(3))
    assert [job.status.state for job in runtime.jobs.listed()] == ["starting", "queued", "queued"]
    third.stop()
    third.join(30)
    assert (second.status.state, third.status.state) == ("queued", "stopped")
    first.stop()
    eventually(lambda: second.status.state == "starting")


def test_time_left_follows_the_recent_pace():
    assert seconds_left([0.1, 0.2], now=0.2, remaining=10) is None
    assert seconds_left([0.1, 0.2, 1, 3, 5], now=5, remaining=10) == 20


def test_a_run_is_renamed_stopped_and_continued(runtime):
    run_id = runtime.start_run(new_log(stall_at=3))
    eventually(lambda: runtime.view_run(run_id).status.done == 3)
    runtime.rename_run(run_id, "local", ' a "name",\n"settings": ')
    with pytest.raises(InputError, match="still going"):
        runtime.continue_run(run_id, "local")
    assert [run.state for run in runtime.list_runs("local")] == ["running"]
    runtime.stop_run(run_id, "local")
    view = ended(runtime, run_id)
    assert (view.status.state, view.log.records) == ("stopped", squares(3))
    runtime.continue_run(run_id, "local", budget=7, stall_at=-1)
    assert ended(runtime, run_id).log.records == squares(7)

    runtime = Runtime(Store(), runtime.workers)  # as after a restart
    (run,) = runtime.list_runs("local")
    assert (run.name, run.done, run.total, run.state) == ('a "name", "settings":', 7, 7, "done")
    assert runtime.view_run(run_id).status.state == "done"


def test_deleting_a_run_stops_it_and_leaves_nothing(runtime):
    run_id = runtime.start_run(new_log(stall_at=0))
    runtime.delete_run(run_id, "local")
    assert list(runtime.store.folder.iterdir()) == []
    with pytest.raises(InputError, match="no such run"):
        runtime.view_run(run_id)


def test_a_link_shares_a_run_to_read_and_never_its_owner(runtime):
    run_id = ended(runtime, runtime.start_run(new_log(owner="secret"))).id
    for change in (runtime.stop_run, runtime.continue_run, runtime.delete_run):
        with pytest.raises(InputError, match="someone else's"):
            change(run_id, "bob")
    with pytest.raises(InputError, match="someone else's"):
        runtime.rename_run(run_id, "bob", "mine")
    assert runtime.list_runs("bob") == []
    download = runtime.export_run(run_id)
    assert b"secret" not in download
    copy = runtime.import_run(download, "bob")
    assert [run.id for run in runtime.list_runs("bob")] == [copy]
    assert runtime.view_run(copy).log.records == squares(5)


@pytest.mark.parametrize("run_id", ["", "../outside", "0" * 24 + "\n", "0" * 24 + "/../x"])
def test_an_id_is_never_a_path(runtime, run_id):
    with pytest.raises(InputError, match="not the id"):
        runtime.view_run(run_id)


def test_a_bad_upload_is_not_stored(runtime):
    with pytest.raises(InputError, match="not a run file"):
        runtime.import_run(b"x,y\n1,2\n", "local")
    assert runtime.list_runs("local") == []


def test_the_list_needs_neither_the_data_nor_the_records(runtime):
    path = runtime.store.path_of(runtime.import_run(to_bytes(new_log(done=3, rows=20_000)), "ann"))
    path.write_bytes(path.read_bytes().replace(b'"x":[', b"?").replace(b'"value"', b"?") + b'{"number":4,')
    (run,) = runtime.list_runs("ann")
    assert (run.datasets, run.done, run.state) == (("toy",), 3, "stopped")


@pytest.mark.parametrize(("old", "new"), [(b'"version":', b'"version":9'), (b'"total":', b"?")])
def test_an_unreadable_run_is_listed_for_its_owner_to_delete(runtime, old, new):
    path = runtime.store.path_of(runtime.import_run(to_bytes(new_log()), "ann"))
    path.write_bytes(path.read_bytes().replace(old, new))
    (run,) = runtime.list_runs("ann")
    assert run.problem
    runtime.delete_run(run.id, "ann")
    assert not path.exists()


def test_an_upload_keeps_its_date_and_says_that_it_was_cut_off_until_it_is_continued(runtime):
    run_id = runtime.import_run(to_bytes(replace(new_log(done=4), created=1e9))[:-5], "ann")
    runtime.rename_run(run_id, "ann", "renamed")
    log = Runtime(Store(), runtime.workers).view_run(run_id).log
    assert log.created == runtime.list_runs("ann")[0].created == 1e9
    assert "cut off in the middle of evaluation 4" in log.notes[0]
    runtime.continue_run(run_id, "ann")
    assert ended(runtime, run_id).log.notes == []


def test_a_run_can_be_continued_by_one_record(runtime):
    run_id = runtime.import_run(to_bytes(new_log(done=3)), "ann")
    for state, done in [("stopped", 4), ("done", 5)]:
        runtime.continue_run(run_id, "ann", at_most=1)
        view = ended(runtime, run_id)
        assert (view.status.state, view.log.records, view.log.total) == (state, squares(done), 5)


def test_a_run_is_read_again_only_when_its_file_has_changed(runtime):
    run_id = runtime.import_run(to_bytes(new_log(done=2)), "ann")
    assert runtime.view_run(run_id).log is runtime.view_run(run_id).log
    with RunWriter.reopen(runtime.store.path_of(run_id), lambda log: log) as another_process:
        another_process.append(squares(3)[2])
    assert runtime.view_run(run_id).log.records == squares(3)


def test_a_search_is_measured_when_it_starts_and_its_header_then_holds_that(runtime):
    log = search_log(seasonal(30), SearchSettings(budget=1, transform="none"))
    assert json.loads(to_bytes(log))["measured"] is None
    view = ended(runtime, runtime.start_run(log))
    header = json.loads(runtime.store.path_of(view.id).read_text().splitlines()[0])
    assert view.status.state == "done"
    assert header["measured"]["views"]["none"]["scaling"]["y_mean"] == log.dataset.y.mean()
