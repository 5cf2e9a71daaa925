import functools
import os
import random
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
import pyopencl as cl
import pytest

import clxp
from clxp._runtime.workers import finish_builds
from tests.limited import SMALL, limited

# SciPy reads this once, when it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"


def pytest_addoption(parser):
    parser.addoption(
        "--share",
        default="1/1",
        metavar="K/N",
        help="run every test, but on only the K-th of N shares of its parameter sets",
    )
    parser.addoption(
        "--thin",
        action="store_true",
        help="share out whole tests too, so that one with few parameter sets may not run",
    )
    parser.addoption(
        "--small-device",
        action="store_true",
        help="lower every device's limits, and fail a launch or an allocation that exceeds one",
    )


def pytest_configure(config):
    if config.getoption("--small-device"):
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(limited(**SMALL))
        for_children = str(Path(__file__).with_name("small_device"))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("PYTHONPATH", for_children, prepend=os.pathsep)


def pytest_collection_modifyitems(config, items):
    share, shares = map(int, config.getoption("--share").split("/"))
    thin, cases = config.getoption("--thin"), defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("::" if thin else "[")[0]].append(item)
    kept = set()
    for name, group in cases.items():
        (chance := random.Random(name)).shuffle(group)
        first = (share + chance.randrange(shares)) % shares if thin else (share - 1) % len(group)
        kept.update(group[first::shares])
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


@pytest.fixture(autouse=True)
def no_builds_left():
    """A test's builds end with it, so that they meet no other test's patches or environment."""
    yield
    finish_builds()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def new_device(**settings):
    """Return a device on a new queue of the default device's hardware, with other settings."""
    queue = clxp.default_device().queue
    # Intel's threads read the real environment at each launch, and crash if it moves under them.
    with mock.patch.object(os, "environ", os.environ | settings):
        return clxp.Device(cl.CommandQueue(queue.context, queue.device))


@pytest.fixture(scope="session")
def device_with():
    """Like `new_device`, but tests that ask for the same settings share a device."""
    return functools.cache(new_device)


@pytest.fixture
def cold_device(tmp_path):
    """A device that fuses as by default, and has never compiled anything."""
    return new_device(CLXP_FUSION="auto", CLXP_CACHE_DIR=str(tmp_path / "kernels"))


@pytest.fixture(scope="session")
def auto(device_with):
    """A device on which a large table of small cases compiles few kernels."""
    return device_with(CLXP_FUSION="auto")


@pytest.fixture
def few_compiles(auto):
    """Make `auto` the default device."""
    with clxp.use_device(auto):
        yield
