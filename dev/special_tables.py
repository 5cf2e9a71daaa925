"""Fit the polynomials of `clxp.special`. `python -m dev.special_tables` needs mpmath."""

from __future__ import annotations

import importlib
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

mp: Any = importlib.import_module("mpmath")

FOLDER = Path(__file__).parents[1] / "src/clxp/special"
NODES = 64
#: For each width, the relative size below which a term is dropped.
TOLERANCES = {32: 2.0**-27, 64: 2.0**-56}

Function = Callable[[Any], Any]
#: A polynomial for each width, with its constant term first.
Table = dict[int, list[Any]]


def _cosine_series(f: Function, nodes: int) -> tuple[list[Any], list[Any]]:
    """Return samples of `f` on (0, pi), and the coefficients of cos(k angle) that fit them."""
    angles = [mp.pi * (j + 0.5) / nodes for j in range(nodes)]
    values = [f(angle) for angle in angles]
    series = [mp.fdot(values, [mp.cos(k * t) for t in angles]) * 2 / nodes for k in range(nodes)]
    return values, [series[0] / 2, *series[1:]]


def _truncated(series: list[Any], negligible: Any) -> list[Any]:
    last = max(k for k, term in enumerate(series) if abs(term) > negligible)
    assert last < len(series) - 4, "the series has not converged"
    return series[: last + 1]


def fit(f: Function, low: float, high: float, size: float | None = None) -> Table:
    """Return the truncated Chebyshev series of `f` on an interval, in powers of its argument.

    The error is relative to `size`, or else to the least value of `f`.
    """
    middle, half = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    values, series = _cosine_series(lambda angle: f(middle + half * mp.cos(angle)), NODES)
    scaled = np.polynomial.Polynomial(np.array([-middle / half, 1 / half]))
    basis = [scaled**0, scaled]
    while len(basis) < NODES:
        basis.append(2 * scaled * basis[-1] - basis[-2])
    table = {}
    for bits, tolerance in TOLERANCES.items():
        kept = _truncated(series, tolerance * (size or min(map(abs, values))))
        terms = [basis[k].coef * term for k, term in enumerate(kept)]
        table[bits] = [sum(term[k] for term in terms[k:]) for k in range(len(kept))]
    return table


def _erfcx(t: Any) -> Any:
    x = 4 * (1 + t) / (1 - t)
    return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)


def _erfinv_ratio(w: Any) -> Any:
    """Return erfinv(x) / x, where w = -log(1 - x^2)."""
    x = mp.sqrt(-mp.expm1(-w))
    log_rest = -w - mp.log1p(x)
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_rest, mp.sqrt(w)) / x


def _erfinv_tail(log_w: Any) -> Any:
    w = mp.exp(log_w)
    return _erfinv_ratio(w) / mp.sqrt(w)


def _faddeeva() -> Table:
    def weighted(angle: Any) -> Any:
        t = 5 * mp.tan(angle / 2)
        return (25 + t * t) * mp.exp(-t * t)

    series = _cosine_series(weighted, 2 * NODES)[1][1:]
    return {bits: _truncated(series, 8 * tolerance) for bits, tolerance in TOLERANCES.items()}


def _bernoulli(divisor: Callable[[int], int]) -> Table:
    """Return an asymptotic series in 1 / x^2, for x >= 10."""
    series = [mp.bernoulli(k) / divisor(k) for k in range(2, 22, 2)]
    return {32: series[:4], 64: series}


