import contextlib

import pytest
from examples import table, trees, with_random_values
from hypothesis import given
from hypothesis import strategies as st

from boems_core.base.errors import InputError
from boems_core.kernels.parse import KernelSyntaxError, parse_kernel
from boems_core.kernels.printing import kernel_latex, kernel_text
from boems_core.reading.samples import load_sample


@given(trees())
def test_printed_text_parses_back(tree):
    assert parse_kernel(kernel_text(tree)) == tree
    valued = with_random_values(tree)
    assert parse_kernel(kernel_text(valued, values=True)) == valued


@given(st.lists(st.sampled_from([*"+*(),=_1 .e", "SE", "CP", "PER", "period", "1e999"])).map("".join))
def test_any_text_gives_a_kernel_or_a_message(text):
    with contextlib.suppress(InputError):
        tree = parse_kernel(text)
        assert parse_kernel(kernel_text(tree, values=True)) == tree


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("SE + PERR", 5, "Did you mean PER"),
        ("SE + ", 5, "Expected a kernel"),
        ("(SE + LIN", 9, "close the bracket"),
        ("SE LIN", 3, "Expected + or *"),
        ("SE(lengthscale=-1)", 15, "positive"),
        ("SE(period=1)", 3, "not a parameter of SE"),
    ],
)
def test_errors_point_at_the_place(text, position, words):
    with pytest.raises(KernelSyntaxError) as caught:
        parse_kernel(text)
    assert caught.value.position == position
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("+".join(["SE"] * 129), "128 base kernels"),
        ("(" * 5000 + "SE" + ")" * 5000, "32 levels"),
        ("*".join(["(SE+RQ)"] * 40), "1,024 terms"),
    ],
    ids=["size", "depth", "terms"],
)
def test_limits_are_named(text, limit):
    with pytest.raises(InputError, match=limit):
        parse_kernel(text)


def test_values_are_in_the_users_units():
    inputs = load_sample("airline").inputs
    tree = parse_kernel("cp(per(period==6mo), SE, location=1955-07-01)", inputs)
    assert tree.children[0]["period"] == pytest.approx(0.5)
    assert tree["location"] == pytest.approx(1955.5)
    assert kernel_text(tree, inputs) == "CP(PER(period==0.5y), SE)"


@pytest.mark.parametrize(("text", "words"), [("SE", "say which"), ("SE_5", "no input 5"), ("SE_4", "CAT_4")])
def test_inputs_are_checked(text, words):
    with pytest.raises(InputError, match=words):
        parse_kernel(text, table().inputs)


def test_latex():
    expected = r"\left(\mathrm{SE} + \mathrm{LIN}\right) \times \mathrm{PER}"
    assert kernel_latex(parse_kernel("(SE + LIN)*PER")) == expected
