"""Random expressions, one function per chapter of the namespace."""

from collections.abc import Callable
from math import prod
from typing import Final

import numpy as np

from dev.fuzz.operands import NoOperandError, Operands


def _by_kinds(table: dict[str, str]) -> list[tuple[str, str]]:
    return [(name, kinds) for kinds, names in table.items() for name in names.split()]


_UNARY: Final = _by_kinds(
    {
        "iufc": "abs negative positive square sign real imag conj isnan isinf isfinite round",
        "iuf": "floor ceil trunc exp2 cbrt log1p expm1 log2 log10 tan asin acos atan asinh atanh",
        "fc": "sqrt reciprocal exp log sin cos sinh cosh tanh acosh angle",
        "biu": "bitwise_invert logical_not",
    }
)
BINARY: Final = _by_kinds(
    {
        "biufc": "add multiply add multiply subtract subtract divide equal not_equal",
        "biuf": "maximum minimum less less_equal greater greater_equal logical_and logical_or",
        "iuf": "floor_divide remainder fmod pow",
        "f": "hypot atan2 logaddexp nextafter",
        "biu": "bitwise_and bitwise_or bitwise_xor logical_xor",
        "iu": "bitwise_left_shift bitwise_right_shift",
    }
)
REDUCTIONS: Final = _by_kinds(
    {
        "biufc": "sum sum sum prod mean any all count_nonzero",
        "biuf": "max min argmax argmin var std",
        "f": "logsumexp",
    }
)


def creation(o: Operands) -> str:
    shape, dtype, k = o.shape(), o.choice(o.dtypes), o.random.randint(0, 9)
    options = [
        *[f"xp.asarray({o.data(shape, dtype)})"] * 8,
        f"xp.asarray({o.data(shape, dtype)}, order='F')",
        f"xp.full({shape}, {k}, dtype=xp.{dtype})",
        f"xp.zeros({shape}, dtype=xp.{dtype})",
        f"xp.astype(xp.reshape(xp.arange({k}, {k + prod(shape)}), {shape}), xp.{dtype})",
        f"xp.eye({o.lengths[0]}, {o.choice(o.lengths)}, k={k % 3 - 1}, dtype=xp.{dtype})",
    ]
    return o.choice(options)


def view(o: Operands) -> str:
    name = o.array()
    a = o.host(name)
    options = [o.part(name), o.part(name), o.part(name), f"xp.from_dlpack({name})"]
    options += [f"xp.reshape({name}, {shape})" for shape in ((-1,), a.shape[::-1])]
    if a.ndim < 4:
        options += [f"{name}[None, ...]", f"xp.broadcast_to({name}, {(2, *a.shape)})"]
    if a.ndim:
        axes, axis = tuple(o.random.sample(range(a.ndim), a.ndim)), o.axis(name)
        options += [f"xp.permute_dims({name}, {axes})", f"xp.flip({name}, axis={axis})"]
        options += [f"xp.moveaxis({name}, {axis}, 0)", f"xp.expand_dims({name}, axis={axis})"]
    if a.ndim and a.size:
        row = o.random.randrange(len(a))
        options += [f"{name}[{row}, ...]", f"{name}[{row}]"]
    # The bits of a computed NaN may vary, so only integers are seen as other dtypes.
    if a.dtype.kind in "iu" and a.size:
        options += [f"{name}.view(xp.{o.choice(['int8', 'uint16', 'int32', 'int64'])})"] * 2
    return o.choice(options)


def elementwise(o: Operands, depth: int = 2) -> str:
    function, kinds = o.choice(BINARY if o.chance(0.65) else _UNARY)
    name = o.array(kinds)
    shape = o.host(name).shape
    if (function, kinds) in BINARY:
        pair = [name, o.scalar(name) if o.chance(0.3) else o.fitting(shape, kinds)]
        if o.chance(0.1) and prod(shape) ** 2 <= o.most_elements and len(shape) < 3:
            pair[1] = f"{name}[{', '.join(['...'] + ['None'] * len(shape))}]"
        text = f"xp.{function}({', '.join(o.random.sample(pair, 2))})"
    else:
        text = f"xp.{function}({name})"
    for _ in range(o.random.randint(0, depth)):
        other = o.fitting(shape)
        text = o.choice(
            [
                f"({text} {o.choice('+-*')} {other})",
                f"({o.scalar(name)} {o.choice('+-*')} {text})",
                f"xp.where({o.mask(shape)}, {text}, {other})",
                f"xp.astype({text}, xp.{o.choice(o.dtypes)})",
            ]
        )
    return text


def signs(o: Operands) -> str:
    name = o.array("f")
    if np.isnan(o.host(name)).any():
        raise NoOperandError  # The sign of a computed NaN may vary.
    other = o.fitting(o.host(name).shape, "f")
    return o.choice([f"xp.signbit({name})", f"xp.copysign({other}, {name})"])


def _source(o: Operands, name: str) -> str:
    """Return the array, or a pending expression of its shape and kind."""
    kind = o.host(name).dtype.kind
    return f"({name} * {o.fitting(o.host(name).shape, kind)})" if o.chance(0.4) else name


def reduction(o: Operands) -> str:
    function, kinds = o.choice(REDUCTIONS)
    name = o.array(kinds)
    ndim = o.host(name).ndim
    axis: object = o.axis(name) if ndim and o.chance(0.75) else None
    if ndim > 2 and not function.startswith("arg") and o.chance(0.5):
        axis = tuple(o.random.sample(range(ndim), 2))
    keepdims = o.chance(0.5)
    text = f"xp.{function}({_source(o, name)}, axis={axis}, keepdims={keepdims})"
    return f"({name} {o.choice('-*')} {text})" if keepdims and o.chance(0.6) else text


