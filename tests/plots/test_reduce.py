import numpy as np
import pytest

from boems_core.plots.traces import reduced_rows


def test_a_short_series_keeps_every_row():
    assert reduced_rows(np.zeros(50), limit=50).tolist() == list(range(50))


@pytest.mark.parametrize("length", [101, 997, 100_000])
def test_a_long_series_keeps_its_ends_and_the_spikes_of_every_curve(length):
    first, second = np.random.default_rng(0).normal(size=(2, length))
    spikes = [length // 7, length // 2, length - 2]
    first[spikes[0]], first[spikes[1]], second[spikes[2]] = 9, -9, 9

    rows = reduced_rows(first, second, limit=100)

    assert len(rows) <= 100
    assert (np.diff(rows) > 0).all()
    assert {0, length - 1, *spikes} <= set(rows)
