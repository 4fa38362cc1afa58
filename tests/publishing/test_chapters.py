import ast
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

import analysis
from analysis.common.errors import DataError
from analysis.publishing.chapters import Parameter, all_chapters, find_chapter, read_notebook
from analysis.publishing.reference import api_reference, parameter_table
from analysis.studies.settings import Settings


def test_parameters_keep_their_comments(project):
    cell = 'a = "σ #1"  # with l = 2, |x|\n# a heading\nb = [\n    1,\n]  # a list\nc = None'
    assert project.chapter("01-a", parameters=cell).parameters == {
        "a": Parameter('"σ #1"', "with l = 2, |x|"),
        "b": Parameter("[\n    1,\n]", "a list"),
        "c": Parameter("None", ""),
    }


@pytest.mark.parametrize(
    "text", ["04-abc-cc", "04", "4", "abc-cc", "04-abc-cc.ipynb", "notebooks/04-abc-cc.ipynb"]
)
def test_a_chapter_is_found_as_people_name_it(project, text):
    project.chapter("03-other")
    wanted = project.chapter("04-abc-cc")
    assert find_chapter(text) == wanted


def test_a_users_copy_is_run_and_never_swapped_for_ours(project):
    ours = project.chapter("04-abc-cc")
    with pytest.raises(DataError, match="no notebook at mine/04"):
        find_chapter("mine/04-abc-cc.ipynb")
    mine = project.home / ours.path.name
    mine.write_bytes(ours.path.read_bytes())
    found = find_chapter(ours.path.name)
    assert found.path.samefile(mine)
    assert (found.argument, ours.argument) == ("04-abc-cc.ipynb", "04-abc-cc")


def test_an_executed_notebook_keeps_the_values_that_it_was_run_with(project):
    chapter = project.chapter("01-a")
    notebook = read_notebook(chapter.path)
    notebook.cells.append(new_code_cell("seed = 7", metadata={"tags": ["injected-parameters"]}))
    nbformat.write(notebook, chapter.path)
    assert chapter.parameters == {"seed": Parameter("7", "the seed")}
    assert len(chapter.read().cells) == 2


def test_a_broken_notebook_is_refused(project):
    chapter = project.chapter("01-a", parameters="seed = = 1")
    with pytest.raises(DataError, match="parameters cell is not Python"):
        _ = chapter.parameters
    chapter.path.write_text("seed = 1")
    with pytest.raises(DataError, match="is not a notebook"):
        chapter.read()


def test_a_misspelt_chapter_gets_a_suggestion(project):
    project.chapter("04-abc-cc")
    with pytest.raises(DataError, match="Did you mean '04-abc-cc'"):
        find_chapter("04-acb-cc")


def test_the_table_groups_chapters_by_default(project):
    for name, value in (("01-a", 1), ("02-b", 2), ("03-c", 1)):
        project.chapter(name, parameters=f"seed = {value}  # a | b")
    assert parameter_table(all_chapters()).splitlines()[2] == (
        r"| `seed` | a \| b | `1` ({doc}`01 </01-a>`, {doc}`03 </03-c>`)"
        "<br>`2` ({doc}`02 </02-b>`) |"
    )


def test_the_reference_has_the_public_names_and_their_results():
    reference = api_reference()
    for name in analysis.__all__:
        assert re.search(rf":: analysis\.{name}\b", reference)
    for result in ("analysis.inference.fit.Fit", "analysis.gp.band.Band"):
        assert f"autoclass:: {result}()\n" in reference


@pytest.mark.parametrize("chapter", all_chapters(), ids=lambda chapter: chapter.name)
def test_real_notebooks_have_no_outputs_and_sound_documented_parameters(chapter):
    assert not any(cell.get("outputs") for cell in read_notebook(chapter.path).cells)
    assert chapter.parameters
    assert [name for name, item in chapter.parameters.items() if not item.meaning] == []
    Settings.checked({name: ast.literal_eval(p.default) for name, p in chapter.parameters.items()})
