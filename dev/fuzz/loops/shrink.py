"""Making a failing program with a loop short."""

import ast
import time
from collections.abc import Iterator
from contextlib import suppress

from dev.fuzz.loops.source import load
from dev.fuzz.loops.trial import Failure, Trials
from dev.fuzz.pairs import InvalidError


def _with_each(tree: ast.AST, node: ast.AST, field: str, values: list[object]) -> Iterator[str]:
    """Yield the source of `tree` with each value in a field of one of its nodes."""
    original = getattr(node, field)
    for value in values:
        setattr(node, field, value)
        yield ast.unparse(tree)
    setattr(node, field, original)


def _fewer_statements(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    for node in reversed(list(ast.walk(tree))):
        if not isinstance(node, ast.FunctionDef | ast.For | ast.If):
            continue
        for place, statement in reversed(list(enumerate(node.body))):
            others: list[list[ast.stmt]] = [[]]
            if isinstance(statement, ast.If):
                others += [statement.body, statement.orelse]
            bodies = [[*node.body[:place], *new, *node.body[place + 1 :]] for new in others]
            yield from _with_each(tree, node, "body", [body for body in bodies if body])


def _fewer_steps(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        match node:
            case ast.For(iter=ast.Call(args=[ast.Constant(value=int(steps)) as bound])):
                fewer = sorted({n for n in (1, 2, steps // 2, steps - 1) if 0 < n < steps})
                yield from _with_each(tree, bound, "value", [*fewer])


def _fewer_operations(source: str) -> Iterator[str]:
    tree = ast.parse(source)
    for node in list(ast.walk(tree)):
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.BinOp):
                yield from _with_each(tree, node, field, [child.left, child.right])
            elif isinstance(child, ast.Call) and field != "iter":
                yield from _with_each(tree, node, field, [*child.args[:1]])


def shrink(trials: Trials, source: str, failure: Failure, seconds: float) -> tuple[str, Failure]:
    """Drop statements, steps and operations for as long as the rest fails alike."""
    deadline, tried = time.monotonic() + seconds, {source}
    cuts = [_fewer_steps, _fewer_statements]
    # Without its `floor` a sum may round otherwise than NumPy's. That fails without fusion too,
    # so it can be told from the failure at hand only if that one needs fusion.
    if failure.mode != "never":
        cuts.append(_fewer_operations)
    while True:
        for shorter in (text for cut in cuts for text in cut(source) if text not in tried):
            if time.monotonic() >= deadline:
                return source, failure
            tried.add(shorter)
            with suppress(InvalidError, SyntaxError):
                found = trials.check(load(shorter))
                if found and (found.mode, type(found.error)) == (failure.mode, type(failure.error)):
                    source, failure = shorter, found
                    break
        else:
            return source, failure
