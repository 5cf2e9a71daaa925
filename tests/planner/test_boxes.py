import numpy as np

from clxp._layout import Layout, dense
from clxp._planner import boxes


def layout_of(view):
    return Layout(view.shape, tuple(s // view.itemsize for s in view.strides), int(view.flat[0]))


def places(layout):
    return layout.offset + np.tensordot(layout.strides, np.indices(layout.shape), 1)


def some_view(rng, whole):
    while True:
        base = whole.reshape([(6, 4, 8), (24, 8), (6, 32), (192,), (12, 16)][rng.integers(5)])
        ends, steps = [None, None, 1, 2, -1, -3], [1, 1, 1, -1, 2]
        view = base[tuple(slice(*rng.choice(ends, 2), rng.choice(steps)) for _ in base.shape)]
        if view.size:
            return view.transpose(rng.permutation(view.ndim))


def test_an_overlap_has_exactly_the_shared_elements(rng):
    whole, inside, apart = np.arange(192), 0, 0
    for _ in range(4000):
        view, region = some_view(rng, whole), some_view(rng, whole)
        found = boxes.overlap(layout_of(view), layout_of(region), dense((6, 4, 8)))
        if found is None:
            continue
        shared = np.zeros(view.shape, bool)
        if found.box:
            key = tuple(slice(first, first + length) for first, length in found.box)
            shared[key] = True
            numbers = places(found.through(dense(region.shape)))
            assert np.array_equal(region.ravel()[numbers], view[key])
            rest = [
                boxes.restricted(layout_of(view), b) for b in boxes.around(found.box, view.shape)
            ]
            assert sorted(p for own in rest for p in places(own).flat) == sorted(view[~shared])
        assert np.array_equal(shared, np.isin(view, region))
        inside, apart = inside + bool(found.box), apart + (not found.box)
    assert inside > 300 and apart > 300
