"""The pytest plugin that points SciPy's `xp` tests at clxp, and drops the others.

SciPy's skips and xfails for array-api-strict apply. With XP_GPU=1, so do its skips of functions
that go through NumPy.
"""

import os
from importlib import import_module
from typing import Any

import pytest

import clxp
from conformance.plugin import keep_only

pytest.register_assert_rewrite("scipy.conftest")
conftest: Any = import_module("scipy.conftest")
scipy_reasons = conftest._backends_kwargs_from_request


def _reasons(request: pytest.FixtureRequest, skip_or_xfail: str) -> Any:
    reasons = scipy_reasons(request, skip_or_xfail)
    if "array_api_strict" in reasons:
        reasons.setdefault("clxp", reasons["array_api_strict"])
    return reasons


def _devices(xp: Any) -> list[Any]:
    # SciPy's own fixture adds a list to `devices()`, which is a tuple in the 2025.12 standard.
    return [*xp.__array_namespace_info__().devices(), None]


# At import, before pytest reads the fixtures of SciPy's conftest.
conftest.xp_known_backends.add("clxp")
if os.environ.get("XP_GPU") == "1":
    conftest.xp_skip_cpu_only_backends.add("clxp")
conftest._backends_kwargs_from_request = _reasons
_backend = pytest.param(clxp, id="clxp", marks=pytest.mark.array_api_backends)
conftest.xp = pytest.fixture(params=[_backend], name="xp")(conftest.xp.__wrapped__)
conftest.devices = pytest.fixture(name="devices")(_devices)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    keep_only(config, items, lambda item: bool(item.get_closest_marker("array_api_backends")))
