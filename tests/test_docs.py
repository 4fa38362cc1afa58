"""The Python blocks of the README and the guide run: a page at a time, in an empty folder."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "book/index.md", *sorted(ROOT.glob("book/guide/*.md"))]


def python_blocks(page):
    """Each block, padded so that a traceback gives its line in the page."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8")) if page.exists() else []
    fences = [token for token in tokens if token.type == "fence" and token.info.strip() == "python"]
    return ["\n" * (fence.map[0] + 1) + fence.content for fence in fences]


def test_there_are_examples_to_run():
    assert "hg.fit(" in "".join(python_blocks(ROOT / "book/guide/api.md"))


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HUBBLE_GP_DATA", raising=False)  # as for a reader who has only the package
    namespace = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), namespace)
