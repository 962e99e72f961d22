import numpy as np
import pytest
from examples import points, trees, with_random_values
from hypothesis import given, settings

from boems_core.data.scaling import Scaling
from boems_core.kernels.covariance import covariance, variance
from boems_core.kernels.expand import count_terms, expand, identity
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.scales import normalized, scaled
from boems_core.kernels.simplify import simplify
from boems_core.kernels.tree import has_changepoint, multiply, size
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.search.grammar import Grammar

X = points()[0]
few = settings(max_examples=40)


@few
@given(trees(most=3), trees(most=3), trees(most=3))
def test_order_and_brackets_do_not_change_the_model(a, b, c):
    assert identity(a + b) == identity(b + a)
    assert identity(a * (b + c)) == identity(c * a + b * a)
    assert identity(a + a) != identity(a)


@few
@given(trees())
def test_the_expansion_is_the_same_covariance(tree):
    tree = with_random_values(tree)
    assert np.allclose(sum(covariance(multiply(term), X) for term in expand(tree)), covariance(tree, X))
    assert has_changepoint(tree) or count_terms(tree) == len(expand(tree))


@few
@given(trees())
def test_every_kernel_is_a_covariance(tree):
    tree = with_random_values(tree)
    matrix = covariance(tree, X)
    assert np.allclose(matrix, matrix.T)
    assert np.linalg.eigvalsh(matrix).min() > -1e-9 * matrix.max()
    assert np.allclose(np.diag(matrix), variance(tree, X))


@few
@given(trees())
def test_scales_move_without_changing_the_shape(tree):
    tree = with_random_values(tree)
    assert np.allclose(covariance(normalized(tree), X), covariance(tree, X))
    assert np.allclose(covariance(scaled(tree, 3.0), X), 3 * covariance(tree, X))


@few
@given(trees())
def test_user_units_give_the_covariance_of_the_users_target(tree):
    tree = with_random_values(tree)
    scaling = Scaling(np.array([1990.0, -3.0]), np.array([12.0, 0.25]), 50.0, 7.0)
    theirs = to_user_units(tree, scaling)
    assert np.allclose(covariance(theirs, X * scaling.x_scale + scaling.x_mean), 49 * covariance(tree, X))
    assert np.allclose(covariance(to_standard_units(theirs, scaling), X), covariance(tree, X))


@few
@given(trees())
def test_simplifying_never_lengthens(tree):
    assert size(simplify(tree)) <= size(tree)


@pytest.mark.parametrize(("text", "short"), [("SE*SE", "SE"), ("C*PER", "PER"), ("MAT12*LIN*MAT12", "LIN*MAT12")])
def test_a_merged_product_keeps_its_covariance(text, short):
    tree = with_random_values(parse_kernel(text))
    assert identity(simplify(tree)) == identity(parse_kernel(short))
    assert np.allclose(covariance(simplify(tree), X), covariance(tree, X))


def test_a_held_season_stands_only_once_in_a_product():
    assert kernel_text(simplify(parse_kernel("PER(period==1)*PER(period==7)*PER(period==1)"))).count("PER") == 2


@pytest.mark.parametrize(
    ("text", "repeats"),
    [
        ("(PER(period==7) + SE)*PER(period==7)", True),
        ("CP(PER(period==7), C)*PER(period==7)", True),
        ("(PER(period==7) + PER(period==7)*SE)*PER(period==1)", False),
        ("(PER + SE)*PER", False),
    ],
)
def test_a_search_refuses_a_season_that_repeats_across_a_sum(text, repeats):
    assert (Grammar((), (), 10, simplifies=True).admitted(parse_kernel(text)) is None) == repeats
