"""The wheel and the last commit, installed in an environment of their own, far from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from scripted_visitor import searching_visitor
from serving import running_server
from toy import eventually

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """Those of a new environment."""
    subprocess.run([sys.executable, "-m", "venv", folder := tmp_path_factory.mktemp("env")], check=True)
    return folder / "bin"


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installation_runs_the_live_search(scripts, origin, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    pip, boems, source = scripts / "pip", scripts / "boems", f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([pip, "wheel", "--quiet", "--no-deps", ROOT], check=True)
        (source,) = tmp_path.glob("boems-*.whl")
    subprocess.run([pip, "uninstall", "--quiet", "--yes", "boems"], check=True)
    subprocess.run([pip, "install", "--quiet", "--no-compile", "-c", ROOT / "requirements.txt", source], check=True)
    (installed,) = scripts.parent.glob("lib/*/site-packages")
    tracked = subprocess.check_output(["git", "-C", ROOT, "ls-files", "boems_core"], text=True).splitlines()
    assert tracked and not [name for name in tracked if not (installed / name).exists()]

    with running_server(tmp_path, command=[boems]) as server, searching_visitor(server.url, 8) as visitor:
        eventually(lambda: any("Done: 8" in element.progress.text for element in visitor.rerun()), seconds=120)
        assert any("Best model" in element.markdown.body for element in visitor.rerun())
    assert "Traceback" not in server.log.read_text()

    (run,) = server.home.rglob("*.jsonl")
    for command in (("resume", run, "--budget", "9"), ("report", run, "--out", "report.html"), ("--version",)):
        subprocess.run([boems, *command], check=True)
    assert "of the variance" in Path("report.html").read_text(encoding="utf-8")
