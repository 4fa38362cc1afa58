"""A table's cells, in the one form that every format is brought to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import Place
from analysis.datasets.readers.text import BLANK, SIDES, is_number, number, shown

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, eq=False)
class Column:
    """One column, at a `position` counted from 1. Its `name` is empty if there is no header.

    One that was gathered from several columns of the file has the `sources` of its cells. One that
    joins the two sides of an error has the second's position as its `partner`.
    """

    position: int
    name: str
    cells: Sequence[str]
    unit: str = ""
    sources: Sequence["Column"] = ()
    partner: int = 0

    def __str__(self) -> str:
        gathered = ", ".join(map(str, dict.fromkeys(self.sources)))
        return gathered or (shown(self.name) if self.name else str(self.position))

    @cached_property
    def numeric(self) -> bool:
        """Whether this is a column of numbers, even if some of its cells are spoilt."""
        return mostly_numbers(self.cells)


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of a file, and the `places` of its rows there.

    `covariance` is a matrix column, and `misfit` says why a likely header was not taken.
    """

    path: Path
    form: str
    columns: Sequence[Column]
    places: Sequence[str]
    covariance: Array | None = None
    misfit: str = ""

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def headed(self) -> bool:
        """Whether the columns have names."""
        return any(column.name for column in self.columns)

    def place(self, column: Column, rows: Array) -> Place:
        """Says where each of the cells `rows` of a column stands in the file."""
        sources = column.sources or [column] * len(self)
        return lambda i: f"{self.path}, {self.places[rows[i]]}, column {sources[rows[i]]}"

    def numbers(self, column: Column, rows: Array) -> Array:
        """The numbers in the cells `rows` of a column, each of which must be finite."""
        cells = [column.cells[row] for row in rows]
        numbers = np.array([number(cell) for cell in cells])
        points = any("." in cell for cell in cells)
        for index, cell in enumerate(cells):
            if not cell:
                cause = "the cell is empty. Fill it in, or remove the row"
            elif not np.isfinite(numbers[index]):
                cause = f"{shown(cell)} is not a finite number. Correct it, or remove the row"
            elif points and _THOUSANDS.fullmatch(cell):
                cause = f"the comma in {shown(cell)} may mark decimals or thousands. Use a point"
            else:
                continue
            raise DataError(f"{self.place(column, rows)(index)}: {cause}.")
        return numbers


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether at least half of the cells that hold anything hold a number."""
    filled = [cell for cell in cells[:200] if is_number(cell) or not BLANK.fullmatch(cell)]
    numbers = sum(is_number(cell) or bool(SIDES.fullmatch(cell)) for cell in filled)
    return bool(filled) and 2 * numbers >= len(filled)


def listed(columns: Sequence[Column]) -> str:
    """Columns for a message, with their positions where names alone would not tell them apart."""
    repeated = len({str(column) for column in columns}) < len(columns)
    labels = [
        f"{column} (column {column.position})" if repeated else str(column) for column in columns
    ]
    return ", ".join(labels[:12]) + ", ..." * (len(labels) > 12)


def no_rows(path: Path) -> DataError:
    """The error for a file in which no table was found."""
    return DataError(
        f"{path} has no rows of numbers. Each row needs a redshift and a value in cells of their "
        "own, without units."
    )
