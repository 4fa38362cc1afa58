"""Which columns hold a value's 1σ error, and the errors that they give."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import require
from analysis.datasets.readers import names
from analysis.datasets.readers.table import Column, Table, listed
from analysis.datasets.readers.text import SIDES, number, shown

_LETTERS = ("mp", "du", "lu")  # the ends of names such as errm and errp
_ROUNDED = 0.1  # how far a printed total may be from the sum of its printed parts


def errors_of(
    table: Table, value: Column, free: Sequence[Column], needed: bool, role: str = "error"
) -> list[Column]:
    """The column that plainly holds the value's errors, if no other might, or their two sides."""
    others = [c for c in table.columns if c is not value and not names.is_error(c.name)]
    subjects = {names.key(column.name) for column in others} - {""} | {"z"}
    plain = [c for c in free if c is not value and names.is_error_of(c.name, value.name)]
    candidates = [
        c
        for c in free
        if c is not value
        and (names.is_error(c.name) or names.is_error_of(names.unsided(c.name), value.name))
        and (c in plain or (c.numeric and names.subject_of(c.name) not in subjects))
    ]
    if len(candidates) == len(plain) == 1 or _are_sides(candidates):
        return candidates
    if totals := [column for column in plain if _is_total(column, candidates)]:
        return totals[:1]
    if not needed or not candidates:
        return []
    raise DataError(f"{table.path}: {_doubt(value, candidates, plain, role)}")


def _are_sides(columns: Sequence[Column]) -> bool:
    keys = sorted(names.key(column.name) for column in columns)
    lettered = len({key[:-1] for key in keys}) == 1 and "".join(k[-1:] for k in keys) in _LETTERS
    vizier = sorted(column.name[:2] for column in columns) == ["E_", "e_"]
    worded = sorted(names.side_of(column.name) or "" for column in columns) == ["+", "-"]
    return worded or lettered or vizier


def _is_total(column: Column, candidates: Sequence[Column]) -> bool:
    """Whether the other candidates are its statistical and systematic parts, or some of them."""
    parts = [other for other in candidates if other is not column]
    if not all(re.search("stat|sys", names.key(part.name)) for part in parts):
        return False
    total, *rest = (np.array([*map(number, c.cells)]) for c in (column, *parts))
    summed = len(parts) > 1 and np.allclose(np.hypot.reduce(rest), total, rtol=_ROUNDED, atol=0)
    return "stat" not in names.key(column.name) and (summed or "tot" in names.key(column.name))


def _doubt(value: Column, candidates: list[Column], plain: list[Column], role: str) -> str:
    """Why no error was taken. A column is proposed only where taking it would be right."""
    if all("diag" in names.words(column.name) for column in candidates):
        return (
            f"the errors in {listed(candidates)} are for plots, not fits. Give the release's total "
            "matrix with the option `covariance`."
        )
    how = (
        f"Name the whole 1σ error with the option `columns`: {role}=NAME. Variances, and relative "
        "or 2σ errors, must first be converted."
    )
    if len(candidates) == 1:
        return f"the name {candidates[0]} is not known as the whole 1σ error of {value}. {how}"
    as_whole = {c: re.sub(r"(?i)sys(?:tematics?|t)?", "", c.name) for c in candidates}
    systematic = [
        column
        for column, name in as_whole.items()
        if name != column.name
        and any(names.is_error_of(name + end, value.name) for end in ("", " error"))
    ]
    parts = len(plain) == 1 and len(systematic) == len(candidates) - 1
    if parts or all(column.name == "error" for column in candidates):  # the second: a ± b ± c
        simple = parts and all(re.fullmatch(r"\w+", column.name) for column in candidates)
        typed = "+".join(c.name if simple else str(c.position) for c in candidates)
        how = (
            "If none of them includes another, add them in quadrature with the option `columns`: "
            f"{role}={typed}. Otherwise name the whole error there."
        )
    which = f"which column holds the whole 1σ error of {value}"
    return f"it is ambiguous {which}: {listed(candidates)}. {how}"


def as_one(columns: Sequence[Column], asymmetric: str | None) -> Sequence[Column]:
    """The columns, with an error's two sides joined in one: those so named, or any two if asked."""
    sided = any(SIDES.fullmatch(cell) for column in columns for cell in column.cells[:200])
    parts = any(re.search("stat|sys", names.key(column.name)) for column in columns)
    if not (_are_sides(columns) or (asymmetric and len(columns) == 2 and not sided and not parts)):
        return columns
    pairs = zip(*(column.cells for column in columns), strict=True)
    cells = [f"+{a.lstrip('+-−')}/-{b.lstrip('+-−')}" if a or b else "" for a, b in pairs]
    return [
        replace(
            columns[0],
            name=" and ".join(c.name or str(c.position) for c in columns),
            cells=cells,
            partner=columns[1].position,
        )
    ]


def read_errors(
    table: Table, column: Column, rows: Array, asymmetric: str | None, strict: bool
) -> Array:
    """The errors in a column. Unless they are `strict`, they only serve to check a matrix."""
    cells, place = list(column.cells), table.place(column, rows)
    for index, row in enumerate(rows):
        if found := "+" in cells[row] and SIDES.fullmatch(cells[row]):
            sides = [number(side) for side in found.groups()]
            if strict and not asymmetric and sides[0] != sides[1]:
                raise DataError(
                    f"{place(index)}: the error {shown(cells[row])} is asymmetric. Set the option "
                    "`asymmetric` to mean, for the mean of the two sides, or to larger."
                )
            cells[row] = str(max(sides) if asymmetric == "larger" else sum(sides) / 2)
    if not strict:
        return np.array([number(cells[row]) for row in rows])
    errors = table.numbers(replace(column, cells=cells), rows)
    require(errors >= 0, errors, place, "is not a positive error")
    return errors
