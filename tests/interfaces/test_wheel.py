"""The wheel, installed in an environment of its own, far from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from scripted_visitor import searching_visitor
from serving import running_server
from toy import eventually

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_an_installed_wheel_runs_the_live_search(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "wheel", "--quiet", "--no-deps", ROOT], check=True)
    (wheel,) = tmp_path.glob("boems-*.whl")
    subprocess.run(["env/bin/pip", "install", "-q", "--no-compile", "-c", ROOT / "requirements.txt", wheel], check=True)

    boems = tmp_path / "env" / "bin" / "boems"
    with running_server(tmp_path, command=[boems]) as server, searching_visitor(server.url, 8) as visitor:
        eventually(lambda: any("Done: 8" in element.progress.text for element in visitor.rerun()), seconds=120)
        assert any("Best model" in element.markdown.body for element in visitor.rerun())
    assert "Traceback" not in server.log.read_text()

    (run,) = server.home.rglob("*.jsonl")
    for command in (("resume", run, "--budget", "9"), ("report", run, "--out", "report.html"), ("--version",)):
        subprocess.run([boems, *command], check=True)
    assert "of the variance" in Path("report.html").read_text(encoding="utf-8")
