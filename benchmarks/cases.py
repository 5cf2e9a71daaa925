"""Make each workload's inputs and NumPy's answer for them."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy import HostArray, find_mismatch
from benchmarks.workloads import Workload

_MAX_THREADS = 8
_BYTES_PER_ELEMENT = 100  # what the hungriest reference holds at once, with its inputs


@dataclass(frozen=True)
class Case:
    workload: Workload
    inputs: list[HostArray]
    expected: HostArray

    @property
    def bytes_moved(self) -> int:
        """The bytes of the inputs and of a result, which is not widened as `expected` may be."""
        like = self.inputs[0] if self.expected.dtype.kind in "fc" else self.expected
        return sum(x.nbytes for x in self.inputs) + self.expected.size * like.itemsize

    def find_mismatch(self, result: HostArray) -> str | None:
        return find_mismatch(self.workload.match, result, self.expected, self.inputs)


def prepare(workload: Workload, size: int) -> Case:
    inputs = operands = workload.inputs(size)
    if workload.match.needs_float64_reference:
        operands = [x.astype(np.promote_types(x.dtype, np.float64)) for x in inputs]
    return Case(workload, inputs, np.asarray(workload.run(np, *operands)))


def prepare_all(workloads: Sequence[Workload], size: int) -> Iterator[Case]:
    """Yield the cases in order, preparing several at once: NumPy is slow at a GPU's sizes.

    A whole batch is ready before its first case is yielded, so no thread runs during a timing.
    """
    threads = _affordable_threads(size)
    for start in range(0, len(workloads), threads):
        with ThreadPoolExecutor(threads) as pool:
            batch = list(pool.map(lambda w: prepare(w, size), workloads[start : start + threads]))
        while batch:
            yield batch.pop(0)


def _affordable_threads(size: int) -> int:
    if not hasattr(os, "sysconf"):
        return 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    fit_in_memory = memory // 2 // (size * _BYTES_PER_ELEMENT)
    return max(1, min(_MAX_THREADS, os.cpu_count() or 1, fit_in_memory))
