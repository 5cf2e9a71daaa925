"""Reading the subscripts of `einsum`. A label is a number; those of `...` are negative."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Final, TypeAlias

from clxp._layout import as_index

Labels: TypeAlias = tuple[int, ...]
#: The subscripts of one array as written, with None for `...`.
Written: TypeAlias = list[int | None]

_LETTERS: Final = ascii_uppercase + ascii_lowercase


def name_of(label: int) -> str:
    return "'...'" if label < 0 else repr(_LETTERS[label])


def _from_text(text: str) -> Written:
    written: Written = []
    for position, part in enumerate(text.split("...")):
        written += [None] * (position > 0)
        for letter in part.replace(" ", ""):
            if letter not in _LETTERS:
                raise ValueError(f"einsum: subscripts are letters or '...', got {letter!r}")
            written.append(_LETTERS.index(letter))
    return written


def _from_list(entries: Any) -> Written:
    written = [None if entry is ... else as_index(entry, "a subscript") for entry in entries]
    for label in written:
        if label is not None and not 0 <= label < len(_LETTERS):
            raise ValueError(f"einsum: a subscript is from 0 to {len(_LETTERS) - 1}, got {label}")
    return written


def split_arguments(arguments: Sequence[Any]) -> tuple[list[Any], list[Written], Written | None]:
    """Return the operands, their subscripts, and those of the output if it has any."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    first, *operands = arguments
    if not isinstance(first, str | bytes):
        pairs = len(arguments) // 2 * 2
        output = _from_list(arguments[-1]) if len(arguments) > pairs else None
        return list(arguments[:pairs:2]), list(map(_from_list, arguments[1::2])), output
    left, arrow, right = (first if isinstance(first, str) else first.decode()).partition("->")
    inputs = list(map(_from_text, left.split(",")))
    if len(inputs) != len(operands):
        raise ValueError(f"einsum: {first!r} names {len(inputs)} operands, got {len(operands)}")
    return operands, inputs, _from_text(right) if arrow else None


def _expanded(written: Written, unnamed: int) -> Labels:
    if written.count(None) > 1:
        raise ValueError("einsum: the subscripts of an array hold '...' at most once")
    return tuple(
        [n for label in written for n in (range(-unnamed, 0) if label is None else [label])]
    )


def resolve(
    inputs: Sequence[Written], output: Written | None, ranks: Sequence[int]
) -> tuple[list[Labels], Labels]:
    """Return a label for each axis of the operands, which have `ranks` axes, and of the result."""
    terms = []
    for position, (written, rank) in enumerate(zip(inputs, ranks, strict=True)):
        named = len(written) - written.count(None)
        terms.append(_expanded(written, rank - named))
        if len(terms[-1]) != rank:
            raise ValueError(f"einsum: operand {position} has {rank} axes but {named} subscripts")
    uses = Counter(label for term in terms for label in term)
    if output is None:
        return terms, tuple(sorted(label for label in uses if label < 0 or uses[label] == 1))
    unnamed = sum(label < 0 for label in uses)
    if unnamed and None not in output:
        raise ValueError("einsum: the output needs '...' for the axes that have no subscript")
    result = _expanded(output, unnamed)
    for label in result:
        if label not in uses:
            raise ValueError(f"einsum: the output's subscript {name_of(label)} is in no operand")
        if result.count(label) > 1:
            raise ValueError(f"einsum: the output has the subscript {name_of(label)} twice")
    return terms, result
