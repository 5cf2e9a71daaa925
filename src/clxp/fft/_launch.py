"""The launches of the transforms along one axis, with their tables and scratch."""

from __future__ import annotations

from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen.group_limits import limits_of, refitted
from clxp._codegen.recording import fetched
from clxp._codegen.routine import BuiltRoutine
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer
from clxp.fft._plan import INT_REACH, Kind, Launch, Packing, Problem, plan
from clxp.fft._tables import Table, TableCache

#: From this many points in all, the time saved soon pays for a kernel compiled for one length.
_SPECIALISED_POINTS: Final = 1 << 19


class Lines(NamedTuple):
    """Transforms of `n` points along the middle one of the three axes of `layout`."""

    dtype: DType
    layout: Layout
    kind: Kind
    inverse: bool
    n: int
    scale: float


def _table(table: Table, dtype: DType, backend: Backend) -> Buffer:
    return TableCache.of(backend).buffer(table, dtype)


@refitted
def _built(backend: Backend, problem: Problem) -> list[tuple[BuiltRoutine, Launch]]:
    dtype, launches = _dtypes.complex_of(problem.dtype), plan(limits_of(backend), problem)
    return [(own.routine.built_for(backend, dtype, **own.macros), own) for own in launches]


def transform_lines(pool: Pool, source: Buffer, reach: int, target: Buffer, lines: Lines) -> None:
    """As part of a plan, transform a buffer of `reach` elements into a dense `target` from `pool`.

    The source is cut or padded with zeros to suit the number of points. It may be `target` itself,
    if it has the result's dtype and layout.
    """
    backend, scratch = pool.backend, pool.backend.pools["device"]
    dtype, (shape, strides, offset), kind, inverse, n, scale = lines
    specialised = shape[0] * n * shape[2] >= _SPECIALISED_POINTS
    traits = offset % 2 == 0, reach > INT_REACH, specialised, source is target
    steps = _built(backend, Problem(kind, inverse, n, scale, dtype, shape, strides, *traits))
    if dtype.kind == "f" and steps[0][1].fields["reads"] == Packing.COMPLEX_POINTS:
        offset //= 2
    dtype = _dtypes.complex_of(dtype)
    for kernels, own in steps:
        tables = [table and fetched(backend, _table, table, dtype) for table in own.tables]
        # A target in the host's memory is too slow to hold the results of earlier passes.
        direct = own is steps[-1][1] or (own.into_target and pool is scratch)
        written = target if direct else scratch.allocate(own.scratch_bytes)
        buffers = [source, written, *tables]
        kernels.launch(own.name, own.groups, own.group_size, buffers, **own.fields, offset=offset)
        source, offset = written, 0
