"""The book's Sphinx extension."""

from dataclasses import dataclass, field
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle


def _round() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ", sep2="; ", last_sep="; ")


@dataclass
class _RoundCitations(AuthorYearReferenceStyle):
    """Moresco (2015) and (Moresco, 2015), as astronomers cite."""

    bracket_parenthetical: BracketStyle = field(default_factory=_round)
    bracket_textual: BracketStyle = field(default_factory=_round)


def _unlink_absent_pages(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """In a chapter rendered alone, a Markdown link to another page becomes its bare text."""
    if len(app.env.found_docs) == 1:
        for link in list(doctree.findall(nodes.reference)):
            if link.get("refid") and link["refid"] not in doctree.ids:
                link.replace_self(link.children)


def setup(app: Sphinx) -> dict[str, Any]:
    """Add the citation style and the hook."""
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", _RoundCitations)
    app.connect("doctree-resolved", _unlink_absent_pages)
    return {"parallel_read_safe": True}
