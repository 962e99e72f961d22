from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boems_core.data.columns import Column
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.tree import ChangePoint, add, base, multiply, node_at, walk
from boems_core.plots.theme import kernel_color
from boems_core.plots.tree import lay_out, path_from_code, tree_figure

YEARS = (Column("year", unit="years"),)
TABLE = tuple(Column(f"input {number}") for number in range(1, 16))

trees = st.recursive(
    st.sampled_from([base("SE"), base("MAT12")]),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=5).map(add),
        st.lists(inner, min_size=2, max_size=5).map(multiply),
        st.tuples(inner, inner).map(ChangePoint),
    ),
    max_leaves=30,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(trees, st.integers(1, 5))
def test_every_node_has_a_box_of_its_own_below_its_parent(tree, stack):
    sizes = {path: (26 + 9 * (sum(path) % 4), 26 + 14 * (not node.children)) for path, node in walk(tree)}
    boxes = {box.path: box for box in lay_out(tree, sizes, 14, stack)}
    assert boxes.keys() == sizes.keys()
    assert all(box.top > boxes[path[:-1]].bottom for path, box in boxes.items() if path)
    for one, other in combinations(boxes.values(), 2):
        beside = one.right <= other.left or other.right <= one.left
        assert beside or one.bottom <= other.top or other.bottom <= one.top


def test_a_node_carries_its_path_its_colour_and_its_values():
    tree = parse_kernel("LIN*PER(period==1y) + SE(lengthscale=30y)", YEARS)
    kernels = tree_figure(tree, YEARS).data[2]
    names = [node_at(tree, path_from_code(code)).name for code in kernels.customdata]
    assert names == ["LIN", "PER", "SE"]
    assert list(kernels.marker.color) == [kernel_color(name) for name in names]
    assert "period 1.00 year (held)" in kernels.hovertext[1]
    assert "30.0 years" in kernels.text[2]


def test_input_names_stay_text():
    inputs = (Column("<b>a</b>"), Column("b"))
    kernels = tree_figure(parse_kernel("SE_1*SE_2", inputs), inputs).data[2]
    assert "&lt;b&gt;a" in kernels.text[0]
    assert "&lt;b&gt;a" in kernels.hovertext[0]


@pytest.mark.parametrize(("highlight", "marked"), [((), 0), ([(1,)], 1), ([(0,)], 3), ([()], 5)])
def test_a_highlight_covers_a_whole_subtree(highlight, marked):
    assert len(tree_figure(parse_kernel("LIN*PER + SE"), highlight=highlight).data[1].x) == marked


def test_thirty_leaves_stay_readable():
    each = [base("SE", dim) for dim in range(15)]
    left, right = tree_figure(multiply(each) + add(each), TABLE).layout.xaxis.range
    assert 450 / (right - left) > 0.7
