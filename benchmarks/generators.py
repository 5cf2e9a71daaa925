"""The peers' random numbers, behind the methods of NumPy's Generator."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from benchmarks.workloads import Array, Namespace

SEED = 1  # the reference has another, so that NumPy is checked as the rest are


class Draws(NamedTuple):
    """Each is a function of `size` and `dtype`."""

    random: Callable[..., Array]
    standard_normal: Callable[..., Array]


def of_jax(device: Any) -> Draws:
    jax = import_module("jax")
    key = jax.device_put(jax.random.key(SEED), device)

    # The key is an argument: as a constant, it would let the compiler compute the samples.
    def step(sampler: Callable[..., Array], key: Array, size: int, dtype: Any) -> Any:
        kept, spent = jax.random.split(key)
        return kept, sampler(spent, (size,), dtype)

    jitted = jax.jit(step, static_argnums=(0, 2, 3))

    def draw(sampler: Callable[..., Array], size: int, dtype: Any) -> Array:
        nonlocal key
        key, samples = jitted(sampler, key, size, dtype)
        return samples

    return Draws(partial(draw, jax.random.uniform), partial(draw, jax.random.normal))


def of_cupy() -> list[Namespace]:
    """Return both of CuPy's interfaces, which run different kernels."""
    random = import_module("cupy.random")
    state = random.RandomState(SEED)
    state.random = state.random_sample
    return [state, random.default_rng(SEED)]


def of_torch(device: str) -> Draws:
    torch = import_module("torch")
    generator = torch.Generator(device).manual_seed(SEED)

    def draw(sampler: Callable[..., Array], size: int, dtype: Any) -> Array:
        own = getattr(torch, dtype.__name__)
        return sampler(size, generator=generator, dtype=own, device=device)

    return Draws(partial(draw, torch.rand), partial(draw, torch.randn))


def of_torch_compile(device: str) -> Draws:
    """Draw from the global generator: with any other, the compiler leaves the call as it is."""
    torch = import_module("torch")
    torch.manual_seed(SEED)

    def compiled(sampler: Callable[..., Array]) -> Callable[..., Array]:
        draw = torch.compile(lambda n, own: sampler(n, dtype=own, device=device), dynamic=False)
        return lambda size, dtype: draw(size, getattr(torch, dtype.__name__))

    return Draws(compiled(torch.rand), compiled(torch.randn))


def of_pyopencl(queue: Any, allocator: Any) -> Draws:
    generator = import_module("pyopencl.clrandom").PhiloxGenerator(queue.context, seed=SEED)

    def draw(sampler: Callable[..., Array], size: int, dtype: Any) -> Array:
        return sampler(queue, size, dtype, allocator=allocator)

    return Draws(partial(draw, generator.uniform), partial(draw, generator.normal))
