"""Public names, signatures, commands and settings stay as `public_api.txt` lists them."""

import pytest

import clxp as xp
from dev import public_api
from dev.public_api import COMMAND, current, pinned, promised

pytest.importorskip("distributed", reason="clxp.dask needs it")


def test_nothing_is_removed_or_changed():
    assert sorted(promised() - current()) == [], "programs that use these would break"


def test_all_that_is_public_is_listed():
    assert sorted(current() - pinned()) == [], f"if these are here to stay, run `{COMMAND}`"


def test_only_a_line_that_the_changelog_quotes_may_go(monkeypatch, tmp_path):
    line = "reshape(x, /, shape, *, copy=None)"
    monkeypatch.setattr(public_api, "CHANGELOG", tmp_path / "CHANGELOG.md")
    public_api.CHANGELOG.write_text(f"`float32` can be called. Was: `{line}`")
    assert pinned() - promised() == {line}


def test_a_changed_default_and_a_removed_method_are_noticed(monkeypatch):
    before = current()
    monkeypatch.setitem(xp.reshape.__kwdefaults__, "copy", True)
    monkeypatch.setattr(xp.random.Generator, "spawn", None)
    assert before - current() == {
        "reshape(x, /, shape, *, copy=None)",
        "random.Generator.spawn(self, n_children)",
    }
