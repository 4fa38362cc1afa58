"""The one way in to any data: a catalogue name, a table, a TOML file or a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from analysis.common.errors import DataError, suggestion
from analysis.datasets.catalogue import Entry, catalogue
from analysis.datasets.dataset import Dataset
from analysis.datasets.downloads import UnavailableError
from analysis.datasets.options import Options, existing_file, read_options
from analysis.datasets.readers.measurements import Reading, read_measurements

Source: TypeAlias = str | os.PathLike[str] | Dataset


def load(
    source: Source,
    *,
    kind: str | None = None,
    columns: Mapping[str, Any] | Sequence[str | int] | None = None,
    covariance: str | os.PathLike[str] | None = None,
    systematics: str | os.PathLike[str] | None = None,
    z_min: float | None = None,
    z_max: float | None = None,
) -> Dataset:
    """Load a catalogue set by name, a table by path, or what a TOML file of these arguments names.

    `kind` is "hubble", "supernova" or "bao": needed if the table does not show it, and checked
    if it does. `columns` maps the roles z, value, error, z_helio, quantity and reference to names
    or to positions counted from 1. `covariance` is the file of a total matrix, and `systematics`
    that of one to add to the table's errors. Rows with z_min ≤ z ≤ z_max are kept, in their order.

    Input that is bad or ambiguous raises `DataError`.
    """
    matrices = {"covariance": covariance, "systematics": systematics}
    options = {"kind": kind, "columns": columns, "z_min": z_min, "z_max": z_max, **matrices}
    return read(source, Options.checked(options)).data


def book_supernovae() -> Dataset:
    """The paper's supernovae, or the embedded `union3` where their files cannot be had."""
    try:
        return load("pantheon-binned")
    except UnavailableError:
        return load("union3")


def read(source: Source, options: Options) -> Reading:
    """Load any source, and keep the account of how."""
    try:
        found = source if isinstance(source, Dataset) else _locate(source, Path())
        if isinstance(found, Path) and found.suffix.lower() == ".toml":
            named, stored = read_options(found)
            options = options.over(stored, found)
            found = _locate(named, found.parent)
            if isinstance(found, Path) and found.suffix.lower() == ".toml":
                raise DataError(f"{source}: `source` must name a table, not a TOML file.")
        return _read_file(found, options) if isinstance(found, Path) else _read_set(found, options)
    except OSError as error:
        raise DataError(f"{error.filename or source} cannot be read: {error.strerror}.") from None


def _locate(source: object, folder: Path) -> Entry | Path:
    """A catalogue name means the catalogue, whatever files there are; "./cc31" means a file."""
    if isinstance(source, str) and source in catalogue():
        return catalogue()[source]
    try:
        return existing_file(source, "The source", folder)
    except DataError:
        if not isinstance(source, str) or Path(source).suffix or Path(source).name != source:
            raise
    hint = suggestion(source.replace("+", "-plus"), catalogue())
    raise DataError(f"There is no data set or file called {source!r}. {hint}")


def _read_file(path: Path, options: Options) -> Reading:
    # Pages name their data, so no file may pass for a catalogue set.
    name = f"./{path.name}" if path.name in catalogue() else path.name
    return read_measurements(path, options, name)


def _read_set(known: Entry | Dataset, options: Options) -> Reading:
    if options.kind not in (None, known.kind):
        raise DataError(f"{known.name} holds {known.kind} data, not {options.kind} data.")
    for option in ("columns", "covariance", "systematics"):
        if getattr(options, option):
            raise DataError(
                f"The option `{option}` is for a table's file. {known.name} is complete, and "
                "takes only `z_min` and `z_max`."
            )
    reading = Reading(known) if isinstance(known, Dataset) else _read_entry(known)
    return replace(reading, data=reading.data.cut(options.z_min, options.z_max))


def _read_entry(entry: Entry) -> Reading:
    paths = entry.fetch()
    options = Options(
        entry.kind,
        covariance=paths.get("covariance"),
        systematics=paths.get("systematics"),
    )
    about = {key: getattr(entry, key) for key in ("name", "description", "citations", "notes")}
    return read_measurements(paths["table"], options, entry.name, **about)
