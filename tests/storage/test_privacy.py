import os

import pytest
from toy import new_log

from boems_core.base.files import replace_whole
from boems_core.runs.storage.store import Store

pytestmark = pytest.mark.usefixtures("toy_kind")


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(*paths):
    return [path.stat().st_mode & 0o777 for path in paths]


def test_a_kept_run_is_for_its_owner_alone_also_after_a_change(runtime):
    run_id = runtime.start_run(new_log(done=5))
    runtime.jobs.find(run_id).join()
    runtime.rename_run(run_id, "local", "another name")
    assert modes(runtime.store.folder, runtime.store.path_of(run_id)) == [0o700, 0o600]


def test_a_store_that_was_open_to_all_is_closed(boems_home):
    (folder := boems_home / "runs").mkdir()
    (run := folder / f"{'0' * 24}.jsonl").touch()
    assert modes(folder, run) == [0o755, 0o644]
    Store()
    assert modes(folder, run) == [0o700, 0o600]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_its_draft_shows_nothing(tmp_path, monkeypatch, mode):
    path, drafts = tmp_path / "report.html", []
    replace_whole(path, b"first")
    assert modes(path) == [0o644]
    path.chmod(mode)
    monkeypatch.setattr(os, "fsync", lambda file: drafts.append(os.fstat(file).st_mode & 0o777))
    replace_whole(path, b"second")
    assert drafts + modes(path) == [0o600, mode]
