"""The manual's cosine kernel needs its definition and nothing else."""

import re

import numpy as np
import pytest
from examples import series

from boems_core.explain.sentences import describe
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.simplify import simplify
from boems_core.paths import APP_FOLDER
from boems_core.search.result import run_search
from boems_core.search.settings import SearchSettings


@pytest.fixture(autouse=True)
def cosine(monkeypatch):
    manual, names = (APP_FOLDER / "docs" / "extending.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    monkeypatch.setitem(BASE_KERNELS, "COS", names["COSINE"])


def test_it_is_found_at_the_periodograms_peak_and_described_as_a_cycle():
    steps = np.arange(120)
    wave = series(np.sin(2 * np.pi * steps / 7.3) + np.random.default_rng(0).normal(0, 0.2, 120), 1, 0, None)
    best = run_search(wave, SearchSettings(kernels="SE,PER,COS,MAT12,LIN,C", budget=16)).best
    assert best.kernel == "COS"
    assert best.parameters["COS.period"] == pytest.approx(7.3, rel=0.01)
    assert describe(best)[0].startswith(f"A cycle of {best.parameters['COS.period']:.2f}")


def test_it_is_simplified():
    assert kernel_text(simplify(parse_kernel("COS*C + COS*WN"))) == "COS"
