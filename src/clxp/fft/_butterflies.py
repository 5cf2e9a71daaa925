"""Straight-line C for transforms of a few points in registers."""

from __future__ import annotations

from math import gcd

import numpy as np

from clxp._cache import remembered
from clxp.fft._factors import least_factor
from clxp.fft._tables import unit_roots


def _literal(value: float) -> str:
    return f"CONSTANT({float(value).hex()})"


class _Writer:
    """Collects statements. Values are the names of C variables."""

    def __init__(self) -> None:
        self.statements: list[str] = []

    def value(self, expression: str) -> str:
        name = f"t{len(self.statements)}"
        self.statements.append(f"const T {name} = {expression};")
        return name

    def turned(self, x: str, power: int, order: int) -> str:
        if power == 0:
            return x
        if 4 * power == order:
            return self.value(f"(T)({x}.y, -{x}.x)")
        (root,) = unit_roots(np.array([power]), order)
        return self.value(f"multiply({x}, (T)({_literal(root.real)}, {_literal(root.imag)}))")

    def odd_prime(self, x: list[str]) -> list[str]:
        """Opposite points share their cosines and sines, as opposite results do."""
        n = len(x)
        roots, pairs = unit_roots(np.arange(n), n), range(1, n // 2 + 1)
        sums = {j: self.value(f"{x[j]} + {x[-j]}") for j in pairs}
        differences = {j: self.value(f"{x[j]} - {x[-j]}") for j in pairs}
        y = [self.value(" + ".join([x[0], *sums.values()]))] * n
        for k in pairs:
            even, odd = x[0], self.value(f"{differences[1]} * {_literal(roots[k].imag)}")
            for j in pairs:
                root = roots[j * k % n]
                even = self.value(f"fma({sums[j]}, (T)({_literal(root.real)}), {even})")
                if j > 1:
                    odd = self.value(f"fma({differences[j]}, (T)({_literal(root.imag)}), {odd})")
            odd = self.value(f"(T)(-{odd}.y, {odd}.x)")
            y[k], y[-k] = self.value(f"{even} + {odd}"), self.value(f"{even} - {odd}")
        return y

    def transform(self, x: list[str]) -> list[str]:
        n = len(x)
        if n == 1:
            return x
        if n == 2:
            return [self.value(f"{x[0]} + {x[1]}"), self.value(f"{x[0]} - {x[1]}")]
        a = 4 if n % 4 == 0 and n > 4 else least_factor(n)
        b = n // a
        if b == 1:
            return self.odd_prime(x)
        if gcd(a, b) == 1:
            # Good and Thomas's order needs no twiddles.
            rows = [self.transform([x[(i * b + j * a) % n] for j in range(b)]) for i in range(a)]
            columns = [self.transform([row[k] for row in rows]) for k in range(b)]
            return [columns[k % b][k % a] for k in range(n)]
        rows = [self.transform(x[i::a]) for i in range(a)]
        columns = [
            self.transform([self.turned(row[k], i * k, n) for i, row in enumerate(rows)])
            for k in range(b)
        ]
        return [columns[k % b][k // b] for k in range(n)]


@remembered
def butterfly(radix: int) -> str:
    """Return, on one line, a C function that transforms `radix` points in place."""
    writer = _Writer()
    results = writer.transform([writer.value(f"v[{m}]") for m in range(radix)])
    stores = [f"v[{m}] = {name};" for m, name in enumerate(results)]
    return f"INLINE void butterfly_{radix}(T *v) {{ {' '.join(writer.statements + stores)} }}"
