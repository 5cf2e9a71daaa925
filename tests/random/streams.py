"""The streams that docs/reference/random.md promises, in NumPy."""

import numpy as np

MASK = 0xFFFFFFFF


def philox(counter, key):
    x, k = [np.asarray(word, np.uint64) for word in counter], list(key)
    for _ in range(10):
        p, q = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        x = [(q >> 32) ^ x[1] ^ k[0], q & MASK, (p >> 32) ^ x[3] ^ k[1], p & MASK]
        k = [(k[0] + 0x9E3779B9) & MASK, (k[1] + 0xBB67AE85) & MASK]
    return x


def threefry(counter, key):
    k = [*key, 0, 0][:4]
    k.append(0x1BD11BDA ^ k[0] ^ k[1] ^ k[2] ^ k[3])
    x = [(np.asarray(word, np.uint64) + k[i]) & MASK for i, word in enumerate(counter)]
    rotations = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]
    for step in range(20):
        pairs = [(0, 3), (2, 1)] if step % 2 else [(0, 1), (2, 3)]
        for (i, j), by in zip(pairs, rotations[step % 8], strict=True):
            x[i] = (x[i] + x[j]) & MASK
            x[j] = ((x[j] << by | x[j] >> (32 - by)) & MASK) ^ x[i]
        if step % 4 == 3:
            n = step // 4 + 1
            x = [(x[i] + k[(n + i) % 5] + n * (i == 3)) & MASK for i in range(4)]
    return x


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
