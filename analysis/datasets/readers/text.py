"""Text, and the numbers that people write in it."""

import re
from pathlib import Path

from analysis.common.errors import DataError

MAX_BYTES = 100_000_000
HASH = r"#(?!N/A|[A-Z/0]+[!?])"  # starts a comment, unless it is a spreadsheet's #N/A or #DIV/0!

_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:\.\d*|,\d+)?|\.\d+)(?:[ed][-+−]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE
)
_PLAIN = str.maketrans("−,dD", "-.ee")


def read_text(path: Path) -> str:
    """The whole of a table or a file of options, with its lines ended by newlines."""
    from bs4 import UnicodeDammit

    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"{path} is larger than the limit for a table, {MAX_BYTES // 10**6} MB.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text or "\0" in text:
        cause = "is not plain text" if text else "is empty"
        raise DataError(f"{path} {cause}. Save the table as CSV, ECSV or FITS, uncompressed.")
    return re.sub(r"\r+\n?", "\n", text).replace("\ufeff", "").rstrip("\x1a")


def is_number(cell: str) -> bool:
    """Whether a cell holds one number: a decimal comma, Fortran's D, NaN and inf included."""
    return _NUMBER.fullmatch(cell) is not None


def number(cell: str) -> float:
    """The number in a cell, or NaN if it holds anything else."""
    return float(cell.translate(_PLAIN)) if is_number(cell) else float("nan")


def shown(text: str) -> str:
    """A user's text as it may stand in a message: quoted, escaped and short."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
