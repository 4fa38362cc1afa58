"""The book's Sphinx extension."""

from dataclasses import dataclass, field
from typing import Any

from pybtex import plugin
from pybtex.backends.plaintext import Backend
from pybtex.database import Person
from pybtex.style.formatting.plain import Style
from pybtex.style.labels.number import LabelStyle
from pybtex.style.names.plain import NameStyle
from pybtex.style.sorting.author_year_title import SortingStyle
from pybtex.style.template import join, node
from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle, PersonStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from analysis.publishing.links import Links
from analysis.publishing.search import AsTyped, index_numbered


def _round() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ", sep2="; ", last_sep="; ")


@dataclass
class _Authors(PersonStyle):
    """Reads BibTeX's "Riess and others" as Riess et al., and not as two people."""

    def names(self, role: str, full: bool) -> Any:
        usual = super().names(role, full)

        @node
        def shortened(children: Any, data: Any) -> Any:
            people = data["entry"].persons.get(role, [])
            if len(people) == 2 and str(people[1]) == "others":
                first = self.style_plugin.format(people[0], self.abbreviate)
                return join[first, self.other].format_data(data)
            return usual.format_data(data)

        return shortened

    def author_or_editor_or_title(self, full: bool) -> Any:
        return self.names("author", full)


@dataclass
class _RoundCitations(AuthorYearReferenceStyle):
    """Moresco (2015) and (Moresco, 2015), as astronomers cite."""

    person: PersonStyle = field(default_factory=_Authors)
    bracket_parenthetical: BracketStyle = field(default_factory=_round)
    bracket_textual: BracketStyle = field(default_factory=_round)


class _Alphabetical(SortingStyle):
    """Sorts {DESI Collaboration} under D, and not by its brace."""

    def person_key(self, person: Person) -> str:
        return super().person_key(person).replace("{", "")


class _Bibliography(Style):
    default_sorting_style = _Alphabetical
    # These are pybtex's defaults. By name, each use would search every installed package for them.
    default_name_style, default_label_style = NameStyle, LabelStyle


def setup(app: Sphinx) -> dict[str, Any]:
    """Add the styles of citation, the handling of links and the search's extras."""
    plugin.register_plugin("pybtex.style.formatting", "alphabetical", _Bibliography)
    plugin.register_plugin("pybtex.backends", "plaintext", Backend, force=True)  # the same saving
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", _RoundCitations)
    app.add_post_transform(Links)
    app.add_search_language(AsTyped)
    app.connect("doctree-read", index_numbered)
    return {"parallel_read_safe": True}
