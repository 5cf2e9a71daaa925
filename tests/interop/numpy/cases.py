"""Running one line of NumPy code on NumPy's arrays and on clxp's."""

import numpy as np

import clxp as xp
from tests.support import narrow


def inputs():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 3, 4)).astype("float32")
    return {
        "a": a,
        "b": b,
        "v": a[0].copy(),
        "t": rng.uniform(1, 2, (2, 3, 4)).astype("float32"),
        "m": (a @ a.T + b[:, 1:] / 4 + np.eye(3)).astype("float32"),
        "z": (a + 1j * b).astype("complex64"),
        "i": rng.integers(0, 4, (3, 4)),
        "n": np.float32([1, np.nan, -np.inf, 2, np.nan, np.inf]),
        "mask": b > 0,
    }


def compare(got, want, device):
    """Require NumPy's result, with clxp arrays on `device` for its arrays, or NumPy's if None."""
    if isinstance(want, tuple | list):
        assert isinstance(got, tuple | list) and len(got) == len(want)
        for own, other in zip(got, want, strict=True):
            compare(own, other, device)
    elif not isinstance(want, np.ndarray | np.generic):
        assert type(got) is type(want) and got == want
    else:
        if device is not None:
            assert isinstance(got, xp.Array) and got.device == device
            got, want = (
                xp.asnumpy(got),
                want.astype(narrow(want.dtype)) if want.dtype.char in "dD" else want,
            )
        assert isinstance(got, np.ndarray | np.generic)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if want.dtype.kind in "fc":
            np.testing.assert_allclose(got, want, rtol=2e-5, atol=2e-6)
        else:
            np.testing.assert_array_equal(got, want)


def _run(code, arrays, module, names):
    *statements, expression = code.split("; ")
    scope = {"np": module, **names, **arrays}
    with np.errstate(all="ignore"):
        exec("\n".join(statements), scope)
        return eval(expression, scope)


def run_both(code, device, module=np, **names):
    """Return clxp's and NumPy's value of `code`, after checking that both wrote the same."""
    host = inputs()
    ours = {name: xp.asarray(value, device=device) for name, value in host.items()}
    results = [_run(code, ours, module, names), _run(code, host, np, names)]
    compare(list(ours.values()), list(host.values()), device)
    return results


def run_as_numpy(code, device, only=None):
    """Like `run_both`, but after `import clxp as np`. With `only`, run on that module alone."""
    with xp.use_device(device):
        if only is None:
            return run_both(code, device, xp)
        return _run(code, {name: only.asarray(a) for name, a in inputs().items()}, only, {})


def lines(text):
    """Split a table whose entries end at ` | ` or at the end of a line."""
    return [entry for line in text.splitlines() if line for entry in line.split(" | ")]
