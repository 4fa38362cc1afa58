"""Works of the bibliography as Markdown links, which is how notebooks cite them."""

from functools import cache

from pybtex.database import parse_file

from analysis.common.paths import BOOK
from analysis.datasets import citation

_ADDRESSES = {"eprint": "https://arxiv.org/abs/{}", "doi": "https://doi.org/{}", "url": "{}"}


@cache
def addresses() -> dict[str, str]:
    """Where each work is, by its key: on arXiv or, failing that, at its DOI or its own address."""
    entries = parse_file(BOOK / "references.bib", encoding="utf-8").entries
    return {
        key: form.format(entry.fields[field])
        for key, entry in entries.items()
        for field, form in reversed(_ADDRESSES.items())
        if field in entry.fields
    }


def cited(key: str) -> str:
    """A link, such as [Scolnic et al. 2018](https://arxiv.org/abs/1710.00845)."""
    return f"[{citation(key).partition(' (arXiv')[0]}]({addresses()[key]})"
