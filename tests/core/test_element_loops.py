"""Random loops over elements and short rows, whose steps share launches."""

import random

import numpy as np
import pytest

import clxp as xp
from tests.support import check

SIZE = 240


def random_loop(seed):
    draws = random.Random(seed)
    width = draws.choice([0, 0, 1, 5, 33])

    def part():
        start = f"(i * {draws.choice([1, 1, 1, 7])} + {draws.randrange(4)}) % {SIZE - width}"
        return f"{draws.choice('abc')}[{f'{start} : {start} + {width}' if width else start}]"

    def value():
        terms = [draws.choice([part(), part(), "s", "t", "i"]) for _ in range(draws.randrange(3))]
        return f"({' + 3 * '.join([part(), *terms])}) % 1009"

    def statement():
        one, other = part(), part()
        return draws.choice(
            [
                f"{one} = {value()}",
                f"{one} ^= {value()}",
                f"{draws.choice('st')} = {value()}",
                f"{one}, {other} = {other} + 0, {one} + 0",
                f"if i % 2: {one} = i",
                f"if i % 97 == 0: kept.append({one} * 2)",
            ]
        )

    body = [*[statement() for _ in range(draws.randrange(4))], f"{part()} = {value()}"]
    return "\n    ".join(["s, t = a[0], b[1]\nfor i in range(400):", *body])


def check_loop(seed, device):
    source, start = random_loop(seed), np.random.default_rng(seed).integers(0, 99, (3, SIZE))
    results = []
    for asarray in (np.array, lambda host: xp.asarray(host, device=device, copy=True)):
        names = {name: asarray(own) for name, own in zip("abc", start, strict=True)} | {"kept": []}
        exec(source, names)
        results.append([*[names[name] for name in "abcst"], *names["kept"]])
    for want, got in zip(*results, strict=True):
        check(got, want)


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_loop_of_small_writes_equals_numpy(device_with, style, seed):
    check_loop(seed, device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style))
