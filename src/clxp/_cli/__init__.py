"""The `clxp` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from clxp._cli.check.command import run_check
from clxp._cli.demo import run_demo
from clxp._compiled import PROBLEM
from clxp._runtime import discovery
from clxp._runtime.device import Device, default_device
from clxp._runtime.disk_cache import MOST_BYTES, DiskCache
from clxp._runtime.settings import cache_directory
from clxp._version import __version__


def _info() -> int:
    core = f"plain Python, since {PROBLEM}" if PROBLEM else "compiled"
    print(f"clxp {__version__}\ncore: {core}")
    seen: dict[str, int] = {}
    for candidate in discovery.candidates():
        print(f"\n{candidate.name}\n  driver:   {candidate.platform}", end=" ")
        print(candidate.hardware.driver_version.strip())
        if candidate.open() is None:
            print(f"  passed over: {candidate.problem}")
            continue
        device = Device(candidate.hardware)
        number = seen[device.kind] = seen.get(device.kind, -1) + 1
        backend = device._backend
        print(f"  filter:   {device.kind}:{number}")
        print(f"  units:    {backend.limits.compute_units}")
        print(f"  memory:   {backend.limits.memory_bytes / 2**30:.1f} GiB")
        print(f"  float64:  {'yes' if device.has_float64 else 'no'}")
        print(f"  kernels:  {backend.style} style, fusion {backend.settings.fusion}")
    print(f"\ndefault device: {default_device()}\nkernel cache:   {cache_directory()}")
    return 0


def _cache(clear: bool) -> int:
    cache = DiskCache(cache_directory())
    files = cache.entries()
    size = sum(size for _, size, _ in files)
    if clear:
        cache.clear()
    verb = "removed " if clear else ""
    cap = "" if clear else f" of at most {MOST_BYTES >> 20}"
    print(f"{cache.directory}: {verb}{len(files)} programs, {size / 2**20:.1f} MiB{cap}")
    if cache.is_unsafe():
        print("not in use: the folder is another user's, or others can write to it")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("clxp", description="The Python Array API standard on OpenCL.")
    parser.add_argument("--version", action="version", version=f"clxp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="list the devices and drivers, and why any is passed over")
    commands.add_parser("demo", help="run a few computations with NumPy and clxp, and time them")
    check = commands.add_parser(
        "check", help="test every family of kernels on a device, beside NumPy"
    )
    check.add_argument(
        "families", nargs="*", metavar="FAMILY", help="run only these, as the report names them"
    )
    check.add_argument(
        "--device", metavar="FILTER", help="a filter string, in place of CLXP_DEVICE"
    )
    check.add_argument(
        "--jobs", type=int, metavar="N", help="families at once (default: the cores, up to 8)"
    )
    check.add_argument(
        "--timeout",
        type=float,
        default=300,
        metavar="SECONDS",
        help="for each family (default: 300)",
    )
    cache = commands.add_parser("cache", help="show the cache of compiled kernels, or clear it")
    cache.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, TextIOWrapper):  # A driver's words may not fit the terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = int(options.command in ("check", "demo"))  # They have not passed until they end.
    try:
        if options.command == "cache":
            status = _cache(options.action == "clear")
        elif options.command == "check":
            status = run_check(options.families, options.device, options.jobs, options.timeout)
        else:
            status = _info() if options.command == "info" else run_demo()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has had enough. Python flushes once more at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status
    except (RuntimeError, ValueError, OSError) as error:
        print("\n".join([f"clxp: {error}", *getattr(error, "__notes__", [])]), file=sys.stderr)
        return 1
