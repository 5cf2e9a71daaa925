"""Einstein summation, as a chain of matrix products and fused reductions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import cast, require_numeric, together, widened
from clxp._core.arguments import KeptOrder, chosen_dtype, chosen_layout, pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import deliver, require_out
from clxp._dtypes import Casting, DTypeLike
from clxp._layout import Layout, as_indices
from clxp._linear_algebra.products import matmul
from clxp._linear_algebra.subscripts import Labels, name_of, resolve, split_arguments
from clxp._manipulation.views import reshape
from clxp._statistics import reductions

__all__ = ["einsum", "einsum_path"]


class _Factor(NamedTuple):
    """An array with a different label on each axis, and no axis of length one."""

    x: Array
    labels: Labels

    def arranged(self, labels: Sequence[int]) -> Array:
        """Return a view with an axis for each label. Those that the factor lacks have length 1."""
        shape, strides, offset = self.x._layout
        own = dict(zip(self.labels, zip(shape, strides, strict=True), strict=True))
        axes = [own.get(label, (1, 1)) for label in labels]
        layout = Layout(tuple([n for n, _ in axes]), tuple([step for _, step in axes]), offset)
        return view_of(self.x, layout)

    def in_memory_order(self) -> list[int]:
        return [self.labels[axis] for axis in self.x._layout.order()]

    def summed(self, needed: Collection[int]) -> _Factor:
        """Return the sum over the labels that are not `needed`."""
        axes = tuple([axis for axis, label in enumerate(self.labels) if label not in needed])
        if not axes:
            return self
        total = reductions.sum(self.x, axis=axes, dtype=self.x.dtype)
        return _Factor(total, tuple([label for label in self.labels if label in needed]))


def _factor(x: Array, labels: Labels, lengths: dict[int, int]) -> _Factor:
    """Take the diagonals that repeated labels ask for, and enter the axes' lengths in `lengths`."""
    own: dict[int, int] = {}
    strides: Counter[int] = Counter()
    for label, length, stride in zip(labels, x.shape, x._layout.strides, strict=True):
        known = lengths.get(label, 1)
        if own.setdefault(label, length) != length or (
            known != length and 1 not in (known, length)
        ):
            other = known if own[label] == length else own[label]
            raise ValueError(f"einsum: {name_of(label)} has the lengths {other} and {length}")
        lengths[label] = known if length == 1 else length
        strides[label] += stride
    # An axis of length one broadcasts, so the operand does not depend on its label.
    kept = tuple([label for label, length in own.items() if length != 1])
    shape, steps = (tuple([table[label] for label in kept]) for table in (own, strides))
    return _Factor(view_of(x, Layout(shape, steps, x._layout.offset)), kept)


def _size(labels: Iterable[int], lengths: dict[int, int]) -> int:
    return prod([lengths[label] for label in labels])


def _product(a: _Factor, b: _Factor, needed: Collection[int], lengths: dict[int, int]) -> _Factor:
    # In the larger factor's memory order, its axes may merge without a copy.
    larger = a if a.x.size >= b.x.size else b
    shared = [
        label for label in larger.in_memory_order() if label in a.labels and label in b.labels
    ]
    rows, columns = ([n for n in f.in_memory_order() if n not in shared] for f in (a, b))
    stack = [label for label in shared if label in needed]
    inner = [label for label in shared if label not in needed]
    if not (rows and columns and inner):
        labels = tuple(dict.fromkeys([*larger.in_memory_order(), *rows, *columns]))
        return _Factor(a.arranged(labels) * b.arranged(labels), labels).summed(needed)
    leading = [lengths[label] for label in stack]
    height, depth, width = (_size(group, lengths) for group in (rows, inner, columns))
    left = reshape(a.arranged(stack + rows + inner), (*leading, height, depth))
    right = reshape(b.arranged(stack + inner + columns), (*leading, depth, width))
    labels = (*stack, *rows, *columns)
    return _Factor(reshape(matmul(left, right), [lengths[label] for label in labels]), labels)


def _uses(factors: Sequence[_Factor], result: Labels) -> Counter[int]:
    return Counter([*result, *[label for factor in factors for label in factor.labels]])


