"""A run that the user has asked for, checked in full before any notebook starts."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from analysis.common.errors import DataError, suggestion
from analysis.datasets import Dataset, load
from analysis.publishing.chapters import Chapter
from analysis.publishing.sources import PROBES
from analysis.studies.settings import SN_LISTS, Settings


@dataclass(frozen=True)
class Request:
    """Chapters to run, with the user's parameters as `typed` and as the `values` that they mean."""

    chapters: Sequence[Chapter]
    typed: Mapping[str, str]
    values: Mapping[str, Any]
    data: Mapping[str, Dataset]

    @classmethod
    def checked(
        cls,
        chapters: Sequence[Chapter],
        typed: Mapping[str, str],
        read: Mapping[str, Dataset] | None = None,
    ) -> "Request":
        """Refuse an unknown name, a bad value, or data that cannot be read.

        `read` holds the data sets that have been read already, by their sources.
        """
        known = dict.fromkeys(name for chapter in chapters for name in chapter.parameters)
        owner = chapters[0].name if len(chapters) == 1 else "The book"
        for name in typed:
            if name not in known:
                raise DataError(f"{owner} has no parameter {name!r}. {suggestion(name, known)}")
        values = Settings.checked(typed).model_dump(mode="json", include=set(typed))
        # Only a chapter that joins any number of data sets can do without one.
        needed = {n for c in chapters if "more_data" not in c.parameters for n in c.parameters}
        for name in needed & (PROBES.keys() - {"sn_data"}):
            if values.get(name, "") is None:
                raise DataError(
                    f"These chapters need {PROBES[name]} data, so {name} cannot be None."
                )
        sources = {
            name: (read or {}).get(values[name], values[name]) for name in values.keys() & PROBES
        }
        data = {n: load(sources[n], kind=kind) for n, kind in PROBES.items() if sources.get(n)}
        for source in chain(*(values.get(name, ()) for name in SN_LISTS)):
            load(source, kind="supernova")
        for source in values.get("more_data", ()):
            try:
                load(source)
            except DataError as error:
                advice = "A second set of one kind takes its options from a TOML file."
                raise DataError(f"{error} {advice}") from None
        return cls(chapters, typed, values, data)

    def values_of(self, chapter: Chapter) -> dict[str, Any]:
        """The values to inject into that chapter."""
        return {name: value for name, value in self.values.items() if name in chapter.parameters}

    def command(self, chapter: Chapter) -> str:
        """The shell command that repeats that chapter's part of the run."""
        words = ["hubble-gp", "run", chapter.argument]
        for name, text in self.typed.items():
            if name in chapter.parameters:
                words += ["-p", name, text]
        return shlex.join(words)
