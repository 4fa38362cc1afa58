"""A tiny project with the real book's configuration, and notebooks that take no time."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from analysis.common import paths
from analysis.publishing.chapters import Chapter

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class Project:
    def __init__(self, root):
        self.book, self.notebooks, self.home = root / "book", root / "{note} books", root / "home"
        shutil.copytree(paths.BOOK, self.book)
        self.notebooks.mkdir()
        self.home.mkdir()

    def chapter(self, name, *code, parameters="seed = 1  # the seed", prose=""):
        cells = [
            new_markdown_cell(f"# Chapter {name}\n\n{prose}"),
            new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            *map(new_code_cell, code),
        ]
        path = self.notebooks / f"{name}.ipynb"
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)
        return Chapter(path)


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.setattr(paths, "BOOK", project.book)
    monkeypatch.setattr(paths, "NOTEBOOKS", project.notebooks)
    monkeypatch.chdir(project.home)
    for name in ("HUBBLE_GP_WORKERS", "HUBBLE_GP_SCHEDULER"):
        monkeypatch.setenv(name, "")  # so that what the command sets is undone
    return project
