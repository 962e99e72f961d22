"""The notebooks: their cells in this process, and under `make notebooks` in Jupyter."""

import ast
import json
from pathlib import Path

import pytest

import boems_core

FOLDER = Path(__file__).parents[2] / "notebooks"
each_notebook = pytest.mark.parametrize("name", ["composing_kernels", "forecast_to_total", "new_strategy"])


@each_notebook
def test_the_cells_run_on_public_names_alone(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    cells, names, shown = json.loads(Path(f"{name}.ipynb").read_text(encoding="utf-8"))["cells"], {}, []
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        code = ast.parse(source)
        for node in ast.walk(code):
            assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))
            if isinstance(node, ast.Import | ast.ImportFrom) and "boems_core" in ast.unparse(node):
                assert node.module == "boems_core" and {one.name for one in node.names} <= set(boems_core.__all__)
        last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
        exec(compile(code, name, "exec"), names)
        shown.append(eval(ast.unparse(last), names))
    summaries = [one for one in shown if isinstance(one, boems_core.Model | boems_core.Run | boems_core.Comparison)]
    assert "<b>" in summaries[0]._repr_html_() and any(type(one).__name__ == "Figure" for one in shown)


@pytest.mark.slow
@each_notebook
def test_jupyter_shows_summaries_and_figures_without_a_warning(name):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    book = nbclient.execute(nbformat.read(FOLDER / f"{name}.ipynb", 4), cwd=str(FOLDER))
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    assert not [output["text"] for output in outputs if output["output_type"] == "stream"]
    assert {"text/html", "application/vnd.plotly.v1+json"} <= {kind for output in outputs for kind in output["data"]}