def several_reductions(o: Operands) -> str:
    """Return reductions of one array that may share a kernel, in one pass or in two."""
    name = o.array("iuf", 1)
    axis = o.choice([-1, -1, o.axis(name)])

    def reduced(source: str) -> str:
        function = o.choice(["sum", "mean", "max", "min", "var", "argmax"])
        return f"xp.{function}({source}, axis={axis}, keepdims=True)"

    second = reduced(o.choice([name, f"{name} - {reduced(name)}"]))
    return f"({o.choice([name, reduced(name)])} - {reduced(_source(o, name))}) * {second}"


def scan(o: Operands) -> str:
    name = o.array(ndim=1)
    function = o.choice(["cumulative_sum", "cumulative_sum", "cumulative_prod"])
    options = f"axis={o.axis(name)}, include_initial={o.chance(0.3)}"
    return f"xp.{function}({_source(o, name)}, {options})"


def ordering(o: Operands) -> str:
    name = o.array("biuf", 1)
    source, other = _source(o, name), o.array(o.host(name).dtype.kind)
    order, flat = f"axis={o.axis(name)}, descending={o.chance(0.3)}", f"xp.reshape({name}, (-1,))"
    side = o.choice(["left", "right"])
    return o.choice(
        [
            f"xp.sort({source}, {order})",
            f"xp.argsort({source}, {order})",
            f"xp.unique_values({source})",
            f"xp.unique_counts({source})[1]",
            f"xp.nonzero({source})[-1]",
            f"xp.isin({source}, {other})",
            f"xp.searchsorted(xp.sort({flat}, axis=0, descending=False), {other}, side='{side}')",
        ]
    )


def indexing(o: Operands) -> str:
    name = o.array()
    shape, source = o.host(name).shape, _source(o, name)
    if not shape or o.chance(0.7):
        return f"{source}[{o.advanced_key(name)}]"
    axis = o.axis(name)
    order = f"xp.argsort({o.mask(shape)}, axis={axis}, descending=False)"
    return o.choice(
        [
            f"xp.take({source}, {o.indices(shape[axis], o.choice(o.lengths[:2]))}, axis={axis})",
            f"xp.take_along_axis({source}, {order}, axis={axis})",
            f"xp.extract({o.mask(shape)}, {source})",
        ]
    )


def manipulation(o: Operands) -> str:
    name = o.array(ndim=1)
    a, source, axis = o.host(name), _source(o, name), o.axis(name)
    other, k = f"xp.broadcast_to({o.fitting(a.shape)}, {a.shape})", o.random.randint(-3, 3)
    options = [
        f"xp.roll({source}, {k}, axis={o.choice([axis, None])})",
        f"xp.concat([{source}, {other}], axis={axis})",
        f"xp.concat([{other}, {source}, {name}], axis={axis})",
        f"xp.stack([{source}, {other}], axis={axis})",
        f"xp.repeat({source}, {abs(k)}, axis={axis})",
        f"xp.tile({source}, (2,))",
        f"xp.diff({source}, axis={axis})",
        f"xp.asarray({name}, copy=True)",
        f"xp.astype({name}, xp.{o.choice(o.dtypes)})",
    ]
    if a.ndim >= 2:
        options += [f"xp.tril({source}, k={k})", f"xp.triu({source}, k={k})"]
    if a.dtype.kind in "iuf":
        options.append(f"xp.clip({source}, 1, 5)")
    return o.choice(options)


def linear_algebra(o: Operands) -> str:
    name = o.array("iufc", 1)
    a = o.host(name)
    options = [f"xp.vecdot({name}, xp.broadcast_to({o.fitting(a.shape, 'iufc')}, {a.shape}))"]
    options += [f"({name} @ xp.asarray({o.data((a.shape[-1], o.lengths[0]), a.dtype)}))"]
    if a.ndim >= 2 and a.shape[-2] ** 2 <= o.most_elements:
        options += [f"({name} @ {name}.mT)"] * 2
    if a.dtype.kind in "fc" and a.dtype != np.float16:
        transform = o.choice(["fft", "ifft", "rfft" if a.dtype.kind == "f" else "fft"])
        options += [f"xp.fft.{transform}({name}, axis={o.axis(name)})"] * 2
        if a.ndim >= 2:
            side = min(a.shape[-2:])
            square = f"{name}[..., :{side}, :{side}]"
            options += [f"xp.linalg.{function}({square})" for function in ("inv", "det")]
            options += [f"xp.linalg.svdvals({name})", f"xp.linalg.solve({square}, {square}.mT)"]
            if a.dtype.kind == "f":
                options.append(f"xp.linalg.eigvalsh({square} + {square}.mT)")
                options.append(f"xp.linalg.cholesky({square} @ {square}.mT)")
    return o.choice(options)


#: Each chapter, and how often it is drawn.
CHAPTERS: Final[dict[Callable[[Operands], str], float]] = {
    **{creation: 1, view: 4, elementwise: 6, signs: 0.2, reduction: 2.5, scan: 0.8},
    several_reductions: 0.5,
    **{ordering: 0.8, indexing: 1.2, manipulation: 1.5, linear_algebra: 0.6},
}
