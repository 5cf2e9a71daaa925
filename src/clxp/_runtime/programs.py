"""Building OpenCL C into kernels, once per machine, and bounding the memory that they hold."""

from __future__ import annotations

from collections import OrderedDict
from contextvars import Context
from functools import partial
from itertools import count
from typing import Any, Final, TypeAlias
from weakref import ref

import numpy as np
import pyopencl as cl

from clxp._runtime import counters, releasing, workers
from clxp._runtime.disk_cache import DiskCache
from clxp._runtime.loop_guard import guarded
from clxp._runtime.quirks import quirks_of
from clxp._runtime.workers import Job

BuiltProgram: TypeAlias = cl.Program

# How many programs the drivers hold for the whole process. On Intel's CPU runtime one takes 2.8 MB
# if it was compiled, and 0.7 MB if it was loaded. Many are never needed again, so new ones get few
# places, and do not push out those that were released and have come back.
_MOST_NEW: Final = 32
_MOST_RETURNED: Final = 512
# How many binaries a compiler keeps if the disk cache does not take them. Each has tens of kB.
_MOST_UNSAVED: Final = 1024
# How many built programs a compiler keeps for their first use. Older ones are loaded again.
_MOST_UNCLAIMED: Final = 32

#: Orders the uses of programs.
ticks: Final = count()


