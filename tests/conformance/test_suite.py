import shutil

import pytest

from conformance import suite
from conformance.suite import SetupError, Suite, digest_of, find_suite, require_packages


def test_the_option_beats_the_variable_which_beats_the_default(fake_suite, tmp_path, monkeypatch):
    chosen = fake_suite()
    named = shutil.copytree(chosen, tmp_path / "named")
    default = shutil.copytree(chosen, tmp_path / ".cache/clxp/array-api-tests")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ARRAY_API_TESTS_DIR", str(named))
    assert find_suite(chosen).folder == chosen
    assert find_suite(None).folder == named
    monkeypatch.delenv("ARRAY_API_TESTS_DIR")
    assert find_suite(None).folder == default


def test_the_submodule_is_required(fake_suite):
    folder = fake_suite()
    shutil.rmtree(folder / "array-api/src")
    with pytest.raises(SetupError, match="submodule"):
        find_suite(folder)


def test_missing_packages_are_named(fake_suite):
    folder = fake_suite()
    (folder / "requirements.txt").write_text("# remark\npytest\nabsent-two>=2\nabsent-one\n")
    with pytest.raises(SetupError, match=r"needs absent-one, absent-two; .*\[conformance\]"):
        require_packages(find_suite(folder))


def test_a_copy_without_git_is_known_by_its_files(fake_suite, monkeypatch):
    folder = fake_suite(test_constants="def test_e(): pass")
    monkeypatch.setattr(suite, "PINNED_DIGEST", digest_of(folder))
    assert find_suite(folder) == Suite(folder, commit=None, has_pinned_files=True)
    assert find_suite(folder).is_pinned
    (folder / "array_api_tests/test_constants.py").write_text("")
    assert "NOT at the pinned commit" in find_suite(folder).describe()


def test_another_commit_is_named(tmp_path):
    other = Suite(tmp_path, "1" * 40, has_pinned_files=True)
    assert not other.is_pinned
    assert "1" * 40 in other.describe()
