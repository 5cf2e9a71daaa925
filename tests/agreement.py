"""Calling a function of NumPy and clxp's of that name with the same arguments."""

import operator
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clxp as xp
from tests.support import narrow


def to_device(value):
    return xp.asarray(value) if isinstance(value, np.ndarray) else value


def agree(name, *args, **kwargs):
    """Require NumPy's kind of error, or else its shapes, dtypes and values. Return the result."""
    __tracebackhide__ = True
    function = operator.attrgetter(name)
    ours, keywords = list(map(to_device, args)), {k: to_device(v) for k, v in kwargs.items()}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            want = function(np)(*args, **kwargs)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        kinds = (np.linalg.LinAlgError, TypeError, ValueError, IndexError, OverflowError)
        with pytest.raises(next(kind for kind in kinds if isinstance(error, kind))):
            function(xp)(*ours, **keywords)
        return None
    got = function(xp)(*ours, **keywords)
    if keywords.get("out") is not None:
        assert got is keywords["out"]
    note = f"{name}{args} {kwargs}"
    inputs = [a.dtype for a in ours if isinstance(a, xp.Array)]
    for x, a in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        a = np.asarray(a)
        assert (x.shape, x.dtype) == (a.shape, narrow(a.dtype)), note
        if a.dtype.kind in "fc":
            eps = max(np.finfo(d).eps for d in (x.dtype, *inputs) if d.kind in "fc")
            scale = np.abs(a[np.isfinite(a)]).max(initial=0)
            assert_allclose(xp.asnumpy(x), a, rtol=32 * eps, atol=32 * eps * scale, err_msg=note)
        else:
            assert_array_equal(xp.asnumpy(x), a, err_msg=note)
    return got


def downloaded(call):
    """Return the bytes that `call` brings to the host, with its results evaluated."""
    with xp.profile() as p:
        results = call()
        for result in results if isinstance(results, tuple) else [results]:
            result.finish()
    return p.bytes_to_host
