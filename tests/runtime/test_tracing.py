import json

import numpy as np
import pytest

import clxp as xp
from tests.support import check


def test_a_trace_has_each_kernel_with_its_time_and_bytes(auto, tmp_path, rng):
    a = rng.random((300, 400), "float32")
    x, path = xp.asarray(a, device=auto), tmp_path / "trace.json"
    with xp.profile(trace=path) as p, xp.profile() as inner:
        y = (x[:200] * x[0]).finish()
        ordered = xp.sort(y).finish()
    check(ordered, np.sort(a[:200] * a[0]))
    track, *spans = json.loads(path.read_text())["traceEvents"]
    assert track["args"]["name"] == str(auto)
    assert len(spans) == p.kernels == inner.kernels > 1
    first = spans[0]
    assert first["name"] == "multiply -> float32"
    assert first["args"]["bytes"] == 2 * y.nbytes + 4 * 400
    assert first["args"]["GB/s"] == pytest.approx(first["args"]["bytes"] / first["dur"] / 1e3)
    assert 0 <= first["ts"] < first["ts"] + first["dur"] <= spans[1]["ts"] + 1e-3
    assert spans[-1]["args"]["buffer bytes"] >= y.nbytes
    assert "GB/s" in str(p) and "GB/s" not in str(inner)


def test_a_bad_path_fails_before_the_work(tmp_path):
    with pytest.raises(FileNotFoundError), xp.profile(trace=tmp_path / "none" / "trace.json"):
        raise AssertionError
