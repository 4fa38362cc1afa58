"""Text, and the numbers that people write in it."""

import csv
import gzip
import io
import re
import warnings
import zlib
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from analysis.common.errors import DataError

MAX_BYTES = 100_000_000
HASH = r"#(?!N/A|[A-Z/0]+[!?])"  # starts a comment, unless it is a spreadsheet's #N/A or #DIV/0!
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"  # how such files start
_PACKING = 1032  # the most that gzip can shrink anything by

_UNSIGNED = r"(?:\d+(?:\.\d*|,\d+)?|\.\d+)(?:[ed][-+−]?\d+)?"
_NUMBER = re.compile(rf"[-+−]?(?:{_UNSIGNED}|nan|inf(?:inity)?)", re.IGNORECASE)
_PLAIN = str.maketrans("−,dD", "-.ee")
# The two sides of an error, in either order: +9/-7, (+9, -7), or LaTeX's ^{+9}_{-7}.
SIDES = re.compile(
    rf"[(^_ ]*(?=.*\+)(?=.*[-−])[-+−]({_UNSIGNED})[/,^_ ]*[-+−]({_UNSIGNED})\)?", re.IGNORECASE
)
# What people write in a cell that has no measurement.
BLANK = re.compile(
    r"[-–—−.…\s]*|nan?|n/a|null|none|\\(?:[lc]?dots|nodata|textemdash)", re.IGNORECASE
)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    with path.open("rb") as stream:
        packed = stream.read(2) == GZIP
    try:
        with (gzip.open if packed else open)(path, "rb") as stream:
            content = stream.read(min(limit + 1, path.stat().st_size * (_PACKING if packed else 1)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{path} is a damaged gzip file: {error}.") from None
    if len(content) > limit:
        raise DataError(f"{path} is larger than the limit for this file, {limit // 10**6} MB.")
    return content


def as_text(content: bytes, path: Path, sheet: str | None = None) -> str:
    """A table, a matrix or a file of options as lines of text. A worksheet becomes CSV."""
    from bs4 import UnicodeDammit

    if content.startswith(ZIP):
        return _worksheet(content, path, sheet)
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text or "\0" in text:
        cause = "is not plain text" if text else "is empty"
        raise DataError(f"{path} {cause}. Save it as CSV or .xlsx, or a table as ECSV or FITS.")
    text = re.sub(r"\r+\n?", "\n", text) if "\r" in text else text
    return text.replace("\ufeff", "").rstrip("\x1a")


def _worksheet(content: bytes, path: Path, name: str | None) -> str:
    """The sheet of that name, or else the only one with rows of numbers."""
    from openpyxl import load_workbook

    def typed(cell: Any) -> str:
        if isinstance(cell.value, int | float) and "%" in cell.number_format:
            return f"{100 * cell.value:g}%"  # stored as 0.05, which would pass for an error
        return "" if cell.value is None else " ".join(str(cell.value).split())

    sheets = {}
    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and charts
            for sheet in load_workbook(io.BytesIO(content), True, data_only=True).worksheets:
                sheet.reset_dimensions()  # programs often state them wrongly
                sheets[sheet.title] = [[typed(cell) for cell in row] for row in sheet.rows]
    except Exception as error:  # openpyxl has no one class for a damaged file
        raise DataError(f"{path} cannot be read as an .xlsx workbook: {error}.") from None
    numeric = [t for t, rows in sheets.items() if any(sum(map(is_number, r)) > 1 for r in rows)]
    titles = [name] if name else numeric or list(sheets)
    if len(titles) != 1 or titles[0] not in sheets:
        raise DataError(
            f"{path} has the sheets {', '.join(map(shown, sheets))}. Name a table's with the "
            "option `sheet`; a matrix needs a file of its own."
        )
    rows, text = sheets[titles[0]], io.StringIO()
    width = max(map(len, rows), default=0)
    writer = csv.writer(text, delimiter=";", lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def is_number(cell: str) -> bool:
    """Whether a cell holds one number: a decimal comma, Fortran's D, NaN and inf included."""
    return _NUMBER.fullmatch(cell) is not None


def number(cell: str) -> float:
    """The number in a cell, or NaN if it holds anything else."""
    return float(cell.translate(_PLAIN)) if is_number(cell) else float("nan")


def shown(text: str) -> str:
    """A user's text as it may stand in a message: quoted, escaped and short."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
