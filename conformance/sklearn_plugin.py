"""The pytest plugin that points scikit-learn's array API tests at clxp, and drops the others."""

from collections.abc import Iterator
from typing import Any

import pytest
from sklearn.utils import _array_api

import clxp
from conformance.plugin import keep_only


def _namespaces(include_numpy_namespaces: bool = True) -> Iterator[str]:
    yield "clxp"


def _combinations(include_numpy_namespaces: bool = True) -> Iterator[tuple[str, None, str]]:
    if clxp.default_device().has_float64:
        yield "clxp", None, "float64"
    yield "clxp", None, "float32"


def _mixed_inputs() -> Iterator[tuple[Any, Any, str]]:
    own, host = (_array_api.NamespaceAndDevice(name, None) for name in ("clxp", "numpy"))
    yield own, host, "clxp to numpy"
    yield host, own, "numpy to clxp"


# At import, before the test modules and the estimator checks bind these names.
_array_api.yield_namespaces = _namespaces
_array_api.yield_namespace_device_dtype_combinations = _combinations
_array_api.yield_mixed_namespace_input_permutations = _mixed_inputs


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    keep_only(config, items, lambda item: "clxp" in item.name.partition("[")[2])
