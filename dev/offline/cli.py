"""Compile every kernel family with AMD's and Intel's compilers, and as strict OpenCL C 1.2."""

from __future__ import annotations

import argparse
import os
import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from dev.offline.chips import CHIPS, Chip
from dev.offline.collecting import Program, collect, has_tensor_cores
from dev.offline.compilers import Usage, missing_packages
from dev.offline.completeness import left_out
from dev.offline.families import FAMILIES
from dev.offline.verdicts import Verdict, judge, unnoticed


def _share(text: str) -> slice:
    share, shares = map(int, text.split("/"))
    if not 1 <= share <= shares:
        raise ValueError
    return slice(share - 1, None, shares)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m dev.offline", description=__doc__)
    add = parser.add_argument
    add("--chips", nargs="+", choices=CHIPS, default=list(CHIPS))
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    add("--share", type=_share, default="1/1", metavar="K/N", help="compile the K-th of N shares")
    add("--workers", type=int, default=os.cpu_count())
    add("--keep", type=Path, metavar="FOLDER", help="write the sources there, and list each kernel")
    return parser


def _print_table(chip: Chip, results: Sequence[tuple[Program, Verdict]]) -> None:
    by_family: dict[str, list[tuple[str, Usage]]] = defaultdict(list)
    for program, verdict in results:
        by_family[program.family] += verdict.usages.items()
    row = "  {:<16}{:>8}{:>13}{:>11}{:>15}  {}".format
    print(row("family", "kernels", "local bytes", "registers", "spilled bytes", "").rstrip())
    for family in filter(by_family.get, FAMILIES):
        kernels = by_family[family]
        local, registers, spilled, _ = map(max, zip(*[own for _, own in kernels], strict=True))
        worst = next(name for name, own in kernels if own.spilled_bytes == spilled)
        print(row(family, len(kernels), local, registers, spilled, worst * bool(spilled)).rstrip())
    print(row("the chip's limit", "", chip.local_bytes, chip.registers, "", "").rstrip())


def _check(chip: Chip, options: argparse.Namespace) -> list[str]:
    """Print the chip's figures, and return its faults."""
    programs = list(enumerate(collect(chip, options.families)))
    faults = [f"a canary went unnoticed: {body}" for body in unnoticed(chip)]
    if set(options.families) == set(FAMILIES):
        launched = [(name, own.source) for _, own in programs for name in own.groups]
        missing = left_out(launched, chip.style, has_tensor_cores(chip))
        faults += [f"no call in dev/offline/families.py reaches {name}" for name in missing]
    shuffled = random.Random(chip.name).sample(programs, len(programs))
    chosen = dict(sorted(shuffled[options.share]))
    print(f"\n{chip.name}: {len(chosen)} of {len(programs)} programs", flush=True)
    with ThreadPoolExecutor(options.workers) as threads:
        verdicts = threads.map(partial(judge, chip), chosen.values())
        results = list(zip(chosen.values(), verdicts, strict=True))
    for number, (program, verdict) in zip(chosen, results, strict=True):
        name = f"{chip.name}-{program.family}-{number}.cl"
        faults += [f"{name}: {fault}" for fault in verdict.faults]
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            (options.keep / name).write_text(program.source)
            for kernel, usage in verdict.usages.items():
                print(f"  {name} {kernel}: {usage}")
    if chip.compiler != "strict":
        _print_table(chip, results)
    return faults


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    chips = [CHIPS[name] for name in options.chips]
    if missing := sorted({name for chip in chips for name in missing_packages(chip)}):
        sys.exit(f"A compiler is not installed. On Debian 12: apt-get install {' '.join(missing)}")
    count = 0
    for chip in chips:
        for fault in _check(chip, options):
            print(f"FAILED on {chip.name}: {fault}", flush=True)
            count += 1
    print(f"\n{count} faults")
    return int(count > 0)
