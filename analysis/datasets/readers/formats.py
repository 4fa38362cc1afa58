"""Reading a table of any format, which its content tells and not its suffix."""

import csv
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from analysis.common.errors import DataError
from analysis.datasets.checks import as_numbers, check_size
from analysis.datasets.readers.latex import is_latex, latex_rows
from analysis.datasets.readers.layout import table_of
from analysis.datasets.readers.names import unit_in
from analysis.datasets.readers.rows import SEPARATORS, rows_of, separator_of
from analysis.datasets.readers.table import Column, Table, no_rows
from analysis.datasets.readers.text import ZIP, as_text, read_bytes


def read_table(path: Path, asked: Collection[str] = (), sheet: str | None = None) -> Table:
    """The cells of a table. `asked` holds the names by which the user calls its columns."""
    content = read_bytes(path)
    if sheet and not content.startswith(ZIP):
        raise DataError(f"{path} is no workbook, so it has no `sheet`.")
    if content.startswith(b"SIMPLE  ="):
        return _from_astropy(path, "FITS", None)
    text = as_text(content, path, sheet)
    if content.startswith(ZIP):
        return table_of(rows_of(text.split("\n"), ";", path), ";", path, "a worksheet", asked)
    lines = text.split("\n")
    if text.lstrip().startswith("# %ECSV"):
        lines = [line for line in lines if line.strip()]
        check_size(sum(not line.startswith("#") for line in lines) - 1, str(path))
        return _from_astropy(path, "ECSV", lines)
    if is_latex(text):
        return table_of(latex_rows(text), "&", path, "LaTeX", asked)
    try:
        return _delimited(path, lines, asked)
    except csv.Error as error:
        raise DataError(f"{path} cannot be split into cells: {error}.") from None


def _delimited(path: Path, lines: list[str], asked: Collection[str]) -> Table:
    def split_at(separator: str) -> Table:
        form = f"text, separated by {SEPARATORS[separator]}"
        return table_of(rows_of(lines, separator, path), separator, path, form, asked)

    separator = separator_of(lines)
    try:
        return split_at(separator)
    except DataError:
        if separator == "\t":  # tabs that line columns up, as spaces do, and do not count them
            with suppress(DataError):
                return split_at(" ")
        raise


def _from_astropy(path: Path, form: str, lines: list[str] | None) -> Table:
    from astropy.io import ascii

    try:
        with warnings.catch_warnings(action="ignore"):  # about keywords and units we do not use
            table = ascii.read(lines, format="ecsv", guess=False) if lines else _fits_table(path)
    except DataError:
        raise
    except Exception as error:  # astropy has no one class for a damaged file
        raise DataError(f"{path} cannot be read as {form}: {error}") from None
    columns, covariance = [], None
    for position, (name, column) in enumerate(table.columns.items(), start=1):
        if len(column.shape) == 1:
            cells = ["" if cell is np.ma.masked else str(cell).strip() for cell in column]
            unit = str(getattr(column, "unit", None) or unit_in(name))
            columns.append(Column(position, name, cells, unit))
        elif name.lower() in ("covariance", "cov"):
            covariance = as_numbers(column, f"{path}: the column {name!r}")
    if not columns or not len(table):
        raise no_rows(path)
    return Table(path, form, columns, [f"row {i + 1}" for i in range(len(table))], covariance)


def _fits_table(path: Path) -> Any:
    from astropy.io import fits
    from astropy.table import Table as AstropyTable

    with fits.open(path, memmap=False) as parts:
        tables = [part for part in parts if isinstance(part, fits.BinTableHDU | fits.TableHDU)]
        if len(tables) != 1:
            raise DataError(f"{path} holds {len(tables)} tables. Save the one to read by itself.")
        check_size(tables[0].header["NAXIS2"], str(path))
        return AstropyTable.read(tables[0])
