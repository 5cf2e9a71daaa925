"""Running a plan."""

from __future__ import annotations

from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen.group_limits import limits_of, refitted
from clxp._codegen.routine import Prepared
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer
from clxp.fft._plan import INT_REACH, Kind, Launch, Packing, Problem, plan
from clxp.fft._tables import TableCache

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


def _problem(lines: Lines, overwrites: bool) -> Problem:
    dtype, layout, kind, inverse, n, scale = lines
    shape, strides, offset = layout
    specialised = shape[0] * n * shape[2] >= _SPECIALISED_POINTS
    far = layout.span()[1] >= INT_REACH
    traits = offset % 2 == 0, far, specialised, overwrites
    return Problem(kind, inverse, n, scale, dtype, shape, strides, *traits)


@refitted
def _prepare(backend: Backend, problem: Problem) -> list[tuple[Prepared, Launch]]:
    dtype, steps = _dtypes.complex_of(problem.dtype), []
    for own in plan(limits_of(backend), problem):
        kernels, pointers = own.routine.built_for(backend, dtype, **own.macros), 2 + len(own.tables)
        start = kernels.prepare(own.name, own.groups, own.group_size, pointers, 1, **own.fields)
        steps.append((start, own))
    return steps


def plan_lines(backend: Backend, lines: Lines, overwrites: bool) -> None:
    """Ask for the kernels that `transform_lines` will launch."""
    _prepare(backend, _problem(lines, overwrites))


def transform_lines(pool: Pool, source: Buffer, target: Buffer, lines: Lines) -> None:
    """Transform into a dense `target` from `pool`, with the lock held.

    The source is cut or padded with zeros to suit the number of points. It may be `target` itself,
    if it has the result's dtype and layout.
    """
    backend, scratch = pool.backend, pool.backend.pools["device"]
    dtype, offset, problem = lines.dtype, lines.layout.offset, _problem(lines, source is target)
    steps = backend.plans.get(problem)
    if steps is None:
        steps = _prepare(backend, problem)
        backend.remember(problem, steps)
    if dtype.kind == "f" and steps[0][1].fields["reads"] == Packing.COMPLEX_POINTS:
        offset //= 2
    dtype, cache = _dtypes.complex_of(dtype), TableCache.of(backend)
    for start, launch in steps:
        tables = [table and cache.buffer(table, dtype) for table in launch.tables]
        # A target in the host's memory is too slow to hold the results of earlier passes.
        direct = launch is steps[-1][1] or (launch.into_target and pool is scratch)
        written = target if direct else scratch.allocate(launch.scratch_bytes)
        start([source, written, *tables], [offset])
        source, offset = written, 0
