"""Output that can't be written, or that another system's encoding can't hold."""

import os
import resource
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from toy import disk_of

from boems_core import load_run

RUN = Path(__file__).parents[1] / "storage" / "stored" / "version1-logs.jsonl"


def in_a_process(*arguments, stdout=subprocess.PIPE, before=None, **environment):
    command = [sys.executable, "-m", "boems_core", *map(str, arguments)]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, preexec_fn=before, env=os.environ | environment, timeout=120
    )


def has_one_message(result, cause):
    lines = [line for line in result.stderr.decode().splitlines() if not line.startswith("Note: ")]
    return result.returncode == 2 and len(lines) == 1 and cause in lines[0]


def test_the_version_is_printed(boems):
    assert boems("--version").stdout == f"boems {version('boems')}\n"


def test_redirected_output_is_utf_8_under_the_encoding_of_windows(tmp_path):
    (path := tmp_path / "air.csv").write_text("year,CO₂ − é\n" + "".join(f"{2000 + i},{i % 3}\n" for i in range(9)))
    result = in_a_process("read", path, PYTHONIOENCODING="cp1252")
    assert result.stdout.decode().splitlines()[0] == "year,CO₂ − é"
    assert "CO₂ − é" in in_a_process("CO₂ − é", PYTHONIOENCODING="cp1252").stderr.decode()


def test_a_result_that_is_cut_short_is_an_error(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    with (tmp_path / "out.csv").open("w") as file:
        unbuffered = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        result = in_a_process("read", "sample:nile", stdout=file, before=limit, **unbuffered)
    assert has_one_message(result, "File too large"), result.stderr


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_a_full_device_gets_one_message(option):
    with open("/dev/full", "w") as full:
        result = in_a_process(option, stdout=full)
    assert has_one_message(result, "No space left"), result.stderr


def test_closed_output_gets_one_message_and_a_reader_that_left_none():
    assert has_one_message(in_a_process("--version", before=lambda: os.close(1)), "closed")
    reader, writer = os.pipe()
    os.close(reader)
    result = in_a_process("--version", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


INTERRUPTED = """
import os, signal, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "MODULE":
            os.kill(os.getpid(), signal.SIGINT)
sys.meta_path.insert(0, Interrupt())
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.argv[1:] = "read", "sample:nile"
from boems_core.__main__ import start
start()
"""


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_while_a_module_is_imported(module):
    script = INTERRUPTED.replace("MODULE", module)
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (128 + signal.SIGINT, b"", b"Stopped.\n")


def test_a_report_replaces_the_last_one_whole_or_not_at_all(boems, tmp_path):
    (path := tmp_path / "report.html").write_text("the last one")
    with disk_of(100_000):
        result = boems("report", RUN, "--out", path)
    assert result.exit_code == 2 and "File too large" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the last one"]


@pytest.mark.parametrize("place", ["file/run", "loop/run", "loop", "n" * 300, "."])
@pytest.mark.parametrize("command", [("report", RUN), ("search", "sample:nile", "--budget", 1)], ids=lambda c: c[0])
def test_an_unreachable_place_gets_one_message(boems, tmp_path, monkeypatch, command, place):
    monkeypatch.setattr("boems_core.cli.report.report_html", lambda result, **extras: "a report")
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    result = boems(*command, "--out", tmp_path / place)
    assert (result.exit_code, result.stderr.count("Error: ")) == (2, 1)
    assert (tmp_path / "loop").is_symlink()


def test_a_file_with_a_latin_1_name_is_searched_and_reported(boems, tmp_path):
    path, run, report = (tmp_path / name for name in (os.fsdecode(b"caf\xe9.csv"), "run.jsonl", "report.html"))
    path.write_text("year,cups\n" + "".join(f"{2000 + i},{i + i % 3 / 2}\n" for i in range(12)))
    assert boems("search", path, "--budget", 1, "--out", run).exit_code == 0
    assert boems("report", run, "--out", report).exit_code == 0
    assert "caf" in report.read_text(encoding="utf-8")


def test_a_cut_off_run_says_so_wherever_it_is_opened(boems, tmp_path):
    (path := tmp_path / "run.jsonl").write_bytes(RUN.read_bytes()[:-20])
    assert "cut off" in load_run(path).notes[0]
    assert "cut off" in boems("forecast", path, "--horizon", 1).stderr
    assert "cut off" in boems("resume", path).stderr
    assert "cut off" not in boems("forecast", path, "--horizon", 1).stderr
    path.write_bytes(b"".join(RUN.read_bytes().splitlines(keepends=True)[:-1]))
    assert "unfinished, at 7" in boems("forecast", path, "--horizon", 1).stderr
