"""One adapter per library: how to move arrays, run a workload and wait for its result."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import ClassVar

import numpy as np

import clxp
from benchmarks.accuracy import HostArray
from benchmarks.workloads import Array, Computation, Namespace


class NoDeviceError(Exception):
    """The library is installed, but has no device of the kind that clxp runs on."""


class Library:
    """The defaults suit an eager library that computes on the host."""

    name: ClassVar[str]
    xp: Namespace
    version: str
    device_name = "cpu"
    not_runnable: tuple[type[Exception], ...] = ()  # how it refuses a workload by design
    runs_pipelines = True
    needs_warm_up = True

    def upload(self, host: HostArray) -> Array:
        return host

    def download(self, array: Array) -> HostArray:
        return np.asarray(array)

    def bind(self, computation: Computation) -> Computation:
        """Return `computation` as a function of the input arrays alone."""
        return partial(computation, self.xp)

    def wait(self, array: Array) -> None:
        """Return once `array` has been computed."""

    def release_memory(self) -> None:
        """Hand pooled device memory back, so that the next library can use it."""


class Clxp(Library):
    name = "clxp"

    def __init__(self, device: clxp.Device) -> None:
        self.xp, self.version = clxp, clxp.__version__
        self.device, self.device_name = device, device.name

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

    def __init__(self, kind: str) -> None:
        self.xp, self.version = np, np.__version__


class Jax(Library):
    name = "jax"
    runs_pipelines = False  # they read values, which jax.jit cannot trace

    def __init__(self, kind: str) -> None:
        # JAX otherwise takes three quarters of the GPU's memory at once. Its pool still grows to
        # the largest workload and cannot be emptied; running without one would slow JAX down.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self._jax = jax = import_module("jax")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")  # no tf32
        try:
            self._device = jax.devices(kind)[0]
        except RuntimeError as error:
            raise NoDeviceError(f"it finds no {kind}") from error
        self.xp, self.version = import_module("jax.numpy"), jax.__version__
        self.device_name = self._device.device_kind
        self.not_runnable = (
            jax.errors.ConcretizationTypeError,
            jax.errors.NonConcreteBooleanIndexError,
        )

    def upload(self, host: HostArray) -> Array:
        return self._jax.device_put(host, self._device)

    def bind(self, computation: Computation) -> Computation:
        jitted: Computation = self._jax.jit(super().bind(computation))
        return jitted

    def wait(self, array: Array) -> None:
        array.block_until_ready()


class CuPy(Library):
    name = "cupy"

    def __init__(self, kind: str) -> None:
        if kind != "gpu":
            raise NoDeviceError("it runs only on a gpu")
        os.environ["CUPY_TF32"] = "0"
        self._cupy = cupy = import_module("cupy")
        if not cupy.cuda.is_available():
            raise NoDeviceError("it finds no gpu")
        self.xp, self.version = import_module("array_api_compat.cupy"), cupy.__version__
        self._device = cupy.cuda.Device()
        self.device_name = cupy.cuda.runtime.getDeviceProperties(self._device.id)["name"].decode()

    def upload(self, host: HostArray) -> Array:
        return self._cupy.asarray(host)

    def download(self, array: Array) -> HostArray:
        return np.asarray(self._cupy.asnumpy(array))

    def wait(self, array: Array) -> None:
        self._device.synchronize()

    def release_memory(self) -> None:
        self._cupy.get_default_memory_pool().free_all_blocks()


class Torch(Library):
    name = "torch"

    def __init__(self, kind: str) -> None:
        self._torch = torch = import_module("torch")
        self._on_gpu = kind == "gpu" and torch.cuda.is_available()
        if self._on_gpu:
            self.device_name = torch.cuda.get_device_name()
        elif kind != "cpu":
            raise NoDeviceError(f"it finds no {kind}")
        torch.set_float32_matmul_precision("highest")  # no tf32
        self.xp, self.version = import_module("array_api_compat.torch"), str(torch.__version__)

    def upload(self, host: HostArray) -> Array:
        return self._torch.from_numpy(host).to("cuda" if self._on_gpu else "cpu")

    def download(self, array: Array) -> HostArray:
        return np.asarray(array.cpu().numpy())

    def wait(self, array: Array) -> None:
        if self._on_gpu:
            self._torch.cuda.synchronize()

    def release_memory(self) -> None:
        if self._on_gpu:
            self._torch.cuda.empty_cache()


# Each takes the kind of clxp's device, and raises ImportError or NoDeviceError if it cannot run.
PEERS: dict[str, Callable[[str], Library]] = {peer.name: peer for peer in (NumPy, Jax, CuPy, Torch)}
