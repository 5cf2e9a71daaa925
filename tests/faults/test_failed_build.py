import numpy as np
import pytest

import clxp as xp
from clxp._planner import policy


def test_a_failed_build_is_reported_and_loses_nothing(cold_device, monkeypatch):
    a = np.arange(2 * policy.LARGE, dtype="int32")
    x, y = (xp.asarray(a, device=cold_device) for _ in range(2))
    pending, compiler = x * 2, cold_device._backend.compiler
    with monkeypatch.context() as patch:
        # Every generated kernel declares this type.
        patch.setattr(compiler, "_options", compiler._options + " -D Args=+")
        for use in (pending.finish, lambda: xp.multiply(y, 3, out=y)):
            with pytest.raises(RuntimeError, match="could not build a kernel") as failure:
                use()
            assert cold_device.name in str(failure.value) and "error" in failure.value.log
            assert np.array_equal(xp.asnumpy(x), a) and np.array_equal(xp.asnumpy(y), a)
    y *= 3
    assert np.array_equal(xp.asnumpy(pending), a * 2) and np.array_equal(xp.asnumpy(y), a * 3)
