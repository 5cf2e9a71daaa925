import numpy as np
import pytest

import clxp as xp
from clxp._planner import tiers


def test_a_failed_build_is_reported_and_loses_nothing(cold_device, monkeypatch):
    a = np.arange(2 * tiers.LARGE, dtype="int32")
    x, z = (xp.asarray(a, device=cold_device) for _ in range(2))
    pending, compiler = x * 2, cold_device._backend.compiler
    with monkeypatch.context() as patch:
        # Every generated kernel declares this type.
        patch.setattr(compiler, "_options", compiler._options + " -D Args=+")
        for use in (pending.finish, lambda: xp.multiply(z, 3, out=z).finish()):
            with pytest.raises(RuntimeError, match="could not build a kernel") as failure:
                use()
            assert cold_device.name in str(failure.value) and "error" in failure.value.log
            assert np.array_equal(xp.asnumpy(x), a)
    # The write has happened, and only its kernel is still to run.
    assert np.array_equal(xp.asnumpy(pending), a * 2) and np.array_equal(xp.asnumpy(z), a * 3)
