"""An executed notebook, made to stand alone in JupyterLab."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import nbformat

from analysis.publishing.chapters import tagged
from analysis.publishing.pages import is_folded, rewrite

_LOCAL_LINK = re.compile(r"(?<![\\!])\[([^][]+)\]\((?![a-z]+:|#)[^()\s]+\)")
_FILES = re.compile(r'<(span|p) class="hg-(?:files|record)">.*?</\1>')
_LOCAL_HTML_LINK = re.compile(r'<a href="(?![a-z]+:|#)[^"]*">(.*?)</a>')


def stand_alone(notebook: nbformat.NotebookNode, values: Mapping[str, Any]) -> None:
    """Put the run's values in the parameters cell, and drop the links to files left behind.

    Papermill's own cell of values would silently overrule whatever a reader then typed above it.
    """
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "injected-parameters")]
    for cell in notebook.cells:
        if tagged(cell, "parameters"):
            cell.source = _assigned(cell.source, values)
        elif is_folded(cell):
            cell.metadata.setdefault("jupyter", {})["source_hidden"] = True
    rewrite(notebook, "text/markdown", lambda text: _LOCAL_LINK.sub(r"\1", text))
    rewrite(notebook, "text/html", lambda text: _LOCAL_HTML_LINK.sub(r"\1", _FILES.sub("", text)))


def _assigned(source: str, values: Mapping[str, Any]) -> str:
    """The same code, with those values in its assignments."""
    lines = source.encode().splitlines()  # ast counts columns in bytes
    for node in reversed(ast.parse(source).body):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], end_lineno=int(last)) if name in values:
                first = node.lineno - 1
                before, after = (
                    lines[first][: node.col_offset],
                    lines[last - 1][node.end_col_offset :],
                )
                lines[first:last] = [before + f"{name} = {values[name]!r}".encode() + after]
    return b"\n".join(lines).decode()
