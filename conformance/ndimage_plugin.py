"""The pytest plugin that puts `clxp.ndimage` behind `scipy.ndimage`, as SciPy puts CuPy's there.

Every test runs that SciPy runs on CuPy, and must pass. Those that SciPy expects CuPy to fail run
too, and may fail. One that calls none of clxp's functions says nothing of them, and is skipped.
"""

from collections.abc import Callable, Generator
from functools import wraps
from importlib import import_module
from typing import Any

import pytest

import clxp
import clxp.ndimage
from conformance import scipy_plugin

pytest_collection_modifyitems = scipy_plugin.pytest_collection_modifyitems

_ndimage: Any = import_module("scipy.ndimage")
_capabilities = import_module("scipy._lib._array_api").xp_capabilities_table
_calls: list[str] = []


def _reasons(request: pytest.FixtureRequest, skip_or_xfail: str) -> Any:
    reasons = scipy_plugin.scipy_reasons(request, skip_or_xfail)
    if "cupy" not in reasons:
        reasons.pop("clxp", None)
    return reasons


def _delegating(name: str) -> Callable[..., Any]:
    scipys, own = getattr(_ndimage, name), getattr(clxp.ndimage, name)

    @wraps(scipys)
    def call(*args: Any, **options: Any) -> Any:
        given = (*args, *options.values())
        # Tests also call these on NumPy's arrays, for the answers that they expect.
        if name != "generate_binary_structure" and not any(type(x) is clxp.Array for x in given):
            return scipys(*args, **options)
        _calls.append(name)
        return own(*args, **options)

    _capabilities[call] = _capabilities[scipys]
    return call


scipy_plugin.conftest._backends_kwargs_from_request = _reasons
for _name in clxp.ndimage.__all__:
    setattr(_ndimage, _name, _delegating(_name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    _calls.clear()
    try:
        yield
    except (Exception, pytest.fail.Exception):
        if any("cupy" in mark.args for mark in item.iter_markers("xfail_xp_backends")):
            pytest.xfail("it fails on CuPy too")
        raise
    finally:
        if not _calls:
            pytest.skip("it calls no function of clxp.ndimage")
