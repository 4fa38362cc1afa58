"""Plain-text accounts of the catalogue, and of how one source is read."""

import textwrap
from collections.abc import Iterable
from typing import Any

from analysis.common.errors import DataError
from analysis.datasets.bibliography import citation
from analysis.datasets.catalogue import Entry, catalogue
from analysis.datasets.dataset import Dataset
from analysis.datasets.downloads import offline
from analysis.datasets.loading import Source, read
from analysis.datasets.options import Options

_WIDTH = 100
_SHOWN_ROWS = 5


def describe(source: Source | None = None, **load_options: Any) -> str:
    """The catalogue, without downloading anything; or what `load` makes of one source."""
    options = Options.checked(load_options)
    if source is None:
        if options != Options():
            raise DataError("These options say how to read data, so name a data set or a file.")
        return "\n\n".join(map(_entry, catalogue().values()))
    reading = read(source, options)
    data = reading.data
    facts = [
        ("about", data.description),
        ("redshifts", f"{data.z.min():g} to {data.z.max():g}"),
        ("unit", data.unit or "none, or unknown"),
        *reading.steps,
        *(("note", note) for note in data.notes),
        ("cite", "; ".join(map(citation, data.citations))),
    ]
    return f"{_block(data.name, len(data), data.kind, facts)}\n\n{_first_rows(data)}"


def _entry(entry: Entry) -> str:
    if not entry.release:
        availability = "embedded"
    elif all(file.local() for file in entry.published.values()):
        availability = "on this machine"
    else:
        availability = (
            "not on this machine, and offline" if offline() else "downloaded on first use"
        )
    facts = [
        ("about", entry.description),
        ("files", availability),
        ("cite", "; ".join(map(citation, entry.citations))),
    ]
    return _block(entry.name, entry.rows, entry.kind, facts)


def _block(name: str, rows: int, kind: str, facts: Iterable[tuple[str, str]]) -> str:
    lines = [f"{name}: {rows} rows of {kind} data"]
    for topic, text in facts:
        lines += textwrap.wrap(
            text,
            _WIDTH,
            initial_indent=f"  {topic:<12}",
            subsequent_indent=" " * 14,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines)


def _first_rows(data: Dataset) -> str:
    columns = {"z": data.z, "value": data.values, "error": data.errors}
    lines = ["".join(f"{title:>12}" for title in columns)]
    for row in range(min(len(data), _SHOWN_ROWS)):
        quantity = "" if data.quantity is None else f"  {data.quantity[row]}"
        lines.append("".join(f"{column[row]:>12.6g}" for column in columns.values()) + quantity)
    if len(data) > _SHOWN_ROWS:
        lines.append(f"{'':>6}and {len(data) - _SHOWN_ROWS} more")
    return "\n".join(lines)