def tables() -> list[tuple[str, str, Table]]:
    """Return each table's name, meaning and coefficients."""
    root = mp.findroot(mp.digamma, 1.5)
    return [
        (
            "erf",
            "erf(x) / x - 1, in x^2 <= 1",
            fit(lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1, 0, 1),
        ),
        ("erfcx", "(x + 1/2) exp(x^2) erfc(x), in (x - 4) / (x + 4)", fit(_erfcx, -1, 1)),
        (
            "erfinv",
            "erfinv(x) / x, in w / 4 - 3/4, for w = -log(1 - x^2) <= 6",
            fit(lambda t: _erfinv_ratio(4 * t + 3), -0.75, 0.75),
        ),
        (
            "erfinv_near",
            "erfinv(x) / (x sqrt(w)), in log(w) - 5/2, for 1.75 <= log(w) <= 3.25",
            fit(lambda t: _erfinv_tail(t + 2.5), -0.75, 0.75),
        ),
        (
            "erfinv_far",
            "erfinv(x) / (x sqrt(w)), in log(w) - 5, for 3.25 <= log(w) <= 6.75",
            fit(lambda t: _erfinv_tail(t + 5), -1.75, 1.75),
        ),
        (
            "log_gamma",
            "log(gamma(2 + z)) / z, in |z| <= 1/2",
            fit(lambda z: mp.loggamma(2 + z) / z, -0.5, 0.5),
        ),
        (
            "psi",
            "psi(x) / (x - its positive root), in |x - 3/2| <= 1/2",
            fit(lambda t: mp.digamma(t + 1.5) / (t + 1.5 - root), -0.5, 0.5),
        ),
        (
            "sine",
            "sin(pi x) / x, in x^2 <= 1/4",
            fit(lambda s: mp.sinpi(mp.sqrt(s)) / mp.sqrt(s), 0, 0.25),
        ),
        (
            "atanh",
            "(atanh(s) - s) / s^3, in s^2 <= 1/9",
            fit(lambda s: (mp.atanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s, 0, 1 / 9),
        ),
        (
            "stirling",
            "x (log(gamma(x)) - Stirling's formula), in 1 / x^2",
            _bernoulli(lambda k: k * (k - 1)),
        ),
        ("psi_tail", "x^2 (log(x) - 1 / 2x - psi(x)), in 1 / x^2", _bernoulli(lambda k: k)),
        (
            "faddeeva",
            "(5 + z)^2 exp(z^2) erfc(z) - (5 + z) / sqrt(pi), in (5 - z) / (5 + z) (Weideman)",
            _faddeeva(),
        ),
    ]


def _hankel(n: int, x: Any) -> Any:
    """Return P + iQ: the Hankel function, divided by the leading term of its expansion."""
    phase = x - (2 * n + 1) * mp.pi / 4
    return mp.hankel1(n, x) * mp.sqrt(mp.pi * x / 2) * mp.expj(-phase)


def _regular_part(n: int, x: Any) -> Any:
    """Return Y_n(x) less its logarithm and pole, over x^n."""
    return (mp.bessely(n, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(n, x) - n / x)) / x**n


def _debye() -> Table:
    """Return the coefficients of p^k, p^(k + 2) ... p^3k in each of Debye's polynomials u_k(p)."""
    rows = [[mp.mpf(1)]]
    for k in range(15):
        row = [mp.mpf(0)] * (k + 2)
        for j, c in enumerate(rows[-1]):
            power = mp.mpf(k + 2 * j)
            row[j] += c * (power / 2 + 1 / (8 * (power + 1)))
            row[j + 1] -= c * (power / 2 + 5 / (8 * (power + 3)))
        rows.append(row)
    return {bits: [c for row in rows[:n] for c in row] for bits, n in {32: 10, 64: 16}.items()}


def _low_order_tables(n: int) -> list[tuple[str, str, Table]]:
    def near(f: Function, size: float) -> Table:
        return fit(lambda t: f(mp.sqrt(8 * (t + 1))), -1, 1, size)

    def far(f: Function, start: int, size: float | None = None) -> Table:
        return fit(lambda t: f(2 * start / (t + 1)), -1, 1, size)

    def tail(f: Callable[[int, Any], Any], x: Any) -> Any:
        return (f(n, x) / (x / 2) ** n - 1) / (x * x)

    j, i = ("J0(x)", "I0(x)") if n == 0 else ("2 J1(x) / x", "2 I1(x) / x")
    y = "Y0(x) - 2 / pi log(x) J0(x)" if n == 0 else "(Y1(x) - 2 / pi (log(x) J1(x) - 1 / x)) / x"
    inside, outside = "in x^2 / 8 - 1, for x <= 4", "in 8 / x - 1, for x >= 4"
    return [
        (f"j{n}", f"({j} - 1) / x^2, {inside}", near(lambda x: tail(mp.besselj, x), 0.02)),
        (f"y{n}", f"{y}, {inside}", near(lambda x: _regular_part(n, x), 0.1)),
        (f"p{n}", f"Hankel's P{n}(x), {outside}", far(lambda x: _hankel(n, x).real, 4)),
        (f"q{n}", f"x Q{n}(x), {outside}", far(lambda x: x * _hankel(n, x).imag, 4, 4)),
        (
            f"i{n}",
            f"({i} - 1) / x^2, in x^2 / 64 <= 1",
            fit(lambda s: tail(mp.besseli, 8 * mp.sqrt(s)), 0, 1),
        ),
        (
            f"far_i{n}",
            f"sqrt(x) exp(-x) I{n}(x), in 16 / x - 1, for x >= 8",
            far(lambda x: mp.sqrt(x) * mp.exp(-x) * mp.besseli(n, x), 8),
        ),
    ]


def bessel_tables() -> list[tuple[str, str, Table]]:
    """Likewise for the Bessel functions, whose file no other kernel has to compile."""
    debye = ("debye", "u_k(p) / p^k, in p^2, for each k from the highest down to 0", _debye())
    return [*_low_order_tables(0), *_low_order_tables(1), debye]


def _numbers(bits: int, coefficients: list[Any]) -> str:
    highest_first = [float(c) for c in reversed(coefficients)]
    numbers = [f"{c:.8e}f" if bits == 32 else f"{c:.16e}" for c in highest_first]
    rows = textwrap.fill(", ".join(numbers), 94, break_on_hyphens=False)
    return f"    {{ {textwrap.indent(rows, ' ' * 6).lstrip()} }},\n"


def _declare(stem: str, bits: int, contents: list[tuple[str, str, Table]]) -> str:
    """Return one struct of all tables. A driver may allow a kernel only eight constant objects."""
    kind, whole = "float" if bits == 32 else "double", f"{stem}_f{bits}"
    fields, values, names = "", "", ""
    for name, meaning, table in contents:
        fields += f"    {kind} {name}_terms[{len(table[bits])}];\n"
        values += f"    /* {meaning} */\n{_numbers(bits, table[bits])}"
        names += f"#define {name}_table_f{bits} {whole}.{name}_terms\n"
    return f"__constant struct {{\n{fields}}} {whole} = {{\n{values}}};\n{names}"


def _write(stem: str, contents: list[tuple[str, str, Table]]) -> None:
    head = "/* Polynomials, highest power first. `python -m dev.special_tables` writes this. */\n"
    guard = f"#ifndef SPECIAL_{stem.upper()}\n#define SPECIAL_{stem.upper()}\n"
    narrow, wide = (_declare(stem, bits, contents) for bits in (32, 64))
    text = f"{head}{guard}\n{narrow}\n#if HAS_FLOAT64\n{wide}#endif\n\n#endif\n"
    (FOLDER / f"{stem}.cl").write_text(text)


def main() -> None:
    """Rewrite the files of tables."""
    with mp.workdps(60):
        _write("tables", tables())
        _write("bessel_tables", bessel_tables())


if __name__ == "__main__":
    main()
