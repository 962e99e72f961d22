"""The commands, code and links of the README and the manual."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from serving import free_port

from boems_core.search import settings
from boems_core.search.settings import DEFAULT_BUDGET

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page, program="boems"):
    lines = map(shlex.split, "".join(blocks(page, "sh")).splitlines())
    return [words[1:] for words in lines if words[:1] == [program]]


def executed(page):
    names = {}
    exec("".join(blocks(page, "python")), names)
    return names


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    """With the files that the examples name, and a short default budget."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "DEFAULT_BUDGET", 3)
    weeks = enumerate(pd.date_range("2020-11-02", periods=50, freq="W-MON"))
    rows = [(day, shop, i % 4, i + i % 3 - 2 * (i % 4)) for i, day in weeks for shop in ("north", "south")]
    pd.DataFrame(rows, columns=["date", "shop", "price", "sales"]).to_csv("sales.csv", index=False)
    Path("plan.csv").write_text("date,price\n2021-11-01,2\n")
    Path("base.csv").write_text("date,price\n2021-11-01,1\n")
    Path("revenue.csv").write_text(*blocks(ROOT / "README.md", "csv"))
    wave = np.sin(np.arange(40)) + np.random.default_rng(0).normal(0, 0.2, 40)
    pd.DataFrame({"t": range(40), "y": wave}).to_csv("wave.csv", index=False)
    shutil.copytree(ROOT / "docs" / "plugins", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run(boems, page):
    for command in commands(page):
        if "september.jsonl" in command:
            continue  # the next test runs these
        # Servers and clusters have tests of their own, so here only their options are checked.
        if "--by" in command or command[0] in ("compare", "backtest", "update", "resume"):
            command += ["--workers", "1"]  # other processes would start slowly, and not know the short budget
        result = boems(*command, *["--help"] * (command[0] == "app" or "--scheduler" in command))
        assert result.exit_code == 0, (command, result.stderr)


def test_the_readme_shows_what_comes_out(boems, monkeypatch):
    monkeypatch.setattr(settings, "DEFAULT_BUDGET", DEFAULT_BUDGET)
    search, forecast = commands(ROOT / "README.md")
    told, table, _ = blocks(ROOT / "README.md", "text")
    assert set(told.splitlines()) <= set(boems(*search, "--workers", 1).stdout.splitlines())
    assert pd.read_csv(io.StringIO(boems(*forecast).stdout)).round(1).to_csv(index=False) == table


@pytest.mark.slow
def test_the_cluster_works_as_it_is_set_up(boems):
    page, port = ROOT / "docs" / "serving.md", str(free_port())
    scheduler, worker = commands(page, "dask")
    [race] = (command for command in commands(page) if command[0] == "compare")
    with ExitStack() as stack:
        for role in ([*scheduler, "--port", port], [word.replace("8786", port) for word in worker]):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *role]))
            stack.callback(process.terminate)
        with pytest.importorskip("distributed").Client(f"tcp://127.0.0.1:{port}", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        result = boems(*(word.replace("8786", port) for word in race), "--budget", 2, "--seeds", 1)
    assert result.exit_code == 0 and "mauna" in result.stdout.lower(), result.stderr


def test_the_month_of_the_shops_goes_as_it_is_told(boems):
    walk = [command for command in commands(ROOT / "docs" / "forecasting.md") if "september.jsonl" in command]
    daily, totals, backtest, _, update = (boems(*one, *["--workers", 1] * (one[0] != "report")) for one in walk)
    daily, totals = (pd.read_csv(io.StringIO(result.stdout)) for result in (daily, totals))
    assert len(daily) == 93 and totals["shop"].tolist() == ["harbour", "market", "station", "(all)"]
    whole, came = totals.iloc[-1], pd.read_csv(ROOT / "sample_data" / "shops_october.csv").query("date >= '2024-10'")
    assert whole["mean"] == pytest.approx(daily["mean"].sum()) and whole["lower"] < came["sales"].sum() < whole["upper"]
    assert "errors in the backtest" in backtest.stdout and "Rolling backtest" in Path("september.html").read_text()
    assert "3 of 3 groups beat" in update.stdout and "market: 1 old row was revised: 30 Sep 2024" in update.stderr


def test_the_python_examples_run():
    assert [page.name for page in PAGES if blocks(page, "python")] == ["experiments.md", "extending.md", "python.md"]
    assert len(executed(ROOT / "docs" / "experiments.md")["found"].sheet) == 8
    names = executed(ROOT / "docs" / "python.md")
    assert names["years"]["steps"].tolist() == [12, 12] and len(names["longer"].history) == 4


def test_the_example_kernel_and_strategy_work():
    names = executed(ROOT / "docs" / "extending.md")
    assert names["found"].best.kernel == "COS" and names["race"].medians()["strategy"].tolist() == ["hill", "cks"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
