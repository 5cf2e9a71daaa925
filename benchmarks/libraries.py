"""One adapter per library: how to move arrays, run a workload and wait for its result."""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

import clxp
from benchmarks import generators
from benchmarks.accuracy import HostArray
from benchmarks.threads import CORES
from benchmarks.workloads import (
    SMALLEST_SIZE,
    Array,
    Computation,
    Interface,
    Namespace,
    NotRunnableError,
    Workload,
)


class NoDeviceError(Exception):
    """The library is installed, but has no device of the kind that clxp runs on."""


class Library:
    """The defaults suit an eager library that computes on the host."""

    name: ClassVar[str]
    xp: Namespace
    kernels: Namespace = None  # what holds its ElementwiseKernel and ReductionKernel
    version: str
    device_name = "cpu"
    skipped_groups: tuple[str, ...] = ()
    needs_warm_up = True

    def upload(self, host: HostArray) -> Array:
        return host

    def download(self, array: Array) -> HostArray:
        return np.asarray(array)

    def copier(self, interface: Interface) -> Computation:
        """Return the function that copies a NumPy array to the device, or back."""
        return self.upload if interface is Interface.UPLOAD else self.download

    def compile_ahead(self, workload: Workload, inputs: list[HostArray], limit: float) -> None:
        """Shorten the first run of a workload. Several threads call this at once.

        A library that can stop its compiler does so after `limit` seconds, and then refuses it.
        """

    def refusal(self, workload: Workload) -> str | None:
        """Say why the workload is not worth trying."""
        return f"it runs no {workload.group}" if workload.group in self.skipped_groups else None

    def new_generators(self) -> list[Namespace]:
        """Return one for each of the library's ways to draw random numbers."""
        return []

    def bind(self, computation: Computation) -> Computation:
        """Return `computation` as a function of the input arrays alone."""
        return partial(computation, self.xp)

    def ways_to_run(self, computation: Computation, interface: Interface) -> list[Computation]:
        """Return functions of the input arrays alone, of which the fastest counts."""
        if interface is Interface.STANDARD:
            return [self.bind(computation)]
        if interface.is_transfer:
            return [partial(computation, self.copier(interface))]
        owners = self.new_generators() if interface is Interface.RANDOM else [self.kernels]
        if all(owner is None for owner in owners):
            raise NotRunnableError(f"it has no {interface.value}")
        return [partial(computation, owner) for owner in owners]

    def wait(self, array: Array) -> None:
        """Return once `array` has been computed."""

    def watch_memory(self) -> Callable[[], int | None]:
        """Return a function that gives the peak of device memory above its use now, or None."""
        return lambda: None

    def release_memory(self) -> None:
        """Hand pooled device memory back, so that the next library can use it."""


class Clxp(Library):
    name = "clxp"

    def __init__(self, device: clxp.Device) -> None:
        self.xp, self.kernels, self.version = clxp, clxp, clxp.__version__
        self.device, self.device_name = device, device.name

    def new_generators(self) -> list[Namespace]:
        return [clxp.random.default_rng(generators.SEED, device=self.device)]

    def upload(self, host: HostArray) -> Array:
        return clxp.asarray(host, device=self.device)

    def download(self, array: Array) -> HostArray:
        return clxp.asnumpy(array)

    def bind(self, computation: Computation) -> Computation:
        if self.device == clxp.default_device():
            return super().bind(computation)

        def run(*operands: Array) -> Array:
            with clxp.use_device(self.device):  # SciPy makes some arrays without naming a device
                return computation(clxp, *operands)

        return run

    def wait(self, array: Array) -> None:
        array.finish()


class NumPy(Library):
    name = "numpy"
    needs_warm_up = False  # it compiles nothing, and a median drops a cold first run

    def __init__(self, device: clxp.Device) -> None:
        self.xp, self.version = np, np.__version__

    def copier(self, interface: Interface) -> Computation:
        return np.copy

    def new_generators(self) -> list[Namespace]:
        return [np.random.default_rng(generators.SEED)]


