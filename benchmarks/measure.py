"""Run one workload on each library: time it and check its result."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.accuracy import HostArray
from benchmarks.cases import Case
from benchmarks.inputs import SharedGenerator
from benchmarks.libraries import Clxp, Library
from benchmarks.pipelines import import_consumers
from benchmarks.results import Measurement
from benchmarks.timing import time_kernels, time_repeats, warm_up_clxp
from benchmarks.workloads import (
    CPU_SIZE,
    SMALLEST_SIZE,
    Array,
    Computation,
    Interface,
    NotRunnableError,
    Workload,
    uniform,
)

_KEPT_UPLOADS = 6  # per library


class Uploads:
    """The inputs that each library was given last, which the next workloads often share."""

    def __init__(self) -> None:
        # The host array is kept so that no other takes its address.
        self._kept: dict[Library, dict[tuple[Any, ...], tuple[HostArray, Array]]] = {}

    def get(self, library: Library, host: HostArray) -> Array:
        kept = self._kept.setdefault(library, {})
        key = (host.ctypes.data, host.shape, host.strides, host.dtype)
        kept[key] = _, array = kept.pop(key) if key in kept else (host, library.upload(host))
        library.wait(array)
        if len(kept) > _KEPT_UPLOADS:
            del kept[next(iter(kept))]
        return array


def why_unavailable(library: Clxp, workload: Workload) -> str | None:
    """Say what the device or the environment lacks for `workload`."""
    if workload.is_pipeline:
        try:
            import_consumers()
        except ModuleNotFoundError as error:
            return f"{error}; install clxp with its [benchmarks] extra"
    inputs = workload.inputs(SMALLEST_SIZE)
    if not library.device.has_float64 and any(x.dtype == np.float64 for x in inputs):
        return "the device has no float64"
    return None


def measure(
    libraries: Sequence[Library], case: Case, budget: float, uploads: Uploads
) -> list[Measurement | str]:
    """Return each library's measurement, or why it has none. No library's error escapes.

    They are timed one at a time, and then their results are fetched and checked all at once.
    """

    def attempt(step: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except Exception as error:  # a gap in a library surfaces as any error
            first_line = str(error).strip().partition("\n")[0]
            is_refusal = isinstance(error, NotRunnableError)
            return first_line if is_refusal else f"{type(error).__name__}: {first_line}"

    def check(library: Library, outcome: tuple[Measurement, Array] | str) -> Measurement | str:
        if isinstance(outcome, str):
            return outcome
        measurement, result = outcome
        on_host = case.workload.interface is Interface.DOWNLOAD
        mismatch = case.find_mismatch(result if on_host else library.download(result))
        return replace(measurement, mismatch=mismatch)

    outcomes = []
    for library in libraries:
        outcomes.append(attempt(_time_fastest_way, library, case, budget, uploads))
        gc.collect()
        with suppress(Exception):  # a library that has lost its device fails here too
            library.release_memory()
    with ThreadPoolExecutor(len(libraries)) as pool:
        return list(pool.map(attempt, [check] * len(libraries), libraries, outcomes))


def measure_copy_bandwidth(library: Clxp, size: int, budget: float) -> float:
    """Return the bytes read plus written per second by a large copy on clxp's device."""
    x = library.upload(uniform(SharedGenerator(0), max(size, CPU_SIZE)))
    copy = library.bind(lambda xp, x: xp.asarray(x, copy=True).finish())
    warm_up_clxp(lambda: copy(x))
    timing, _ = time_repeats(lambda: copy(x), budget)
    return float(2 * x.nbytes / timing.seconds)


def _time_fastest_way(
    library: Library, case: Case, budget: float, uploads: Uploads
) -> tuple[Measurement, Array]:
    workload = case.workload
    if reason := library.refusal(workload):
        raise NotRunnableError(reason)
    ways = library.ways_to_run(workload.computation(case.size), workload.interface)
    from_host = workload.interface is Interface.UPLOAD
    operands = case.inputs if from_host else [uploads.get(library, x) for x in case.inputs]
    waits = workload.interface is not Interface.DOWNLOAD

    def time_way(function: Computation) -> tuple[Measurement, Array]:
        def call() -> Array:
            result = function(*operands)
            if waits:
                library.wait(result)
            return result

        measurement, result = _time(library, call, budget)
        if isinstance(library, Clxp) and workload.is_application:  # tracing would slow the timing
            measurement = replace(measurement, kernel_seconds=time_kernels(call))
        return measurement, result

    return min(map(time_way, ways), key=lambda outcome: outcome[0].timing.seconds)


def _time(library: Library, call: Callable[[], Array], budget: float) -> tuple[Measurement, Array]:
    """Return a measurement that is not checked yet, and the last result of those it timed."""
    if isinstance(library, Clxp):
        kernels, peak_bytes, warm_seconds = warm_up_clxp(call)
        timing, result = time_repeats(call, budget, warm_seconds)
        return Measurement(timing, None, kernels, peak_bytes), result
    if library.needs_warm_up:
        call()
    read_peak = library.watch_memory()
    timing, result = time_repeats(call, budget)
    return Measurement(timing, None, None, read_peak()), result
