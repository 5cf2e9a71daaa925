"""docs/reference.md is current and complete, and its generator needs no list of names."""

import inspect
import textwrap
from types import ModuleType

import clxp
from dev.reference.catalogue import docstring, members, public_names
from dev.reference.markdown import prose
from dev.reference.page import COMMAND, PAGE, render


def module(name, source, **names):
    made = ModuleType(name)
    vars(made).update(names)
    exec(textwrap.dedent(source), vars(made))
    return made


def test_the_page_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == render(clxp)
    assert is_current, f"docs/reference.md is out of date; run `{COMMAND}`"


def test_every_public_name_has_a_docstring():
    # Constants and dtypes cannot have one, and Python's data model explains special methods.
    public = {n: v for n, v in public_names(clxp) if callable(v) or inspect.ismodule(v)}
    for name, value in list(public.items()):
        if inspect.isclass(value):
            public |= {f"{name}.{n}": m for n, m in members(value).items() if n[0] != "_"}
    assert {"sum", "Array.shape", "Device.name"} <= public.keys()
    assert [name for name, value in public.items() if not docstring(value)] == []


def test_new_modules_and_namespaces_are_found():
    chapter = module(
        "lib._new_chapter.part",
        '''
        from typing import NamedTuple

        class Pair(NamedTuple):
            """Two things."""
            left: int
            right: int

        def split(x: int, /, *, at: object = object()) -> Pair:
            """Split `x`."""
        ''',
    )
    extension = module(
        "lib.fft",
        '''
        """Transforms."""
        __all__ = ["rfft"]

        def rfft(x, n: int = 2):
            """Transform `x`."""
        ''',
    )
    page = render(module("lib", '__all__ = ["fft", "split"]', fft=extension, split=chapter.split))
    assert "## New chapter\n\n- `split(x, /, *, at=...)`<br>\n  Split `x`.\n" in page
    assert "### class `Pair`\n\nTwo things.\n\nFields: `left`, `right`.\n\n## lib.fft" in page
    assert page.endswith("Transforms.\n\n- `fft.rfft(x, n=2)`<br>\n  Transform `x`.\n")


def test_docstrings_keep_their_meaning_in_markdown():
    assert prose("x**2 + `y**2`") == r"x\*\*2 + `y**2`"
    assert (
        prose("Attributes:\n    a: one.\n    b: two.") == "Attributes:\n\n- `a`: one.\n- `b`: two."
    )
    assert prose(">>> f(1)\n2") == "```text\n>>> f(1)\n2\n```"
