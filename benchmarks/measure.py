"""Run one workload on one library: time it and check its result."""

import gc
from collections.abc import Callable

import numpy as np

import clxp
from benchmarks.accuracy import HostArray
from benchmarks.cases import Case
from benchmarks.libraries import Clxp, Library
from benchmarks.results import Measurement
from benchmarks.timing import time_repeats, warm_up_clxp
from benchmarks.workloads import CPU_SIZE, SMALLEST_SIZE, Array, Computation, Workload


def why_unavailable(library: Clxp, workload: Workload) -> str | None:
    """Say what clxp lacks for `workload`, by trying it on small inputs. Other errors propagate."""
    inputs = workload.inputs(SMALLEST_SIZE)
    if not library.device.has_float64 and any(x.dtype == np.float64 for x in inputs):
        return "the device has no float64"
    try:
        workload.run(library.xp, *map(library.upload, inputs))
    except NotImplementedError as error:
        return str(error) or "not implemented"
    except AttributeError as error:
        owner = getattr(error.obj, "__name__", None)
        if owner not in ("clxp", "clxp.linalg", "clxp.fft"):
            raise
        return f"{owner} has no {error.name}"
    except TypeError as error:
        if "for @" not in str(error):
            raise
        return "clxp has no @"
    return None


def measure(library: Library, case: Case, budget: float) -> Measurement | None:
    """Return None if the library refuses this kind of workload."""
    try:
        return _measure(library, case, budget)
    except library.not_runnable:
        return None
    finally:
        gc.collect()
        library.release_memory()


def measure_copy_bandwidth(library: Clxp, size: int, budget: float) -> float:
    """Return the bytes read plus written per second by a large copy on clxp's device."""
    host = np.random.default_rng(0).random(max(size, CPU_SIZE), dtype=np.float32)
    call = _finishing_call(library, lambda xp, x: xp.asarray(x, copy=True), [host])
    warm_up_clxp(call)
    return 2 * host.nbytes / time_repeats(call, budget).seconds


def _measure(library: Library, case: Case, budget: float) -> Measurement:
    call = _finishing_call(library, case.workload.run, case.inputs)
    if isinstance(library, Clxp):
        warm_up_clxp(call)
    else:
        call()
    timing = time_repeats(call, budget)
    # The run that is checked comes last, so that it uses the kernels that were timed.
    with clxp.profile() as profile:
        result = call()
    mismatch = case.find_mismatch(library.download(result))
    if isinstance(library, Clxp):
        return Measurement(timing, mismatch, profile.kernels, profile.peak_bytes)
    return Measurement(timing, mismatch)


def _finishing_call(
    library: Library, computation: Computation, inputs: list[HostArray]
) -> Callable[[], Array]:
    """Put the inputs on the device, and return a call that computes the result and waits."""
    operands = [library.upload(x) for x in inputs]
    for operand in operands:
        library.wait(operand)
    function = library.bind(computation)

    def call() -> Array:
        result = function(*operands)
        library.wait(result)
        return result

    return call
