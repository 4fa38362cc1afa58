"""Links that Sphinx cannot resolve unaided: to figures, and to pages that are not being built."""

import re
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.transforms.post_transforms import SphinxPostTransform

_PAGE = re.compile(r"[\w./-]+\.html(#[\w-]+)?")
_HTML_LINK = re.compile(rf'<a href="{_PAGE.pattern}">(?P<text>.*?)</a>')


class Links(SphinxPostTransform):
    """Let Markdown link to `#figure-1` and `02-vanilla-gp.html#figure-1`, which are raw HTML.

    In a chapter that is rendered alone, a link to another page becomes its bare text.
    """

    default_priority = 5  # before MyST, which would take these for broken references

    def run(self, **options: Any) -> None:
        """Rewrite the links of one page."""
        alone = len(self.env.found_docs) == 1
        raw = [node for node in self.document.findall(nodes.raw) if node["format"] == "html"]
        anchors = {name for node in raw for name in re.findall(r' id="([\w-]+)"', node.astext())}
        for link in list(self.document.findall(pending_xref)):
            if link["reftype"] not in ("myst", "doc", "ref"):
                continue
            target = link["reftarget"]
            if target in anchors:
                link.replace_self(nodes.reference("", "", *link.children, refuri=f"#{target}"))
            elif alone and target.lower() not in self.env.domaindata["std"]["anonlabels"]:
                link.replace_self(link.children)
            elif _PAGE.fullmatch(target):
                link.replace_self(nodes.reference("", "", *link.children, refuri=target))
        if alone:
            for node in raw:
                node[:] = [nodes.Text(_HTML_LINK.sub(r"\g<text>", node.astext()))]
