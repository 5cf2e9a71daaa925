"""Make each workload's inputs and NumPy's answer for them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np

from benchmarks.accuracy import HostArray, find_mismatch
from benchmarks.libraries import Library
from benchmarks.threads import CORES, SLAB, map_slabs
from benchmarks.workloads import GPU_SIZE, Interface, Workload

_MAX_ELEMENTS = 16 * GPU_SIZE  # over the cases that are prepared at once
_MAX_SAVED_BYTES = 2**24
_BYTES_PER_ELEMENT = 32  # more than the references of a batch hold at once, on average
_BLAS = Lock()  # it has threads of its own
_JUDGE = Lock()  # its device holds one reference's temporaries at a time


@dataclass(frozen=True)
class Case:
    workload: Workload
    size: int
    inputs: list[HostArray]
    expected: HostArray

    @property
    def bytes_moved(self) -> int:
        """The bytes of the inputs and of a result, which is not widened as `expected` may be."""
        like = self.inputs[0] if self.inputs and self.expected.dtype.kind in "fc" else self.expected
        return sum(x.nbytes for x in self.inputs) + self.expected.size * like.itemsize

    def find_mismatch(self, result: HostArray) -> str | None:
        return find_mismatch(self.workload.match, result, self.expected, self.inputs)


def prepare(
    workload: Workload,
    size: int,
    references: Path | None = None,
    on_inputs: Callable[[Workload, list[HostArray]], None] = lambda workload, inputs: None,
    judge: Library | None = None,
) -> Case:
    """Make the case. A small answer is read from the folder `references`, or else saved there.

    NumPy gives the answer, unless there is a `judge` that can.
    """
    turn = _BLAS if workload.calls_blas else nullcontext()
    with turn:
        inputs = workload.inputs(size)
    on_inputs(workload, inputs)
    path = references / f"{workload.name}-{size}.npy" if references else None
    if path and path.exists():
        return Case(workload, size, inputs, np.load(path))
    if judge and workload.is_plain:
        with _JUDGE, suppress(Exception):  # a gap in a library surfaces as any error
            return Case(workload, size, inputs, _answer_of(judge, workload, inputs))
    with turn:
        expected = (_answer_by_rows if workload.by_rows else _answer)(workload, size, inputs)
    if path and expected.nbytes <= _MAX_SAVED_BYTES:
        np.save(path, expected)
    return Case(workload, size, inputs, expected)


def prepare_all(
    wanted: Sequence[tuple[Workload, int]],
    references: Path | None,
    compilers: Sequence[Callable[[Workload, list[HostArray]], None]],
    judge: Library | None = None,
) -> Iterator[Case]:
    """Yield a case per workload and size, preparing several at once: NumPy is slow at GPU sizes.

    Meanwhile, each of `compilers` gets each workload and its inputs. A whole batch is ready before
    its first case is yielded, so no thread runs during a timing.
    """

    def compile_ahead(workload: Workload, inputs: list[HostArray]) -> None:
        for compiler in compilers:
            compiling.submit(compiler, workload, inputs)  # an error comes again in the real run

    for batch in _batches(wanted):
        with ThreadPoolExecutor(CORES) as compiling, ThreadPoolExecutor(CORES) as pool:
            cases = [
                pool.submit(prepare, *pair, references, compile_ahead, judge) for pair in batch
            ]
        while cases:
            yield cases.pop(0).result()


def _answer(workload: Workload, size: int, inputs: list[HostArray]) -> HostArray:
    if workload.interface.is_transfer:
        return inputs[0]
    operands = list(map(_widened, inputs)) if workload.match.needs_float64_reference else inputs
    if workload.is_pipeline:
        # NumPy sums pairwise only along contiguous axes. Otherwise its sums of a million rows
        # drift enough to move a p-value by the whole tolerance.
        operands = list(map(np.asfortranarray, operands))
    first = np.random.default_rng(0) if workload.interface is Interface.RANDOM else np
    return np.asarray((workload.built_in or workload).computation(size)(first, *operands))


def _answer_of(judge: Library, workload: Workload, inputs: list[HostArray]) -> HostArray:
    operands = map(_widened, inputs) if workload.match.needs_float64_reference else inputs
    try:
        return judge.download(judge.bind(workload.run)(*map(judge.upload, operands)))
    finally:
        judge.release_memory()


def _answer_by_rows(workload: Workload, size: int, inputs: list[HostArray]) -> HostArray:
    cut, whole, length = inputs[: workload.by_rows], inputs[workload.by_rows :], len(inputs[0])

    def answer(rows: slice) -> HostArray:
        return _answer(workload, size, [*(x[rows] for x in cut), *whole])

    def fill(rows: slice) -> None:
        expected[rows] = answer(rows)

    first = answer(slice(1))
    expected = np.empty((length, *first.shape[1:]), first.dtype)
    map_slabs(fill, length, max(1, SLAB * length // size))
    return expected


def _batches(wanted: Sequence[tuple[Workload, int]]) -> Iterator[list[tuple[Workload, int]]]:
    batch: list[tuple[Workload, int]] = []
    affordable = _affordable_elements()
    for workload, size in wanted:
        # Run side by side on many cores, the pipelines give wrong answers that vary by run.
        if batch and (workload.is_pipeline or size + sum(n for _, n in batch) > affordable):
            yield batch
            batch = []
        batch.append((workload, size))
    yield batch


def _widened(x: HostArray) -> HostArray:
    if x.dtype.kind not in "fc":
        return x
    return x.astype(np.promote_types(x.dtype, np.float64), copy=False)


def _affordable_elements() -> int:
    if not hasattr(os, "sysconf"):
        return 0
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(_MAX_ELEMENTS, memory // 2 // _BYTES_PER_ELEMENT)
