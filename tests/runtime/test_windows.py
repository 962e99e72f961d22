"""Windows refuses to replace or delete a file that is open. Here the same rule is laid on this process."""

import errno
import os
import threading
from pathlib import Path

import psutil
import pytest
from toy import new_log

from boems_core.base import files
from boems_core.base.errors import InputError
from boems_core.runs.storage.run_file import to_bytes


@pytest.fixture
def run(runtime, toy_kind, monkeypatch):
    """A stored run's id, and its file opened for reading."""

    def refusing(action):
        def act(*paths, **keywords):
            if {file.path for file in psutil.Process().open_files()} & set(map(str, paths)):
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return action(*paths, **keywords)

        return act

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    run_id = runtime.import_run(to_bytes(new_log(done=2)), "local")
    with runtime.store.path_of(run_id).open("rb") as reader:
        yield run_id, reader


ACTIONS = {
    "rename": (lambda runtime, run_id: runtime.rename_run(run_id, "local", "new"), [("new", 5)]),
    "continue": (lambda runtime, run_id: runtime.continue_run(run_id, "local", budget=2), [("toy", 2)]),
    "delete": (lambda runtime, run_id: runtime.delete_run(run_id, "local"), []),
}


def listed(runtime):
    return [(run.name, run.total) for run in runtime.list_runs("local")]


@pytest.mark.parametrize(("action", "outcome"), ACTIONS.values(), ids=ACTIONS)
def test_a_change_waits_for_a_reader(runtime, run, action, outcome):
    run_id, reader = run
    threading.Timer(0.1, reader.close).start()
    action(runtime, run_id)
    assert reader.closed and listed(runtime) == outcome


@pytest.mark.parametrize("name", ACTIONS)
def test_a_reader_that_stays_gets_a_message_and_the_run_is_unchanged(runtime, run, monkeypatch, name):
    monkeypatch.setattr(files, "_PATIENCE_SECONDS", 0.05)
    run_id, reader = run
    with pytest.raises(InputError, match="another program has it open"):
        ACTIONS[name][0](runtime, run_id)
    assert Path(reader.name).read_bytes() == reader.read() and listed(runtime) == [("toy", 5)]
    assert not list(runtime.store.folder.glob("*.draft"))