class Jax(Library):
    name = "jax"
    # Pipelines read values, which jax.jit cannot trace. JAX keeps the host copy of an array.
    skipped_groups = ("pipelines", "transfers", "numpy")

    def __init__(self, device: clxp.Device) -> None:
        # JAX otherwise takes three quarters of the GPU's memory at once. Its pool still grows to
        # the largest workload and cannot be emptied; running without one would slow JAX down.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self._jax = jax = import_module("jax")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")  # no tf32
        try:
            self._device = jax.devices(device.kind)[0]
        except RuntimeError as error:
            raise NoDeviceError(f"it finds no {device.kind}") from error
        self.xp, self.version = import_module("jax.numpy"), jax.__version__
        self.device_name = self._device.device_kind
        self._jitted: dict[Computation, Any] = {}

    def compile_ahead(self, workload: Workload, inputs: list[HostArray], limit: float) -> None:
        jax = self._jax
        place = jax.sharding.SingleDeviceSharding(self._device)
        shapes = [jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=place) for x in inputs]
        self._jit(workload.run).lower(*shapes).compile()  # a later call finds it in JAX's cache

    def _jit(self, computation: Computation) -> Any:
        return self._jitted.setdefault(computation, self._jax.jit(super().bind(computation)))

    def new_generators(self) -> list[Namespace]:
        return [generators.of_jax(self._device)]

    def upload(self, host: HostArray) -> Array:
        return self._jax.device_put(host, self._device)

    def bind(self, computation: Computation) -> Computation:
        jitted: Computation = self._jit(computation)
        return jitted

    def wait(self, array: Array) -> None:
        array.block_until_ready()


class CuPy(Library):
    name = "cupy"

    def __init__(self, device: clxp.Device) -> None:
        if device.kind != "gpu":
            raise NoDeviceError("it runs only on a gpu")
        os.environ["CUPY_TF32"] = "0"
        self._cupy = self.kernels = cupy = import_module("cupy")
        if not cupy.cuda.is_available():
            raise NoDeviceError("it finds no gpu")
        self.xp, self.version = import_module("array_api_compat.cupy"), cupy.__version__
        self._device = cupy.cuda.Device()
        self.device_name = cupy.cuda.runtime.getDeviceProperties(self._device.id)["name"].decode()

    def compile_ahead(self, workload: Workload, inputs: list[HostArray], limit: float) -> None:
        # Its kernels are keyed on dtypes and ranks, which small inputs share.
        if not workload.calls_blas:
            workload.run(self.xp, *map(self.upload, workload.inputs(SMALLEST_SIZE)))

    def new_generators(self) -> list[Namespace]:
        return generators.of_cupy()

    def upload(self, host: HostArray) -> Array:
        return self._cupy.asarray(host)

    def download(self, array: Array) -> HostArray:
        return np.asarray(self._cupy.asnumpy(array))

    def wait(self, array: Array) -> None:
        self._device.synchronize()

    def release_memory(self) -> None:
        self._cupy.get_default_memory_pool().free_all_blocks()


def import_torch() -> tuple[Any, Namespace]:
    """Return PyTorch, set up as it is timed, and the standard's namespace for it."""
    torch = import_module("torch")
    torch.set_float32_matmul_precision("highest")  # no tf32
    return torch, import_module("array_api_compat.torch")


class Torch(Library):
    name = "torch"
    skipped_groups: tuple[str, ...] = ("numpy",)

    def __init__(self, device: clxp.Device) -> None:
        torch, self.xp = import_torch()
        self._torch, self.version = torch, str(torch.__version__)
        self._on_gpu = device.kind == "gpu" and torch.cuda.is_available()
        if self._on_gpu:
            self.device_name = torch.cuda.get_device_name()
        elif device.kind != "cpu":
            raise NoDeviceError(f"it finds no {device.kind}")
        else:
            self.skipped_groups += ("transfers",)  # it shares the memory of a NumPy array
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        self._place = "cuda" if self._on_gpu else "cpu"

    def new_generators(self) -> list[Namespace]:
        return [generators.of_torch(self._place)]

    def upload(self, host: HostArray) -> Array:
        return self._torch.from_numpy(host).to(self._place)

    def download(self, array: Array) -> HostArray:
        return np.asarray(array.cpu().numpy())

    def wait(self, array: Array) -> None:
        if self._on_gpu:
            self._torch.cuda.synchronize()

    def watch_memory(self) -> Callable[[], int | None]:
        if not self._on_gpu:
            return super().watch_memory()
        cuda = self._torch.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        return lambda: int(cuda.max_memory_allocated() - before)

    def release_memory(self) -> None:
        if self._on_gpu:
            self._torch.cuda.empty_cache()


