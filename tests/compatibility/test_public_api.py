"""Public names, signatures, commands and settings stay as `public_api.txt` lists them."""

import pytest

import clxp as xp
from dev import public_api
from dev.public_api import COMMAND, broken, current, pinned, promised, takes_the_calls_of

pytest.importorskip("distributed", reason="clxp.dask needs it")


def test_nothing_is_removed_or_changed():
    assert sorted(broken()) == [], "programs that use these would break"


def test_all_that_is_public_is_listed():
    assert sorted(current() - pinned()) == [], f"if these are here to stay, run `{COMMAND}`"


def test_only_a_line_that_the_changelog_quotes_may_go(monkeypatch, tmp_path):
    line = "asnumpy(x, /)"
    monkeypatch.setattr(public_api, "CHANGELOG", tmp_path / "CHANGELOG.md")
    public_api.CHANGELOG.write_text(f"`float32` can be called. Was: `{line}`")
    assert pinned() - promised() == {line}


def test_a_changed_default_and_a_removed_method_are_noticed(monkeypatch):
    monkeypatch.setitem(xp.reshape.__kwdefaults__, "copy", True)
    monkeypatch.setattr(xp.random.Generator, "spawn", None)
    assert {line.partition("(")[0] for line in broken()} >= {"reshape", "random.Generator.spawn"}


@pytest.mark.parametrize(
    "new, is_kept",
    [
        ("f(a, k=1, axis=None, *, more=0)", True),
        ("f(a, /, k=1, *rest, axis=None, **options)", True),
        ("f(a, axis=None, k=1)", False),
        ("f(a, k=2, axis=None)", False),
        ("f(a, k=1, /, axis=None)", False),
        ("f(a, k=1, axes=None)", False),
        ("f(a, k=1, *, axis=None, more)", False),
    ],
)
def test_a_signature_may_only_grow(new, is_kept):
    assert takes_the_calls_of(new, "f(x, /, k=1, *, axis=None)") == is_kept
