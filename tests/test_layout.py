import numpy as np
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

from clxp._layout import Layout, compose, dense, may_overlap, reshaped

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def positions(layout):
    grids = np.indices(layout.shape)
    return layout.offset + np.tensordot(np.array(layout.strides, int), grids, 1)


def layout_of(view):
    """The layout of a view of `arange`, whose values are their own positions."""
    return Layout(view.shape, tuple(s // view.itemsize for s in view.strides), int(view.flat[0]))


@st.composite
def views(draw, base):
    if draw(st.booleans()) and base.flags.c_contiguous:
        base = base.reshape(draw(st.sampled_from([(-1,), base.shape[::-1]])))
    view = base.transpose(draw(st.permutations(range(base.ndim))))
    key = draw(basic_indices(view.shape, allow_ellipsis=False, allow_newaxis=True))
    picked = view[(*key, ...) if isinstance(key, tuple) else (key, ...)]
    return picked if picked.size else view


bases = array_shapes(max_dims=3, max_side=5).map(lambda s: np.arange(np.prod(s)).reshape(s))


@seeded
@given(bases, st.data())
def test_compose_reads_from_the_operand_what_the_view_reads_from_the_result(base, data):
    view = data.draw(views(base))
    strides = data.draw(st.tuples(*[st.integers(-7, 7)] * base.ndim))
    operand = Layout(base.shape, strides, 100)
    composed = compose(layout_of(view), dense(base.shape), operand)
    if composed is not None:
        assert np.array_equal(positions(composed), positions(operand).reshape(-1)[view])


def test_compose_follows_slices_and_transposes_but_not_a_flattened_broadcast():
    stored, rows = dense((4, 6)), Layout((4, 6), (1, 0))
    assert compose(Layout((3, 2), (-2, 12), 11), stored, rows) == Layout((3, 2), (0, 2), 1)
    assert compose(Layout((24,), (1,)), stored, rows) is None


@seeded
@given(bases, st.data())
def test_layouts_that_share_a_position_may_overlap(base, data):
    a, b = data.draw(views(base)), data.draw(views(base))
    assert may_overlap(layout_of(a), layout_of(b)) or not np.intersect1d(a, b).size


def test_halves_and_interleaved_slices_do_not_overlap():
    assert not may_overlap(Layout((5,), (1,)), Layout((5,), (1,), 5))
    assert not may_overlap(Layout((5,), (2,)), Layout((5,), (2,), 1))


@seeded
@given(bases, st.data())
def test_reshaped_gives_a_view_exactly_when_numpy_does(base, data):
    view = data.draw(views(base))
    rows = data.draw(st.sampled_from([n for n in range(1, view.size + 1) if view.size % n == 0]))
    want = view.reshape(rows, 1, -1)
    got = reshaped(layout_of(view), want.shape)
    assert (got is not None) == np.shares_memory(want, base)
    assert got is None or np.array_equal(positions(got), want)
