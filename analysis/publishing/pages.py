"""An executed notebook, dressed as a page of the book."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import nbformat

from analysis.publishing.chapters import Chapter, tagged


@dataclass(frozen=True)
class Repository:
    """Where the project is hosted, as `repository` in the book's configuration has it."""

    url: str
    branch: str

    def links(self, notebook: str) -> dict[str, str]:
        """The addresses of a notebook's source and of its Binder session; none without a `url`."""
        if not self.url:
            return {}
        url, path = self.url.rstrip("/").removesuffix(".git"), f"notebooks/{quote(notebook)}"
        address = urlsplit(url)
        on_github = address.netloc == "github.com"
        spec = f"gh{address.path}" if on_github else f"git/{quote(url, safe='')}"
        branch = quote(self.branch, safe="")
        return {
            "Source": f"{url}/blob/{self.branch}/{path}",
            "Run on Binder": f"https://mybinder.org/v2/{spec}/{branch}?labpath={path}",
        }


def fenced(text: str, language: str) -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def dress(
    notebook: nbformat.NotebookNode,
    chapter: Chapter,
    values: Mapping[str, Any],
    command: str,
    repository: Repository,
) -> None:
    """Fold the code that only presents results, and put one panel where the parameters were."""
    cells = [cell for cell in notebook.cells if not tagged(cell, "injected-parameters")]
    for index, cell in enumerate(cells):
        if tagged(cell, "parameters"):
            panel = _panel(chapter, values, command, repository)
            cells[index] = nbformat.v4.new_markdown_cell(panel)
        elif cell.cell_type == "code":
            _fold(cell)
    notebook.cells = cells


def _fold(cell: nbformat.NotebookNode) -> None:
    """Code that speaks only of the analysis stays open. A tag of the author's overrules this."""
    presents = re.search(r"\bpage\.(say|note|show|html|chain|write|close)\(|\bPage\b", cell.source)
    tags = cell.metadata.setdefault("tags", [])
    if presents and not any(tag.endswith(("-input", "-cell")) for tag in tags):
        tags.append("hide-input")


def _panel(
    chapter: Chapter, values: Mapping[str, Any], command: str, repository: Repository
) -> str:
    assignments = []
    for name, parameter in chapter.parameters.items():
        line = f"{name} = {repr(values[name]) if name in values else parameter.default}"
        assignments.append(f"{line}  # {parameter.meaning}" if parameter.meaning else line)
    links = {
        "Download the notebook": f"notebooks/{quote(chapter.path.name)}",
        **repository.links(chapter.path.name),
    }
    buttons = "".join(
        f'<a href="{url}"{"" if "://" in url else " download"}>{label}</a>'
        for label, url in links.items()
    )
    parts = [
        f'<div class="hg-run"><p class="hg-buttons">{buttons}</p>',
        "<details><summary>The parameters of this run, and how to repeat it</summary>",
        fenced("\n".join(assignments), "python"),
        fenced(command, "text"),
        "</details></div>",
    ]
    return "\n\n".join(parts)
