"""Each test runs on exact, fresh buffers, within the limits, and fails if Oclgrind reports."""

import os
import re
from pathlib import Path

import pyopencl as cl
import pytest

import clxp as xp
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.programs import Compiler
from tests.conftest import new_device
from tests.limited import limited
from tests.simulated.devices import DEVICES

STAND_INS = Path(__file__).with_name("stand_ins.cl").read_text()


@pytest.fixture(scope="session", autouse=True)
def launched():
    """Watch allocations and launches. Return the kernels so far, each as its name and source."""
    build, launch = Compiler.build, Backend.launch
    sources, kernels = {}, set()
    # Oclgrind takes a buffer for initialised if a freed one had its number, so none is freed. The
    # first takes the number of the one with which the device was probed.
    kept = [cl.Buffer(xp.default_device().queue.context, cl.mem_flags.READ_WRITE, 4)]

    def allocate(pool, nbytes):
        kept.append(cl.Buffer(pool.backend.context, cl.mem_flags.READ_WRITE, nbytes))
        return kept[-1]

    def noted_build(compiler, source):
        kept.append(program := build(compiler, STAND_INS + source))
        sources[program.int_ptr] = source
        return program

    def noted_launch(backend, kernel, label, groups, group_size, args, receipt):
        kept.append(args)
        launch(backend, kernel, label, groups, group_size, args, receipt)
        program = kernel.get_info(cl.kernel_info.PROGRAM)
        kernels.add((kernel.function_name, sources[program.int_ptr]))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pool, "allocate", allocate)
        patch.setattr(Compiler, "build", noted_build)
        patch.setattr(Backend, "launch", noted_launch)
        with limited(**DEVICES[os.environ["SIMULATED"]].limits):
            yield kernels


@pytest.fixture(scope="session")
def fusing(launched):
    return new_device()


@pytest.fixture(scope="session")
def generic(launched):
    return new_device(CLXP_FUSION="never")


@pytest.fixture(autouse=True)
def reports(fusing, generic, capfd):
    """Return a function that takes what Oclgrind has reported. Nothing may be left at the end."""

    def take():
        for device in (fusing, generic):
            device.queue.finish()
        return re.sub(r"\d+ (warning|error)s? generated.\n", "", capfd.readouterr().err)

    with xp.use_device(fusing):
        yield take
    if left := take():
        pytest.fail(f"Oclgrind reports:\n{left[:3000]}", pytrace=False)
