"""The one way in to any data: a catalogue name, a table, a TOML file or a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from analysis.common.errors import DataError, suggestion
from analysis.datasets.calibrations import compressed_cmb, with_cepheids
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
    correlation: str | os.PathLike[str] | None = None,
    quantity: str | Mapping[Any, str] | None = None,
    fiducial_rd: float | None = None,
    asymmetric: str | None = None,
    unit: str | None = None,
    sheet: str | None = None,
    z_min: float | None = None,
    z_max: float | None = None,
) -> Dataset:
    """Load a catalogue set by name, a table by path, or what a TOML file of these arguments names.

    Parameters
    ----------
    source : str, path or Dataset
        A catalogue name; a table as text, LaTeX, .xlsx, ECSV or FITS, gzipped or not; or a TOML
        file with `source` and any of the options below. A name or a Dataset takes only `kind`,
        `z_min` and `z_max`.
    kind : {"hubble", "supernova", "bao", "distance", "curve"}, optional
        Needed if the table does not show it, and checked if it does.
    columns : mapping, optional
        A column's name, or its position counted from 1, for any of the roles z, value, error,
        z_helio, quantity, reference and correlation. BAO side by side have the roles DM, DH, DV
        and FAP, and DM_error and so on. "a+b" adds errors in quadrature, and "none" sets a
        column aside.
    covariance : path, optional
        The total covariance matrix, which replaces the table's errors.
    systematics : path, optional
        A covariance matrix to add to the table's errors.
    correlation : path, optional
        A correlation matrix R. With the table's errors σ, the covariance is R σ σᵀ.
    quantity : str or mapping, optional
        What every row of BAO or distances holds, such as "DH", "rd/DV" or "DL"; or the meaning of
        each type code in a column, such as {3: "DV/rd", 7: "rd/DV"}.
    fiducial_rd : float, optional
        The r_d,fid in Mpc of BAO given as D r_d,fid/r_d in Mpc, or H r_d/r_d,fid in km/s/Mpc.
    asymmetric : {"mean", "larger"}, optional
        Which 1σ error to make of an upper and a lower one.
    unit : str, optional
        The unit of the values, errors and matrix, such as "Gpc", where the file states none.
    sheet : str, optional
        The name of the worksheet, if several hold numbers.
    z_min, z_max : float, optional
        Keep the rows with z_min ≤ z ≤ z_max, in their order.

    Returns
    -------
    Dataset
        H in km/s/Mpc, distances in Mpc, and BAO as DM, DH or DV over r_d, or as FAP. Its `notes`
        tell of rows that were left out.

    Raises
    ------
    DataError
        If the input is bad or ambiguous.

    Examples
    --------
    >>> import analysis as hg
    >>> chronometers = hg.load("cc33", z_max=1.5)

    With files of your own::

        hg.load("rates.txt", correlation="r.txt")
        hg.load("rates.xlsx", sheet="2024", asymmetric="mean")
        hg.load("bao.txt", quantity={3: "DV/rd", 7: "rd/DV"})
        hg.load("boss.dat", covariance="boss_cov.txt", fiducial_rd=147.78)
        hg.load("sirens.dat", kind="distance", quantity="DL", unit="Gpc")
    """
    options = {name: value for name, value in locals().items() if name != "source"}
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
    if options.kind == "cmb":
        raise DataError(
            f"{path}: a compressed CMB is not read from a file. Use `planck-early`, or make a "
            "Dataset of your three numbers."
        )
    # Pages name their data, so no file may pass for a catalogue set.
    name = f"./{path.name}" if path.name in catalogue() else path.name
    return read_measurements(path, options, name)


def _read_set(known: Entry | Dataset, options: Options) -> Reading:
    if options.kind not in (None, known.kind):
        raise DataError(f"{known.name} holds {known.kind} data, not {options.kind} data.")
    for option, value in vars(options).items():
        if value and option not in ("kind", "z_min", "z_max"):
            raise DataError(
                f"The option `{option}` is for a table's file. {known.name} is complete, and "
                "takes only `z_min` and `z_max`."
            )
    reading = Reading(known) if isinstance(known, Dataset) else _read_entry(known)
    return replace(reading, data=reading.data.cut(options.z_min, options.z_max))


def _read_entry(entry: Entry) -> Reading:
    paths = entry.fetch()
    if entry.kind == "cmb":
        return Reading(compressed_cmb(entry, paths["table"]))
    options = Options(
        entry.kind,
        covariance=paths.get("covariance"),
        systematics=paths.get("systematics"),
    )
    reading = read_measurements(paths["table"], options, entry.name, entry)
    if entry.cepheids:
        return replace(reading, data=with_cepheids(reading.data, paths["table"]))
    return reading
