"""The devices that Oclgrind simulates."""

from typing import NamedTuple


class Simulated(NamedTuple):
    #: The limits that Oclgrind itself enforces, and the arguments of `limited`.
    options: list[str]
    limits: dict[str, int]
    has_float64: bool


DEVICES = {
    "usual": Simulated(["--compute-units", "2"], {}, has_float64=True),
    "weak": Simulated(
        [
            *("--max-wgsize", "64", "--local-mem-size", "16384"),
            *("--build-options", "-Ddouble=no_double"),
        ],
        {"max_parameter_size": 256, "max_mem_alloc_size": 1 << 16},
        has_float64=False,
    ),
}
