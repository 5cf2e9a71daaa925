"""Random numbers: the streams that the manual specifies, and the moments of the samplers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

import clxp
from clxp._cli.check.trial import Host, Trial

_LOW: Final = 0xFFFFFFFF
_COUNT: Final = 20_011
#: A right sampler's mean strays further than this many standard errors once in 500 million draws.
_STANDARD_ERRORS: Final = 6
#: Parameters that take different branches of a sampler, with the mean and the variance.
_SAMPLERS: Final[dict[str, list[tuple[tuple[float, ...], float, float]]]] = {
    "gamma": [((0.5, 1.0), 0.5, 0.5), ((3.0, 2.0), 6, 12)],
    "beta": [((0.5, 2.0), 0.2, 8 / 175), ((3.0, 4.0), 3 / 7, 3 / 98)],
    "poisson": [((3.0,), 3, 3), ((30.0,), 30, 30)],
    "binomial": [((9, 0.3), 2.7, 1.89), ((90, 0.7), 63, 18.9)],
}


def philox(counter: Sequence[Any], key: Sequence[int]) -> list[Any]:
    x: list[Any] = [np.asarray(word, np.uint64) for word in counter]
    for _ in range(10):
        p, q = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        x = [(q >> 32) ^ x[1] ^ key[0], q & _LOW, (p >> 32) ^ x[3] ^ key[1], p & _LOW]
        key = [(key[0] + 0x9E3779B9) & _LOW, (key[1] + 0xBB67AE85) & _LOW]
    return x


def threefry(counter: Sequence[Any], key: Sequence[int]) -> list[Any]:
    key = [*key, 0, 0][:4]
    key.append(0x1BD11BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3])
    x = [(np.asarray(word, np.uint64) + key[i]) & _LOW for i, word in enumerate(counter)]
    rotations = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]
    for step in range(20):
        pairs = [(0, 3), (2, 1)] if step % 2 else [(0, 1), (2, 3)]
        for (i, j), by in zip(pairs, rotations[step % 8], strict=True):
            x[i] = (x[i] + x[j]) & _LOW
            x[j] = ((x[j] << by | x[j] >> (32 - by)) & _LOW) ^ x[i]
        if step % 4 == 3:
            n = step // 4 + 1
            x = [(x[i] + key[(n + i) % 5] + n * (i == 3)) & _LOW for i in range(4)]
    return x


def _words(algorithm: str, count: int) -> Host:
    """Return the 32-bit words of the first draw from seed 0."""
    key, draw = map(int, np.random.SeedSequence(0).generate_state(2, np.uint64))
    blocks = np.arange(count // 4 + 1, dtype=np.uint64)
    counter = [blocks, *[np.full_like(blocks, word) for word in (0, draw & _LOW, draw >> 32)]]
    cipher = philox if algorithm == "philox" else threefry
    return np.stack(cipher(counter, [key & _LOW, key >> 32]), axis=1).ravel()[:count]


def _moments(t: Trial, sample: Host, mean: float, variance: float, what: str) -> None:
    for name, terms, want in ("mean", sample, mean), ("variance", (sample - mean) ** 2, variance):
        # The spread of the squares is taken from the sample, so it needs a bound of its own.
        spread = math.sqrt(variance) if name == "mean" else min(terms.std(), 4 * variance)
        error = _STANDARD_ERRORS * spread / math.sqrt(sample.size)
        t.within(terms.mean(dtype=np.float64), want, error, f"{name} of {what}")


def draws(t: Trial) -> None:
    new: Any = clxp.random.default_rng
    for algorithm in ("philox", "threefry"):
        with t.case(f"uniform draws by {algorithm}"):
            t.equal(
                new(0, algorithm).random(1031, "float32"), (_words(algorithm, 1031) >> 8) / 2**24
            )
    with t.case("normal draws"):
        u = (_words("philox", 1030) + 0.5) / 2**32
        pairs = np.sqrt(-2 * np.log1p(-u[::2])) * np.exp(2j * np.pi * u[1::2])
        t.near(new(0).standard_normal(1030, "float32"), pairs.view(np.float64), ulps=16)
    with t.case("integers"):
        t.equal(new(0).integers(1024, size=1031, dtype="int32"), _words("philox", 1031) >> 22)
        span = 3 << 61
        sample = clxp.asnumpy(new(0).integers(span, size=_COUNT)) / span
        _moments(t, sample, 1 / 2, 1 / 12, "a range with rejections")
    with t.case("permutation"):
        order = clxp.asnumpy(new(0).permutation(1031))
        t.equal(np.sort(order), np.arange(1031))
        t.within(
            np.corrcoef(order, np.arange(1031))[0, 1],
            0,
            _STANDARD_ERRORS / 1031**0.5,
            "correlation",
        )
    for method, regimes in _SAMPLERS.items():
        with t.case(method):
            parameters = map(np.array, zip(*[own for own, _, _ in regimes], strict=True))
            samples = clxp.asnumpy(getattr(new(0), method)(*parameters, (_COUNT, len(regimes))))
            for sample, (own, mean, variance) in zip(samples.T, regimes, strict=True):
                _moments(t, sample, mean, variance, f"{method}{own}")
