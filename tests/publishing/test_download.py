"""Notebooks must read well in JupyterLab: in a checkout, and downloaded alone."""

import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from analysis.publishing.chapters import all_chapters, tagged
from analysis.publishing.download import stand_alone
from analysis.publishing.pages import is_folded
from analysis.reporting.citing import addresses


@pytest.mark.parametrize("chapter", all_chapters(), ids=lambda chapter: chapter.name)
def test_a_notebook_has_no_roles_and_no_dead_links(chapter):
    cells = chapter.read().cells
    assert not [cell for cell in cells if re.search(r"\{(cite|doc|ref)[:\w]*\}+`", cell.source)]
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for target in re.findall(r"\]\(([^()#\s]+)[#\w-]*\)", prose):
        assert target in addresses().values() or (chapter.path.parent / target).is_file()


@pytest.mark.parametrize("chapter", all_chapters(), ids=lambda chapter: chapter.name)
def test_open_cells_fit_the_books_column(chapter):
    cells = [cell for cell in chapter.read().cells if cell.cell_type == "code"]
    shown = [cell for cell in cells if not is_folded(cell) and not tagged(cell, "parameters")]
    assert shown
    assert [line for cell in shown for line in cell.source.splitlines() if len(line) > 80] == []


def test_what_a_reader_types_in_the_parameters_is_what_runs():
    source = 'name = "σ"  # é\nkernels = [\n    "rbf",\n]  # a list\nseed = 1\nextra = seed + 1'
    cells = [
        new_code_cell(source, metadata={"tags": ["parameters"]}),
        new_code_cell("seed = 7", metadata={"tags": ["injected-parameters"]}),
    ]
    stand_alone(notebook := new_notebook(cells=cells), {"name": "é'\n", "kernels": [], "seed": 7})
    (cell,) = notebook.cells
    exec(cell.source, found := {})
    assert [found[name] for name in ("name", "kernels", "extra")] == ["é'\n", [], 8]
    assert "kernels = []  # a list" in cell.source


def test_only_links_to_the_web_and_within_the_page_are_kept():
    kept = "[a](https://arxiv.org/abs/1) [b](#top) "
    html = 'x <a href="02.html#t">Table</a><span class="hg-files"><a href="r/t.tex">TeX</a></span>'
    shown = new_code_cell("page.html(x)", outputs=[new_output("display_data", {"text/html": html})])
    prose = new_markdown_cell(kept + "[c](03-c.ipynb) [d](../book/guide/d.md#e)")
    stand_alone(notebook := new_notebook(cells=[prose, shown]), {})
    prose, shown = notebook.cells
    assert prose.source == kept + "c d"
    assert shown.outputs[0].data["text/html"] == "x Table"
    assert shown.metadata.jupyter["source_hidden"]
