import pytest
from markdown_it import MarkdownIt

from analysis.publishing.chapters import read_notebook
from analysis.publishing.pages import Repository, dress, fenced


@pytest.mark.parametrize("text", ["a", "```", "a\n```\n<b>", "````\n```{raw} html\n~~~"])
def test_nothing_closes_a_fence(text):
    (token,) = MarkdownIt().parse(fenced(text, "text"))
    assert token.content == text + "\n"


def test_no_link_is_invented():
    assert Repository("", "main").links("01-data.ipynb") == {}


@pytest.mark.parametrize("url", ["https://github.com/a/b", "https://github.com/a/b.git/"])
def test_links_lead_to_the_notebooks_folder(url):
    assert Repository(url, "main").links("01-data.ipynb") == {
        "Source": "https://github.com/a/b/blob/main/notebooks/01-data.ipynb",
        "Run on Binder": "https://mybinder.org/v2/gh/a/b/main?labpath=notebooks/01-data.ipynb",
    }


def test_only_code_that_presents_is_folded(project):
    chapter = project.chapter("01-a", "fit = hg.fit(cc, 'm52')", "page.say('So.')")
    notebook = read_notebook(chapter.path)
    dress(notebook, chapter, {}, "", Repository("", "main"))
    assert ["hide-input" in c.metadata.get("tags", []) for c in notebook.cells[2:]] == [False, True]


def test_links_that_work_in_a_checkout_become_the_books(project):
    paper = "](https://arxiv.org/abs/2106.08688)"
    other = "[c](https://arxiv.org/abs/0)"
    prose = f"[A (2021){paper} ([A 2021{paper}) {other} [d](../book/guide/api.md)"
    notebook = read_notebook((chapter := project.chapter("01-a", prose=prose)).path)
    dress(notebook, chapter, {}, "", Repository("", "main"))
    cited = "{cite:t}`bernardo2021` ({cite:alp}`bernardo2021`)"
    assert notebook.cells[0].source.endswith(f"{cited} {other} [d](guide/api.md)")
