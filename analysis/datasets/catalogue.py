"""The data sets that are known by name, as data/catalogue.toml lists them."""

import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from math import isclose
from pathlib import Path

from analysis.common.paths import DATA
from analysis.datasets.downloads import PublishedFile, UnavailableError

# How far a mean of one row moves, at most, when a table is copied to three or four figures.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Entry:
    """One set: what it is, whom to cite, and where its files are."""

    name: str
    kind: str
    rows: int
    description: str
    citations: tuple[str, ...]
    objects: str
    table: str
    signature: tuple[int, float, float]
    notes: tuple[str, ...] = ()
    covariance: str | None = None
    systematics: str | None = None
    pairing: tuple[float, float] | None = None
    z_min: float | None = None
    cepheids: bool = False
    release: str = ""
    sha256: dict[str, str] = field(default_factory=dict)

    @property
    def published(self) -> dict[str, PublishedFile]:
        """The publisher's files, by what they hold; none for an embedded set."""
        return {
            part: PublishedFile(self.release, getattr(self, part), checksum)
            for part, checksum in self.sha256.items()
        }

    def fetch(self) -> dict[str, Path]:
        """The paths of the table and of any matrix, downloaded if need be."""
        if not self.release:
            return {"table": DATA / self.table}
        try:
            return {part: file.fetch() for part, file in self.published.items()}
        except UnavailableError as error:
            others = [file.url for file in self.published.values() if not file.local()][1:]
            also = "".join(f" You will also need {url} there." for url in others)
            raise UnavailableError(f"{error}{also}") from None


@cache
def catalogue() -> dict[str, Entry]:
    """Every set, by name."""
    entries = tomllib.loads((DATA / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in entries.items()}


def recognise(rows: int, means: Callable[[], Iterable[float]]) -> Entry | None:
    """The set whose table has this many rows, and columns with these means.

    Means outlast saving the table again, in any format and order, which a checksum does not.
    """
    for entry in catalogue().values():
        if entry.signature[0] == rows and all(
            any(isclose(mean, known, rel_tol=_ROUNDING / rows**0.5) for mean in means())
            for known in entry.signature[1:]
        ):
            return entry
    return None
