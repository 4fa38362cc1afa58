"""The book's Sphinx extension."""

from dataclasses import dataclass, field
from typing import Any

from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from analysis.publishing.links import Links


def _round() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ", sep2="; ", last_sep="; ")


@dataclass
class _RoundCitations(AuthorYearReferenceStyle):
    """Moresco (2015) and (Moresco, 2015), as astronomers cite."""

    bracket_parenthetical: BracketStyle = field(default_factory=_round)
    bracket_textual: BracketStyle = field(default_factory=_round)


def setup(app: Sphinx) -> dict[str, Any]:
    """Add the citation style and the handling of links."""
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", _RoundCitations)
    app.add_post_transform(Links)
    return {"parallel_read_safe": True}