class BuildError(RuntimeError):
    """The driver could not build a program. `log` is what its compiler said."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class Compiler:
    """Builds programs for one device, through the disk cache.

    Any thread may `build`: OpenCL's calls are thread-safe but for those that change a kernel, and
    pyopencl lets go of the GIL meanwhile. The other methods are called with the lock held.
    """

    def __init__(self, context: cl.Context, device: cl.Device, cache: DiskCache) -> None:
        self._context = context
        self._device = device
        self._cache = cache
        self._unsaved: OrderedDict[str, bytes] = OrderedDict()
        self._quirks = quirks = quirks_of(device)
        self.guards_loops = quirks.cuts_loops
        threads = workers.SERIAL if quirks.builds_in_turn else workers.PARALLEL
        self.workers = workers.NOBODY if quirks.builds_on_one_thread else threads
        #: The builds whose programs nobody has taken yet, by source.
        self._started: dict[str, Job] = {}
        #: Builds that pending nodes will have to wait for; kept by the caller.
        self.awaited: list[Job] = []
        self._options = "-w"
        rounds = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        if rounds or quirks.rounds_unannounced:
            self._options += " -cl-fp32-correctly-rounded-divide-sqrt"
        if quirks.needs_unoptimised:
            self._options += " -cl-opt-disable"
        # A CPU driver compiles for the processor's instruction set, which its name may not reveal.
        target = f"{device.name} {device.native_vector_width_float}{quirks.preamble}"
        self._identity = (device.platform.version, device.driver_version, target, self._options)

    def is_cached(self, source: str) -> bool:
        key = self._cache.key(source, *self._identity)
        return key in self._unsaved or key in self._cache

    def start(self, source: str) -> Job | None:
        """Return the compile of `source` on a worker, or None if it only has to be loaded."""
        job = self._started.get(source)
        if job is not None:
            job.workers.hire()  # Ctrl-C may have come before its thread did.
        elif not self.is_cached(source):
            done = [own for own, other in self._started.items() if other.is_done]
            for own in done[:-_MOST_UNCLAIMED]:
                del self._started[own]
            job = self._started[source] = self.workers.submit(partial(self.build, source))
            counters.count("compiles")
        return job

    def obtain(self, source: str) -> cl.Program:
        """Like `build`, but a compile is left to a worker, so Ctrl-C can end the wait for it."""
        if source in self._started and self._started[source].error:
            del self._started[source]  # What made it fail back then may have passed.
        job = self.start(source)
        if job is None:
            return self.build(source)
        is_done = job.wait()
        is_mine = self._started.pop(source, None) is job
        # The compile has been counted, so no profile is shown this call.
        return job.take() if is_done and is_mine else Context().run(self.build, source)

    def build(self, source: str) -> cl.Program:
        key = self._cache.key(source, *self._identity)
        binary = self._cache.load(key) or self._unsaved.get(key)
        if binary is not None:
            try:
                return self._build(self._context, [self._device], [binary])
            except (cl.Error, BuildError):
                pass  # The driver no longer takes its own binary, so it is built anew.
        mended = self._quirks.preamble + (guarded(source) if self.guards_loops else source)
        program = self._build(self._context, mended)
        counters.count("compiles")
        position = program.get_info(cl.program_info.DEVICES).index(self._device)  # type: ignore[attr-defined]
        self._save(key, program.get_info(cl.program_info.BINARIES)[position])  # type: ignore[index]
        return program

    def _save(self, key: str, binary: bytes) -> None:
        self._cache.save(key, binary)
        if key not in self._cache:
            self._unsaved[key] = binary
            if len(self._unsaved) > _MOST_UNSAVED:
                self._unsaved.popitem(last=False)

    def _build(self, *origin: Any) -> cl.Program:
        # This bypasses pyopencl's own cache, which would double ours, and its warning of a log
        # that is not empty, which no thread can silence for itself alone.
        program: Any = cl._cl._Program(*origin)
        wrapper = cl.Program(program)
        if self._quirks.releases_unguarded:
            releasing.keep(wrapper, program)
        options, _ = cl.Program._process_build_options(self._context, self._options)
        try:
            program._build(options=options, devices=[self._device])
        except cl.Error as error:
            log = program.get_build_info(self._device, cl.program_build_info.LOG).strip()
            message = f"{self._device.name} could not build a kernel: {error}\n\n{log}"
            raise BuildError(message.strip(), log or str(error)) from None
        return wrapper


class ReleasableProgram:
    """A program that the driver holds only while it is among those used last.

    Nothing else keeps its driver objects, so plans may keep this. Use it with the lock held.
    It is built when it is first needed, or from the call of `start` on.
    """

    __slots__ = ("__weakref__", "_built", "_compiler", "_is_new", "_source", "kernels", "last_use")

    def __init__(self, compiler: Compiler, source: str) -> None:
        self._compiler = compiler
        self._source = source
        self._built: cl.Program | None = None
        #: Those that are ready to launch, by name.
        self.kernels: dict[str, Any] = {}
        self._is_new = True

    def is_cached(self) -> bool:
        return self._compiler.is_cached(self._source)

    def start(self) -> Job | None:
        """Return its compile on a worker, or None if it needs none."""
        return self._compiler.start(self._source) if self._is_new else None

    def built(self) -> cl.Program:
        if self._is_new:
            return self._load(_new, _MOST_NEW)
        return self._built or self._load(_returned, _MOST_RETURNED)

    def load_kernel(self, name: str, pointers: int, struct_bytes: int) -> cl.Kernel:
        may_be_guarded = self._compiler.guards_loops
        kernel = make_kernel(self.built(), name, pointers, struct_bytes, may_be_guarded)
        self.kernels[name] = kernel
        return kernel

    def new_kernel(self, name: str) -> cl.Kernel:
        return _kernel_of(self.built(), name)

    def _load(self, group: list[ref[ReleasableProgram]], most: int) -> cl.Program:
        built = self._compiler.obtain(self._source)
        held = [p for reference in group if (p := reference()) and p._built]
        held.sort(key=lambda program: program.last_use, reverse=True)
        for program in held[most - 1 :]:
            # A driver keeps what its queued launches need until they have run.
            program.kernels.clear()
            program._built = None
        releasing.release_unused()
        self.last_use = next(ticks)
        group[:] = map(ref, [*held[: most - 1], self])
        self._built, self._is_new = built, False
        return built


# The references are weak, since a program keeps its context alive.
_new: Final[list[ref[ReleasableProgram]]] = []
_returned: Final[list[ref[ReleasableProgram]]] = []


def _kernel_of(program: cl.Program, name: str) -> cl.Kernel:
    # Given the wrapper, pyopencl runs its `__getattr__` and drops any error, even Ctrl-C.
    return cl.Kernel(program._get_prg(), name)


def make_kernel(
    program: cl.Program, name: str, pointers: int, struct_bytes: int, may_be_guarded: bool = False
) -> cl.Kernel:
    """Return a kernel that takes `pointers` buffers and then, unless it is empty, one struct.

    If it `may_be_guarded`, the flag of `loop_guard.py` may follow.
    """
    kernel = _kernel_of(program, name)
    # Without declared types pyopencl takes ten times as long to set a struct.
    struct = [np.dtype((np.void, struct_bytes))] if struct_bytes else []
    flag = [None] if may_be_guarded and kernel.num_args > pointers + len(struct) else []
    kernel.set_scalar_arg_dtypes([None] * pointers + struct + flag)
    return kernel
