"""The chapters, and the parameters that their notebooks declare."""

import ast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat

from analysis.common import paths
from analysis.common.errors import DataError, suggestion


@dataclass(frozen=True)
class Parameter:
    """One assignment of a parameters cell: its value as written there, and its comment."""

    default: str
    meaning: str


@dataclass(frozen=True)
class Chapter:
    """One notebook, named by its file."""

    path: Path

    @property
    def name(self) -> str:
        """The name of the chapter's page and of its folder of results."""
        return self.path.stem

    @property
    def number(self) -> str:
        """The digits that the name starts with."""
        return self.name.partition("-")[0]

    @property
    def argument(self) -> str:
        """What to give `hubble-gp run` for this chapter."""
        return self.name if self.path.parent == paths.NOTEBOOKS else str(self.path)

    def read(self) -> nbformat.NotebookNode:
        """The notebook. If it has been run before, the values injected then become its defaults."""
        notebook = read_notebook(self.path)
        injected = [cell for cell in notebook.cells if tagged(cell, "injected-parameters")]
        notebook.cells = [cell for cell in notebook.cells if cell not in injected]
        for cell in notebook.cells:
            if tagged(cell, "parameters"):
                cell.source = "\n".join(part.source for part in (cell, *injected))
        return notebook

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters cell. Papermill's own reader drops any line with a second "=" in it."""
        source = "\n".join(cell.source for cell in self.read().cells if tagged(cell, "parameters"))
        try:
            statements = ast.parse(source).body
        except SyntaxError as error:
            raise DataError(f"{self.path}: the parameters cell is not Python: {error}") from None
        lines = source.encode().splitlines()  # ast counts columns in bytes
        found: dict[str, Parameter] = {}
        for node in statements:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value, end_lineno=int(last)):
                    comment = lines[last - 1][node.end_col_offset :].decode().lstrip(" #")
                    meaning = found[name].meaning if name in found else comment
                    found[name] = Parameter(ast.get_source_segment(source, value) or "", meaning)
        return found


def read_notebook(path: Path) -> nbformat.NotebookNode:
    """The notebook in that file."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise DataError(f"{path} is not a notebook: {error}") from None


def tagged(cell: nbformat.NotebookNode, tag: str) -> bool:
    """Whether the cell carries the tag."""
    return tag in cell.metadata.get("tags", ())


def all_chapters() -> list[Chapter]:
    """The book's chapters, in order."""
    return [Chapter(path) for path in sorted(paths.NOTEBOOKS.glob("*.ipynb"))]


def find_chapter(text: str) -> Chapter:
    """The chapter meant by "04-abc-smc-cc", "abc-smc-cc", "4" or "notebooks/04-abc-smc-cc.ipynb".

    A notebook that exists at the path given is run as it is, so a user's edited copy is honoured.
    """
    path = Path(text).expanduser()
    if path.suffix == ".ipynb" and path.is_file():
        return Chapter(path)
    if path.parent not in (Path(), Path("notebooks")):
        raise DataError(f"There is no notebook at {text}.")
    name, chapters = path.name.removesuffix(".ipynb"), all_chapters()
    for chapter in chapters:
        if name.zfill(2) in (chapter.name, chapter.number, chapter.name.partition("-")[2]):
            return chapter
    known = [chapter.name for chapter in chapters]
    raise DataError(f"There is no chapter {text!r}. {suggestion(name, known)}")
