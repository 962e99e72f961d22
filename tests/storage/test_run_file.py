import json
import os
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from toy import Square, disk_of, new_log, squares

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FILE_BYTES
from boems_core.runs.execution.workers import open_workers
from boems_core.runs.recording import recorded
from boems_core.runs.storage.run_file import from_bytes, header_line, read_log, to_bytes
from boems_core.runs.storage.writer import RunWriter

pytestmark = pytest.mark.usefixtures("toy_kind")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def finish(path, **changes):
    with open_workers(1) as workers, RunWriter.reopen(path, lambda log: log.continued(**changes)) as writer:
        list(recorded(writer, workers))


def test_each_record_is_on_disk_before_it_is_announced(path):
    with open_workers(1) as workers, RunWriter.create(path, new_log()) as writer:
        on_disk = [len(read_log(path).records) for _ in recorded(writer, workers)]
    assert on_disk == [1, 2, 3, 4, 5]
    assert read_log(path).records == writer.log.records == squares(5)
    assert list(path.parent.iterdir()) == [path]


def test_a_file_cut_at_any_byte_continues_to_the_same_file(path):
    log = new_log(done=3, budget=3)
    whole = to_bytes(log)
    for size in range(len(header_line(log)) - 1, len(whole) + 1):
        path.write_bytes(whole[:size])
        assert read_log(path).records == squares(whole[: size + 1].count(b"\n") - 1)
        assert bool(read_log(path).notes) == (b"\n" not in whole[size - 1 : size + 1])
        finish(path)
        assert path.read_bytes() == whole


def test_a_larger_budget_is_kept_in_the_header_and_a_smaller_one_refused(path):
    path.write_bytes(to_bytes(new_log(done=5)))
    finish(path, budget=8)
    header, *lines = map(json.loads, path.read_text().splitlines())
    assert (header["settings"]["budget"], len(lines)) == (8, 8)
    with pytest.raises(InputError, match="already has 8"):
        finish(path, budget=3)
    assert read_log(path).total == 8


@pytest.mark.parametrize(
    "save",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content + b"\n\n",
        lambda content: content.rstrip(),
    ],
)
def test_a_file_that_an_editor_saved_is_the_same_run(save):
    assert from_bytes(save(to_bytes(new_log(done=5))), "run").records == squares(5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a run file"),
        (lambda content: b"x,y\n1,2\n", "not a run file"),
        (lambda content: b"[" * 100_000, "not a run file"),
        (lambda content: content[:100], "first line is damaged"),
        (lambda content: content.replace(b'"version":', b'"version":9'), "newer BOEMS"),
        (lambda content: content.replace(b'"toy"', b'"os"', 1), "line 1: its version or its kind"),
        (lambda content: content.replace(b'"created":', b'"created":9999'), "line 1"),
        (lambda content: content.replace(b'"y":[0.0,', b'"y":['), "line 1.*differ in shape"),
        (lambda content: content.replace(b'"value":4}', b'"val'), "line 4: it is not JSON.*delete line 4"),
        (lambda content: content.replace(b'"value":4', b'"other":4'), "line 4: 'value' is missing"),
        (lambda content: content.replace(b'{"number":2,"value":1}\n', b""), "line 3.*missing or repeated"),
        (lambda content: content + b'{"number":6,"value":1}\n', "line 7.*past the run's budget"),
        (lambda content: content + b"{}\n" * 1_000_000, "line 7"),
    ],
)
def test_a_damaged_file_is_explained_and_left_as_it_is(path, damage, message):
    content = damage(to_bytes(new_log(done=5)))
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        finish(path, budget=9)
    assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 900), st.integers(0, 9), st.binary(max_size=3))
def test_any_damage_gives_a_run_or_a_message(place, length, filling):
    content = to_bytes(replace(new_log(done=5), created=0.0))
    try:
        assert len(from_bytes(content[:place] + filling + content[place + length :], "run").records) <= 5
    except InputError as error:
        assert str(error).startswith("run ")


def test_a_huge_file_is_refused(path):
    path.touch()
    os.truncate(path, MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_log(path)


def test_a_full_disk_keeps_what_was_written(path):
    log = new_log()
    room = len(to_bytes(replace(log, records=squares(2)))) + 9
    RunWriter.create(path, log).close()
    with pytest.raises(InputError, match="free some space"), disk_of(room):
        finish(path)
    assert (path.stat().st_size, read_log(path).records) == (room, squares(2))
    with pytest.raises(InputError, match="free some space"), disk_of(50):
        finish(path, budget=9)
    assert list(path.parent.iterdir()) == [path]
    finish(path)
    assert read_log(path).records == squares(5)


def test_an_unwritable_folder_is_explained(tmp_path):
    (tmp_path / "file").touch()  # unlike permissions, this stops an administrator too
    with pytest.raises(InputError, match="folder that you can write to"):
        RunWriter.create(tmp_path / "file" / "run.jsonl", new_log())


def test_nothing_is_overwritten(path):
    path.write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        RunWriter.create(path, new_log())
    with pytest.raises(InputError, match="not an ordinary file"):
        RunWriter.create(path.parent, new_log())
    assert path.read_text() == "precious"


def test_a_second_writer_is_refused_under_any_name(path):
    link = path.with_name("link.jsonl")
    link.symlink_to(path)
    with RunWriter.create(path, new_log()) as writer:
        with pytest.raises(InputError, match="another process"):
            finish(link)
        writer.append(Square(0))
    finish(link)
    assert read_log(path).records == squares(5)


def test_appending_copies_no_earlier_record(path):
    with RunWriter.create(path, new_log(done=20_000, budget=20_002)) as writer:
        writer.append(Square(1))  # the list takes room for many more
        tracemalloc.start()
        writer.append(Square(2))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 8 * 20_000 / 2 and len(writer.log.records) == 20_002
