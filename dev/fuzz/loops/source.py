"""A program's source as a function, and as a script."""

from collections.abc import Callable
from typing import Any, TypeAlias

from dev.fuzz.data import data, places

#: It takes the namespace, and `read(x, exact=True)`, to which it passes each result.
Program: TypeAlias = Callable[[Any, Callable[..., None]], None]


def load(source: str) -> Program:
    variables: dict[str, Any] = {"data": data, "places": places}
    exec(compile(source, "<program>", "exec"), variables)
    program: Program = variables["program"]
    return program


def script(source: str, modes: list[str], style: str) -> str:
    """Return a script that raises for as long as the program fails."""
    return (
        "from dev.fuzz.data import data, places\n"
        "from dev.fuzz.loops.trial import verify\n\n"
        f"{source.rstrip()}\n\n"
        f"verify(program, modes={modes}, style={style!r})\n"
    )
