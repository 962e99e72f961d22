import pytest
from hypothesis import given
from hypothesis import strategies as st

from boems_core.base.numerals import numeral, numerals_apart


def test_numbers_are_written_as_people_write_them():
    values = (46437.2, 13.4812, 0.00123, 9999.9, 100.0, -0.5, 0.0, float("inf"), None)
    assert list(map(numeral, values)) == ["46,437", "13.48", "0.00123", "10,000", "100", "-0.5", "0", "–", "–"]
    assert numerals_apart(0.7912, 0.7934, 2) == ("0.791", "0.793")


@given(st.floats(-1e300, 1e300))
def test_a_numeral_is_its_number_to_four_figures(value):
    assert float(numeral(value).replace(",", "")) == pytest.approx(value, rel=5.1e-4)
