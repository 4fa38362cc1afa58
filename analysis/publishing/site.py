"""Render executed notebooks with Jupyter Book, into a site that needs no other host."""

import shutil
from copy import deepcopy
from datetime import date
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import nbformat
import yaml
from click import unstyle

from analysis.common import paths
from analysis.publishing.chapters import read_notebook
from analysis.publishing.download import stand_alone
from analysis.publishing.errors import BuildError
from analysis.publishing.pages import Repository, dress, number, put_results_first
from analysis.publishing.renderer import Render
from analysis.publishing.request import Request

_CITED = "## References\n\n```{bibliography}\n```"


class Site:
    """The sources of a book, gathered in `out`/source, and their rendering into `out`/html."""

    def __init__(self, out: Path, request: Request, strict: bool, render: Render) -> None:
        self.render = render
        self.out, self.request, self.strict, self.source = out, request, strict, out / "source"
        # Copied without their permissions, for an installed package may be read-only.
        for path in paths.BOOK.rglob("*.*"):
            if path.is_file():
                self.write(path.relative_to(paths.BOOK), path.read_bytes())
        self.config = yaml.safe_load((self.source / "_config.yml").read_bytes())

    def write(self, name: Path | str, content: str | bytes) -> None:
        """Add a source file."""
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def render_book(self) -> str:
        """Render every page of the table of contents. Return the warnings."""
        self._add_chapters(alone=False)
        return self._render()

    def render_chapter(self) -> str:
        """Render the one chapter as a report that stands alone. Return the warnings."""
        (chapter,) = self.request.chapters
        self._add_chapters(alone=True)
        self.write("_toc.yml", yaml.safe_dump({"format": "jb-article", "root": chapter.name}))
        sphinx = self.config["sphinx"]["config"]
        sphinx["html_css_files"] = ["../report.css"]
        sphinx["html_sidebars"] = {"**": []}
        # The analysis is its user's, so the page names the tool and no author.
        sphinx["html_theme_options"]["footer_content_items"] = ["extra-footer.html"]
        self.config["html"]["extra_footer"] = (
            f"Made on {date.today()} with hubble-gp {version('hubble-gp')}. "
            "<code>hubble-gp book</code> builds all of its chapters and its guide."
        )
        warnings = self._render()
        shutil.copyfile(self.out / f"html/{chapter.name}.html", self.out / "html/index.html")
        return warnings

    def _add_chapters(self, alone: bool) -> None:
        hosted = self.config["repository"]
        repository = Repository(hosted["url"], hosted["branch"])
        self.config["html"]["use_repository_button"] = bool(repository.url)
        for chapter in self.request.chapters:
            notebook = read_notebook(executed := self.out / "notebooks" / chapter.path.name)
            values, command = self.request.values_of(chapter), self.request.command(chapter)
            stand_alone(download := deepcopy(notebook), values)
            nbformat.write(download, executed)
            dress(notebook, chapter, values, command, repository)
            if not alone:
                number(notebook, chapter)
            else:
                put_results_first(notebook)
            if alone and "{cite" in nbformat.writes(notebook):
                notebook.cells.append(nbformat.v4.new_markdown_cell(_CITED))
            self.write(chapter.path.name, nbformat.writes(notebook))
        shutil.copytree(self.out / "results", self.source / "results")

    def _render(self) -> str:
        self.write("_config.yml", yaml.safe_dump(self.config))
        strictly = ["--warningiserror", "--keep-going"] if self.strict else []
        failed, stderr = self.render(["build", "--quiet", str(self.source), *strictly])
        warnings = unstyle(stderr).replace(f"{self.source}/", "").strip()
        if failed:
            cause = warnings.partition("Traceback (most recent call last):")[0].strip() or warnings
            raise BuildError(f"Jupyter Book could not render the pages:\n{cause}")
        html = (self.source / "_build/html").rename(self.out / "html")
        for folder in ("notebooks", "results"):
            shutil.copytree(self.out / folder, html / folder, dirs_exist_ok=True)
        mathjax = files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
        (html / "_static/mathjax.js").write_bytes(mathjax.read_bytes())
        return warnings
