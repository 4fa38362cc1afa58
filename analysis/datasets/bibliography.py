"""Short labels for the entries of the book's bibliography."""

from functools import cache

from analysis.common.errors import DataError, suggestion
from analysis.common.paths import BOOK


@cache
def _labels() -> dict[str, str]:
    from pybtex.database import parse_file

    labels = {}
    for key, entry in parse_file(BOOK / "references.bib", encoding="utf-8").entries.items():
        names = [" ".join(person.last_names).strip("{}") for person in entry.persons["author"]]
        many = len(names) > 2 or "others" in names
        authors = f"{names[0]} et al." if many else " & ".join(names)
        eprint = f" (arXiv:{entry.fields['eprint']})" if "eprint" in entry.fields else ""
        labels[key] = f"{authors} {entry.fields['year']}{eprint}"
    return labels


def citation(key: str) -> str:
    """A plain label, such as "Scolnic et al. 2018 (arXiv:1710.00845)" for "scolnic2018"."""
    if key not in _labels():
        raise DataError(f"The bibliography has no entry {key!r}. {suggestion(key, _labels())}")
    return _labels()[key]
