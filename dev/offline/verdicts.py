"""Judging a program against a chip, and faults on purpose that the judging must notice."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from dev.offline.chips import Chip
from dev.offline.collecting import Program
from dev.offline.compilers import CompileError, Usage, compiled

_KERNEL: Final = """float declared(float);
__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void canary(__global float *x, int n)
{ %s }
"""
_ARRAY: Final = "float a[%d]; for (int i = 0; i < n; ++i) a[i] = x[i]; barrier(1); *x = a[n / 3];"


class Verdict(NamedTuple):
    """What the launched kernels take, and what is wrong with them."""

    usages: dict[str, Usage]
    faults: list[str]


def judge(chip: Chip, program: Program) -> Verdict:
    try:
        usages = compiled(chip, program.source, program.options)
    except CompileError as error:
        return Verdict({}, [str(error)])
    if chip.compiler == "strict":
        return Verdict({}, [])
    faults = [
        f"{name} has {usage.local_bytes:,} bytes of local memory"
        for name, usage in usages.items()
        if usage.local_bytes > chip.local_bytes
    ]
    for name, size in program.groups.items():
        if name not in usages:
            faults.append(f"{name} is not in the binary")
        elif size > (most := min(usages[name].largest_group, chip.group_size)):
            faults.append(f"{name} needs work-groups of {size}, and can have {most}")
    return Verdict({name: usages[name] for name in program.groups if name in usages}, faults)


def unnoticed(chip: Chip) -> list[str]:
    """Return what passes although it should not, since a compiler's output may change its form."""

    def tried(body: str, group_size: int = 64) -> Verdict:
        return judge(chip, Program(_KERNEL % body, groups={"canary": group_size}))

    canaries = {"*x = undeclared(1);": "undeclared"}
    if chip.compiler == "strict":
        canaries["*x = ({ 1; });"] = "statement expression"
    else:
        canaries["*x = declared(*x);"] = "undefined"
        canaries["__local " + _ARRAY % (chip.local_bytes // 4 + 1)] = "local memory"
    if not chip.has_float64:
        canaries["double a = *x; *x = a * a;"] = "double"
    missed = [
        body
        for body, fault in canaries.items()
        if not re.search(fault, "".join(tried(body).faults))
    ]
    if chip.compiler != "strict":
        usages, faults = tried(_ARRAY % 2000, 2 * chip.group_size)
        if "work-groups" not in "".join(faults):
            missed.append("a work-group that is too large")
        if not any(usage.spilled_bytes >= 8000 for usage in usages.values()):
            missed.append("a private array that is too large for registers")
    return missed
