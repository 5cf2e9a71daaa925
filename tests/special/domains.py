"""Arguments that cover the domain of each special function."""

import itertools

import numpy as np

from tests.support import INF, NAN

ARITY = {
    **dict.fromkeys(["erf", "erfc", "erfinv", "ndtr", "log_ndtr", "ndtri"], 1),
    **dict.fromkeys(["gamma", "gammaln", "psi", "expit", "logit", "entr"], 1),
    **dict.fromkeys(["xlogy", "rel_entr", "gammainc", "gammaincc", "chdtrc", "stdtr"], 2),
    "betainc": 3,
}
INCOMPLETE = ["gammainc", "gammaincc", "chdtrc", "betainc", "stdtr"]
TAKE_COMPLEX = ["erf", "erfc", "ndtr", "log_ndtr", "gamma", "psi", "xlogy"]


def special_values(name, dtype):
    """Return every combination of the values at which functions have limits, poles or ends."""
    values = [-INF, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, INF, NAN]
    return list(np.array(list(itertools.product(values, repeat=ARITY[name])), dtype).T)


@np.errstate(all="ignore")
def arguments(name, dtype, rng, n=1000):
    """Return ordinary, tiny and huge arguments, with `n` of each kind."""
    decades = np.log10(np.finfo(dtype).max) - 1

    def spread(low=-decades, high=decades):
        return 10 ** rng.uniform(low, high, n)

    def signed(x):
        return x * rng.choice([-1, 1], n)

    def deviations():
        return signed(spread(-2, 1.6))

    shapes = [spread(-decades, 0), spread(-3, 1), spread(0, 2.5), spread(2, 5)]
    if name in ("erfinv", "ndtri", "logit"):
        sign = signed if name == "erfinv" else np.asarray
        near = [spread(-decades, 0), 1 - spread(-17, 0), 0.5 + signed(spread(-17, -1))]
        groups = [(sign(x),) for x in (rng.random(n), *near)]
    elif ARITY[name] == 1:
        wide = [rng.uniform(-limit, limit, n) for limit in (2, 6, 40, 200)]
        whole = rng.integers(-30, 30, n) + signed(spread(-15, 0))
        groups = [(x,) for x in (*wide, whole, signed(spread()), signed(spread(-3, 9)))]
    elif name in ("xlogy", "rel_entr"):
        x = spread(-5, 5)
        groups = [(spread(), spread()), (x, x * (1 + signed(spread(-16, 0)))), (x, spread(-5, 5))]
    elif name == "stdtr":
        sizes = [(-8, 0), (-1, 1.6), (0, decades / 3)]
        groups = [(df, signed(spread(*s))) for df in (*shapes[1:], spread(5)) for s in sizes]
    elif name == "betainc":
        groups = []
        for a, b in itertools.product([spread(-20, 0), *shapes[1:], spread(5, 7)], repeat=2):
            a, b = rng.permutation(a), rng.permutation(b)
            sigma = np.sqrt((a + 1) * (b + 1) / (a + b + 2) ** 3)
            places = [a / (a + b) + sigma * deviations(), spread(-30, 0), 1 - spread(-15, 0)]
            x = np.choose(rng.choice(3, n, p=[0.6, 0.2, 0.2]), places)
            groups.append((a, b, np.where((x > 0) & (x < 1), x, rng.random(n))))
    else:
        groups = [(a, abs(a + np.sqrt(a + 1) * deviations())) for a in shapes]
        groups += [(a, spread(-decades, 4)) for a in shapes] + [(spread(), spread())]
    return [np.concatenate(column).astype(dtype) for column in zip(*groups, strict=True)]


@np.errstate(all="ignore")
def unit_of_error(name, args, want, dtype):
    """Return the error that counts as 1: the dtype's epsilon, relative to the result."""
    info = np.finfo(dtype)
    size = np.maximum(np.abs(want), info.tiny).astype(np.float64)
    if name in ("gammaln", "psi"):
        # Their zeros on the negative axis come from cancellation.
        size = np.where(args[0] < 0, np.maximum(size, 1), size)
    if name in INCOMPLETE:
        # A tail is the exponential of a rounded logarithm.
        size = size * (1 + np.abs(np.log(size)))
    return size * float(info.eps)
