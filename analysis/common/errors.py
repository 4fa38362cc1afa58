"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class DataError(ValueError):
    """The input cannot be used. The message says where, why and what to do."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name closest to a misspelt one, or else lists them all."""
    names = list(known)
    lowered = {known.lower(): known for known in names}
    closest = get_close_matches(name.lower(), lowered, n=1)
    return (
        f"Did you mean {lowered[closest[0]]!r}?" if closest else f"Choose from: {', '.join(names)}."
    )