def _best_pair(
    factors: Sequence[_Factor], result: Labels, lengths: dict[int, int]
) -> tuple[int, int, set[int]]:
    """Return the two factors to multiply next, and the labels that their product must keep.

    The choice is greedy: outer products come last, and the pair that shrinks most comes first.
    """
    uses, choices = _uses(factors, result), []
    for (i, a), (j, b) in combinations(enumerate(factors), 2):
        own = Counter(a.labels + b.labels)
        needed = {label for label in own if uses[label] > own[label]}
        outer = bool(a.labels and b.labels) and len(own) == own.total()
        growth = _size(needed, lengths) - a.x.size - b.x.size
        choices.append(((outer, growth, _size(own, lengths)), (i, j, needed)))
    return min(choices, key=lambda choice: choice[0])[1]


def _contracted(factors: list[_Factor], result: Labels, lengths: dict[int, int]) -> _Factor:
    needed = {label for label, count in _uses(factors, result).items() if count > 1}
    factors = [factor.summed(needed) for factor in factors]
    while len(factors) > 1:
        i, j, needed = _best_pair(factors, result, lengths)
        second = factors.pop(j)
        factors[i] = _product(factors[i], second, needed, lengths)
    return factors[0]


def _along_path(
    factors: list[_Factor], result: Labels, lengths: dict[int, int], optimize: Any
) -> Array:
    """Each step of a path takes some factors out of the list, and appends their contraction."""
    is_path = isinstance(optimize, list | tuple) and optimize and optimize[0] == "einsum_path"
    for step in optimize[1:] if is_path else ():
        places = set(as_indices(step, "a step of the path"))
        if not places or not places <= set(range(len(factors))):
            raise ValueError(f"einsum: the step {step} does not fit {len(factors)} operands")
        chosen = [factors.pop(place) for place in sorted(places, reverse=True)]
        factors.append(_contracted(chosen, tuple(_uses(factors, result)), lengths))
    return _contracted(factors, result, lengths).arranged(result)


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: KeptOrder = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> Array:
    """Sum products of the operands over the axes that the subscripts leave out of the result.

    Call it as `einsum("ij,jk->ik", a, b)` or `einsum(a, [0, 1], b, [1, 2], [0, 2])`, with all of
    NumPy's syntax. One operand with nothing to sum gives a view. Operands are always multiplied two
    at a time: along the path that `optimize` gives, or else so that the products stay small.
    """
    given, inputs, output = split_arguments(operands)
    arrays = [require_numeric("einsum", x) for x in together(*given)]
    terms, result = resolve(inputs, output, [x.ndim for x in arrays])
    dtypes = [x.dtype for x in arrays]
    targets = [] if out is None else [require_out("einsum", out).dtype]
    common = _dtypes.promote((*dtypes, *targets))
    wanted = chosen_dtype(dtype, common, pool_of(arrays[0]))
    # A dtype that is inferred is judged before the device narrows it.
    judged = common if dtype is None else wanted
    for source, target in [(d, judged) for d in dtypes] + [(wanted, d) for d in targets]:
        _dtypes.check_casting("einsum", source, target, casting)

    lengths: dict[int, int] = {}
    rearranges = len(arrays) == 1 and set(terms[0]) <= set(result)
    values = [cast(x, wanted) if rearranges else widened(cast(x, wanted)) for x in arrays]
    factors = [_factor(x, labels, lengths) for x, labels in zip(values, terms, strict=True)]
    total = cast(_along_path(factors, result, lengths, optimize), wanted)
    chosen_layout(total.shape, order, total._layout)
    if order.upper() == "A":
        order = "F" if all(x.flags.f_contiguous for x in arrays) else "C"
    # A sum over axes of length one takes no work, but its result is still a new array.
    shared = any(total._storage is x._storage for x in arrays)
    if not (shared and rearranges):
        total = asarray(total, order=order, copy=shared or None)
    return deliver("einsum", total, out, unsafe=True)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """Return an order of contraction for `einsum`, and a report of its cost.

    This is NumPy's search, which needs only the shapes.
    """
    shaped = [np.broadcast_to(0.0, x.shape) if type(x) is Array else x for x in operands]
    return np.einsum_path(*shaped, optimize=optimize)
