"""Time `clxp.ndimage` and `clxp.signal` beside CuPy's on a GPU, and beside SciPy's otherwise.

Each result is compared with the peer's. With `--scaling` there is no peer: each call runs on ten
times the elements too, and must take time and memory in step with them.
"""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from importlib import import_module
from math import prod
from statistics import geometric_mean
from typing import Any, Final

import numpy as np

import clxp
from benchmarks.filter_calls import NDIMAGE, SIGNAL, Call, Inputs
from benchmarks.scaling import FACTOR, Cost, Growth
from benchmarks.table import format_seconds
from benchmarks.timing import time_repeats, warm_up_clxp

SIZE: Final = 2**24
# A threshold or a cut to integers can turn a last bit into a whole step, in a few elements.
_TOLERANCE: Final = 1e-4
_STRAY_SHARE: Final = 1e-3
_LINE: Final = "{:<22}{:<8}{:>11}{:>11}{:>8}{:>9}  {}"


class _Copies(Inputs):
    """A peer's copies of clxp's inputs."""

    def __init__(self, xp: Any, own: Inputs) -> None:
        super().__init__(xp, None, own.shape)
        self._own = own

    def fetch(self, names: Sequence[str]) -> None:
        for name in set(names) - vars(self).keys():
            value = getattr(self._own, name)
            parts = value if isinstance(value, tuple) else [value]
            copies = [self.xp.asarray(clxp.asnumpy(part)) for part in parts]
            setattr(self, name, tuple(copies) if isinstance(value, tuple) else copies[0])


def _made(inputs: Inputs) -> list[str]:
    return [name for name in vars(inputs) if isinstance(vars(Inputs).get(name), cached_property)]


def _finished(call: Call, module: Any, inputs: Inputs) -> Any:
    result = call(module, inputs)
    return result.finish() if isinstance(result, clxp.Array) else result


def _waited(wait: Callable[[], None], call: Call, module: Any, inputs: Inputs) -> Any:
    result = call(module, inputs)
    wait()
    return result


def _time_own(call: Call, module: Any, inputs: Inputs, budget: float) -> tuple[Cost, int, Any]:
    run = partial(_finished, call, module, inputs)
    run()
    for name in _made(inputs):
        if isinstance(value := getattr(inputs, name), clxp.Array):
            value.finish()
    kernels, peak_bytes, warm_seconds = warm_up_clxp(run)
    timing, result = time_repeats(run, budget, warm_seconds)
    return Cost(prod(inputs.shape), timing.seconds, peak_bytes), kernels, result


def _difference(name: str, own: Any, theirs: Any, xp: Any) -> str:
    """Say how the results differ, if they do by more than rounding explains."""
    if isinstance(own, list):
        return "" if own == theirs else "DIFFERS"
    got, want = xp.asarray(clxp.asnumpy(own)), xp.asarray(theirs)
    if name == "pipeline":  # One more speck renumbers all the objects after it.
        got, want = (xp.array([n.size, int(n[0]), int(n[1:].max())], float) for n in (got, want))
        return "DIFFERS" if (abs(got / want - 1) > _STRAY_SHARE).any() else ""
    if got.shape != want.shape:
        return f"DIFFERS in shape: {got.shape} and {want.shape}"
    limit = _TOLERANCE * float(abs(want).max()) if want.dtype.kind == "f" else 0
    share = float((abs(got.astype(float) - want) > limit).mean())
    return f"DIFFERS in {share:.2%}" if share > _STRAY_SHARE else ""


def _cases(names: Sequence[str], size: int) -> Iterator[tuple[str, str, Call, str, Inputs]]:
    for rank, kind in (2, "image"), (3, "volume"):
        inputs = Inputs(clxp, clxp.ndimage, (round(size ** (1 / rank)),) * rank)
        for module, calls in ("ndimage", NDIMAGE), ("signal", SIGNAL if rank == 2 else {}):
            for name, call in calls.items():
                if not names or {name, module, kind} >= set(names) or name in names:
                    yield name, kind, call, module, inputs


def _compare(names: Sequence[str], size: int, budget: float) -> list[str]:
    on_gpu = clxp.default_device().kind == "gpu"
    xp, package = (import_module("cupy"), "cupyx.scipy") if on_gpu else (np, "scipy")
    wait: Callable[[], None] = xp.cuda.Device().synchronize if on_gpu else lambda: None
    print(_LINE.format("call", "on", "clxp", package, "ratio", "kernels", "").rstrip())
    ratios: dict[str, list[float]] = {"ndimage": [], "signal": []}
    wrong, copies = [], None
    for name, kind, call, module, inputs in _cases(names, size):
        gc.freeze()  # every collection would otherwise walk all that the peer imported
        cost, kernels, own = _time_own(call, getattr(clxp, module), inputs, budget)
        copies = copies if copies and copies.shape == inputs.shape else _Copies(xp, inputs)
        copies.fetch(_made(inputs))
        peer = partial(_waited, wait, call, import_module(f"{package}.{module}"), copies)
        if on_gpu:
            peer()
        timing, theirs = time_repeats(peer, budget)
        ratio, remark = timing.seconds / cost.seconds, _difference(name, own, theirs, xp)
        ratios[module] += [ratio] * (name != "pipeline")
        wrong += [f"{name} on the {kind}"] * bool(remark)
        times = map(format_seconds, (cost.seconds, timing.seconds))
        print(
            _LINE.format(name, kind, *times, f"{ratio:.2f}", kernels, remark).rstrip(), flush=True
        )
    for module, found in ratios.items():
        if found:
            print(f"{module}: geometric mean {geometric_mean(found):.2f}, least {min(found):.2f}")
    return wrong


def _grow(names: Sequence[str], size: int, budget: float) -> list[str]:
    wrong = []
    for cases in zip(_cases(names, size), _cases(names, FACTOR * size), strict=True):
        costs = [
            _time_own(call, getattr(clxp, module), x, budget)[0] for _, _, call, module, x in cases
        ]
        name, kind = cases[0][:2]
        growth = Growth(f"{name:<20}", *costs)
        print(f"{kind:<7}{growth}", flush=True)
        if growth.too_fast():
            wrong.append(f"{name} on the {kind}")
        gc.collect()
        clxp.memory_pool().empty()
    return wrong


def main(argv: Sequence[str] | None = None) -> int:
    """Print a line per call. The exit status is 1 if a result differs, or a cost grows too fast."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.filters", description=__doc__)
    add, known = parser.add_argument, [*NDIMAGE, *SIGNAL, "ndimage", "signal", "image", "volume"]
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    add("--size", type=int, default=SIZE, help=f"elements per input (default: {SIZE})")
    add("--seconds", type=float, default=0.1, help="time to spend on each median (default: 0.1)")
    add("--scaling", action="store_true", help=f"compare with {FACTOR} times the size")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"no call or group named {', '.join(unknown)}; --help lists them")
    print(f"clxp {clxp.__version__} on {clxp.default_device().name}, at size {args.size}")
    if wrong := (_grow if args.scaling else _compare)(args.names, args.size, args.seconds):
        print(f"error: {', '.join(wrong)}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    raise SystemExit(main())