class TorchCompile(Torch):
    name = "torch.compile"
    # These call libraries or copy, and leave a compiler nothing to do.
    skipped_groups = (*Torch.skipped_groups, "pipelines", "transfers")

    def __init__(self, device: clxp.Device) -> None:
        super().__init__(device)
        warnings.filterwarnings("ignore", "Dynamo detected a call to a `functools.lru_cache`")
        self._given_up: dict[str, str] = {}

    def compile_ahead(self, workload: Workload, inputs: list[HostArray], limit: float) -> None:
        # Its compiler serves one thread at a time, so another process fills its cache on disk.
        described = json.dumps([(x.shape, x.dtype.name) for x in inputs])
        arguments = ["-m", "benchmarks.precompile", workload.name, self._place, described]
        try:
            subprocess.run(
                [sys.executable, *arguments],
                env={"TORCHINDUCTOR_COMPILE_THREADS": str(CORES // 4 or 1), **os.environ},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=limit,
            )
        except subprocess.TimeoutExpired:
            self._given_up[workload.name] = f"compiling takes more than {limit:g} s"

    def refusal(self, workload: Workload) -> str | None:
        return super().refusal(workload) or self._given_up.get(workload.name)

    def new_generators(self) -> list[Namespace]:
        return [generators.of_torch_compile(self._place)]

    def bind(self, computation: Computation) -> Computation:
        # Past a few compiles of one function, PyTorch would silently run it eagerly.
        self._torch.compiler.reset()
        return partial(self._torch.compile(computation, dynamic=False), self.xp)


class PyOpenCL(Library):
    """pyopencl.array on clxp's hardware, with a queue and a memory pool of its own."""

    name = "pyopencl"
    # Its adapter serves float32 and whole arrays only.
    skipped_groups = (
        "programs",
        "apps",
        "apps_medium",
        "apps_more",
        "variants",
        "sizes",
        "transfers",
        "pipelines",
        "numpy",
    )

    def __init__(self, device: clxp.Device) -> None:
        cl, tools = import_module("pyopencl"), import_module("pyopencl.tools")
        try:
            self._adapter = adapter = import_module("benchmarks.pyopencl_namespace")
        except ImportError as error:
            raise ImportError("its reductions and scans need the package mako") from error
        warnings.filterwarnings("ignore", category=cl.CompilerWarning)  # Intel's log is never empty
        self._queue = cl.CommandQueue(device.queue.context, device.queue.device)
        self._pool = tools.MemoryPool(tools.ImmediateAllocator(self._queue))
        self.xp, self.kernels = adapter.Standard(), adapter.Kernels(self._queue.context)
        self.version, self.device_name = cl.VERSION_TEXT, device.name

    def new_generators(self) -> list[Namespace]:
        return [generators.of_pyopencl(self._queue, self._pool)]

    def upload(self, host: HostArray) -> Array:
        return self._adapter.as_operand(self._adapter.cla.to_device(self._queue, host, self._pool))

    def download(self, array: Array) -> HostArray:
        return np.asarray(array.get())

    def wait(self, array: Array) -> None:
        self._queue.finish()

    def release_memory(self) -> None:
        self._pool.free_held()


# Each takes clxp's device, and raises an error if it cannot run.
PEERS: dict[str, Callable[[clxp.Device], Library]] = {
    peer.name: peer for peer in (NumPy, Jax, CuPy, Torch, TorchCompile, PyOpenCL)
}
