"""The streams that docs/reference/random.md promises, in NumPy."""

import numpy as np

from clxp._cli.check.draws import philox, threefry

MASK = 0xFFFFFFFF
CIPHERS = {"philox": philox, "threefry": threefry}


def words(seed, draw, places, bits, algorithm="philox"):
    seeds = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    key, first = map(int, seeds.generate_state(2, np.uint64))
    number = (first + draw) % 2**64
    block, within = np.divmod(np.asarray(places, np.uint64), 128 // bits)
    counter = block & MASK, block >> 32, number & MASK, number >> 32
    x = CIPHERS[algorithm](counter, (key & MASK, key >> 32))
    choices = x if bits == 32 else [x[0] | x[1] << 32, x[2] | x[3] << 32]
    return np.choose(within.astype(int), choices).astype(f"uint{bits}")


def uniforms(seed, draw, places, dtype, algorithm="philox"):
    bits, digits = np.finfo(dtype).bits, np.finfo(dtype).nmant + 1
    top = words(seed, draw, places, bits, algorithm) >> (bits - digits)
    return (top * 2.0**-digits).astype(dtype)


def exponentials(word):
    below, above = ((w + 0.5) * 2.0 ** (-8 * word.itemsize) for w in (word, ~word))
    return np.where(below < 0.5, -np.log1p(-np.minimum(below, 0.5)), -np.log(above))


def normals(seed, draw, places, bits, algorithm="philox"):
    """Return the normals, and the radii of their pairs."""
    radius = np.sqrt(2 * exponentials(words(seed, draw, places & ~1, bits, algorithm)))
    angle = 2 * np.pi * (words(seed, draw, places | 1, bits, algorithm) + 0.5) * 2.0**-bits
    return radius * np.where(places & 1, np.sin(angle), np.cos(angle)), radius


def bounded(seed, draw, spans, bits, algorithm="philox"):
    """Return a Python integer below each of `spans`."""
    spans = np.asarray(spans, object)
    found, waiting = np.zeros(len(spans), object), np.arange(len(spans))
    for attempt in range(128):
        word = words(seed, draw, waiting + (attempt << 56), bits, algorithm).astype(object)
        product = word * spans[waiting]
        found[waiting] = product >> bits
        waiting = waiting[product % 2**bits < 2**bits % spans[waiting]]
        if not len(waiting):
            break
    return found
