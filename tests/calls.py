"""Running one line of NumPy code with NumPy and with clxp, and comparing what comes out."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clxp as xp
from tests.support import narrow


def lines(table):
    """Return the expressions of a table, in which bars and line breaks separate them."""
    return [line.strip() for line in table.replace("\n", " | ").split(" | ") if line.strip()]


def _evaluate(line, module, operands):
    return eval(line, {"np": module} | {k: module.asarray(a.copy()) for k, a in operands.items()})


def agree(got, want, ulps=256):
    """Require NumPy's shapes and dtypes, and its values within `ulps` of the largest."""
    __tracebackhide__ = True
    if isinstance(want, tuple):
        assert isinstance(got, tuple)
        for own, wanted in zip(got, want, strict=True):
            agree(own, wanted, ulps)
        return
    if isinstance(want, bool):
        assert got is want
        return
    want = np.asarray(want)
    assert isinstance(got, xp.Array), f"got a {type(got).__name__}"
    assert (got.shape, got.dtype) == (want.shape, narrow(want.dtype))
    if want.dtype.kind in "fc":
        eps = np.finfo(got.dtype).eps
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        assert_allclose(xp.asnumpy(got), want, rtol=0, atol=min(ulps * eps, 4e-3) * scale)
    else:
        assert_array_equal(xp.asnumpy(got), want)


def check_line(line, operands, ulps=256):
    """Require that `line` gives NumPy's result, or raises the same type of error."""
    __tracebackhide__ = True
    line, _, error = line.partition(" raises ")
    if error:
        for module in (np, xp):
            with pytest.raises(eval(error, vars(np.linalg) | vars(np.exceptions))):
                _evaluate(line, module, operands)
        return
    with warnings.catch_warnings(action="ignore"):
        want = _evaluate(line, np, operands)
    agree(_evaluate(line, xp, operands), want, ulps)
