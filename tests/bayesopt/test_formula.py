import math
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.lab.bayesopt.formula import parse_formula

X, Y = 0.7, -1.3
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def combined(parts):
    return st.builds(
        lambda a, sign, b: (f"({a[0]} {sign} {b[0]})", OPERATORS[sign](a[1], b[1])),
        parts,
        st.sampled_from(list(OPERATORS)),
        parts,
    ) | parts.map(lambda part: (f"sin({part[0]})", math.sin(part[1])))


@given(st.recursive(st.sampled_from([("x", X), ("y", Y), ("2.5", 2.5), ("pi", math.pi)]), combined, max_leaves=10))
def test_a_formula_has_the_value_that_it_was_built_with(built):
    text, value = built
    assert parse_formula(f"{text} + x")({"x": X, "y": Y}) == pytest.approx(value + X)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("−sin 3x − x² + 0.7x", -math.sin(3 * X) - X**2 + 0.7 * X),
        ("f(x) = 2^-x**2", 2 ** -(X**2)),
        ("1 - x - y / 2 / 4", 1 - X - Y / 8),
        ("MAX(x, y) (x + 1)e-1", X * (X + 1) * math.e - 1),
    ],
)
def test_formulas_read_as_on_paper(text, value):
    assert parse_formula(text)({"x": X, "y": Y}) == pytest.approx(value)


@pytest.mark.parametrize("text", ["__import__('os')", "x.real", "1/2x", "x +", "(x", "3", "(" * 40 + "x" + ")" * 40])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="formula"):
        parse_formula(text)


@given(st.text("xy+-*/^()., 12esin", max_size=12))
def test_any_text_gives_a_number_or_a_message(text):
    try:
        assert not math.isinf(parse_formula(text)({"x": X, "y": Y}))
    except InputError as error:
        assert "formula" in str(error)
