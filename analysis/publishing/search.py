"""What the book's search needs besides Sphinx's own index."""

import re
import unicodedata

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

_NUMBERED = re.compile(r'<figure [^>]*id="((?:figure|table)-\d\w?)"')


class AsTyped(SearchEnglish):
    """Indexes each word also as a plain keyboard gives it: Matérn as Matern, q₀ and q_0 as q0."""

    def split(self, input: str) -> list[str]:
        typed = unicodedata.normalize("NFKD", input).encode("ascii", "ignore").decode()
        return [*super().split(input), *super().split(typed.replace("_", ""))]


def index_numbered(app: Sphinx, doctree: nodes.document) -> None:
    """Enter "Table 5" and the like as phrases, since a search for words drops the number."""
    for node in list(doctree.findall(nodes.raw)):
        for anchor in _NUMBERED.findall(node.astext()):
            entry = "single", anchor.replace("-", " "), anchor, "main", None
            doctree.append(addnodes.index(entries=[entry]))
