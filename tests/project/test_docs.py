"""The examples in the README and the manual run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

import clxp

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each([page for page in PAGES if "```python" in page.read_text(encoding="utf-8")])
def test_examples_run(page, auto):
    text = page.read_text(encoding="utf-8")
    blocks = [block for block in FENCED.finditer(text) if block[1] == "python"]
    assert len(blocks) == text.count("```python"), "a block is indented or is not closed"
    namespace = {"__name__": "__main__"}
    for block in blocks:
        # The blank lines make a traceback point at the page's own line.
        source = "\n" * text.count("\n", 0, block.start(2)) + block[2]
        with clxp.use_device(auto):  # The manual describes the default fusion.
            exec(compile(source, str(page), "exec"), namespace)


@each(PAGES)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []
