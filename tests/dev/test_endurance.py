import itertools

import numpy as np
import pytest

import clxp as xp
from dev import endurance


@pytest.fixture(autouse=True)
def _device(device_with):
    # Waiting for an expression to grow hot would take a longer warm-up.
    with xp.use_device(device_with(CLXP_FUSION="always")):
        yield


@pytest.mark.parametrize("name, read_every", [("update", 0), ("update", 1), ("slices", 0)])
def test_a_loop_stays_flat(name, read_every):
    first, second, right = endurance.measure(endurance.LOOPS[name], 600, read_every)
    assert right and not endurance.grown(first, second)


def test_new_shapes_need_no_new_kernels_or_device_memory():
    first, second, right = endurance.measure(endurance.shapes, 600)
    # The host's bounded caches take thousands of shapes to fill.
    assert right and not {"device_bytes", "kernels", "compiles"} & {*endurance.grown(first, second)}


def test_a_loop_that_grows_fails(monkeypatch, capsys):
    def leaking(ns):
        kept = []
        for step in itertools.count():
            x = ns.asarray(np.ones(1 << 18, "float32"))
            kept += [x, np.ones(1 << 18), *map(float, range(20_000))]
            if step == 30:
                float(ns.sum(ns.atan2(x, x - 17) * x))
            yield x

    monkeypatch.setitem(endurance.LOOPS, "leaking", leaking)
    assert endurance.main(["--only", "leaking", "--steps", "40"]) == 1
    printed = capsys.readouterr().out
    assert all(f"{n} grew" in printed for n in ("python_blocks", "device_bytes", "kernels"))
