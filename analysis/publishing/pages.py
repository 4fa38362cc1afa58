"""An executed notebook, dressed as a page of the book."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import nbformat

from analysis.publishing.chapters import Chapter, tagged
from analysis.reporting.citing import addresses

_WEB_LINK = re.compile(r"(?<![\\!])\[([^][]+)\]\((https://[^()\s]+)\)")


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
    """Fold the code that presents results, and put one panel where the parameters were.

    Links to the guide and to cited works, written to work in a checkout, become the book's own.
    """
    rewrite(notebook, "text/markdown", _book_links)
    cells = [cell for cell in notebook.cells if not tagged(cell, "injected-parameters")]
    for index, cell in enumerate(cells):
        if tagged(cell, "parameters"):
            panel = _panel(chapter, values, command, repository)
            cells[index] = nbformat.v4.new_markdown_cell(panel)
        elif is_folded(cell):
            _fold(cell)
    notebook.cells = cells


def number(notebook: nbformat.NotebookNode, chapter: Chapter) -> None:
    """Put the chapter's number before its title."""
    first = notebook.cells[0]
    first.source = re.sub("^# ", f"# {chapter.number} · ", first.source)


def put_results_first(notebook: nbformat.NotebookNode) -> None:
    """In a report, fold the code that the book shows ahead of the first result."""
    for cell in notebook.cells:
        if tagged(cell, "fold-in-report"):
            _fold(cell)


def _fold(cell: nbformat.NotebookNode) -> None:
    cell.metadata.tags = [*cell.metadata.get("tags", ()), "hide-input"]


def is_folded(cell: nbformat.NotebookNode) -> bool:
    """Code that would run in a script, with no page, stays open. An author's tag overrules this."""
    ruled = any(tag.endswith(("-input", "-cell")) for tag in cell.metadata.get("tags", ()))
    presents = re.search(r"\bpage(\.\w|[,)])|\bPage\b", cell.source)
    return cell.cell_type == "code" and bool(presents) and not ruled


def rewrite(notebook: nbformat.NotebookNode, kind: str, change: Callable[[str], str]) -> None:
    """Change all that a notebook shows in one MIME type."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and kind == "text/markdown":
            cell.source = change(cell.source)
        for output in cell.get("outputs", ()):
            if kind in output.get("data", ()):
                output.data[kind] = change(output.data[kind])


def _book_links(text: str) -> str:
    """A link to a work becomes a citation, with the year in brackets if the link has it so."""
    keys = {address: key for key, address in addresses().items()}

    def role(link: re.Match) -> str:
        form = "t" if link[1].endswith(")") else "alp"
        return f"{{cite:{form}}}`{keys[link[2]]}`" if link[2] in keys else link[0]

    return _WEB_LINK.sub(role, text).replace("](../book/", "](")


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
        "Data files of your own are not copied with the page. Its record holds their checksums.",
        "</details></div>",
    ]
    return "\n\n".join(parts)
