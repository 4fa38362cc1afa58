"""Covariance files: a square table, a flat list with a count, .npy, and DES's .npz."""

import re
from math import isqrt
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import as_numbers
from analysis.datasets.covariance import factorise
from analysis.datasets.readers import text as plain
from analysis.datasets.readers.text import HASH, is_number, shown

_LINES = re.compile(r"(?s:.{1,1000000}).*\n?")  # parsed at a time, since NumPy copies them often
_WIDEST = 64  # bytes for one number: 32 characters of UTF-16
_DECIMAL_COMMA = re.compile(r"\d,\d")
_LIST_COMMA = re.compile(r"\.|,\d*(?:[eE][-+]?\d+)?,|,[-+\s]")


def read_matrix(path: Path, rows: int) -> Array:
    """The rows×rows matrix in a file. One of another size is refused before it fills memory."""
    with path.open("rb") as stream:
        start = stream.read(6)
    try:
        if start == b"\x93NUMPY":
            return _array(path, rows)
        if start.startswith(plain.ZIP):
            with ZipFile(path) as archive:
                if all(name.endswith(".npy") for name in archive.namelist()):
                    return _archive(path, rows)
    except DataError:
        raise
    except (ValueError, EOFError, BadZipFile) as error:
        raise DataError(f"{path} cannot be read as a NumPy array of numbers: {error}") from None
    text = plain.as_text(plain.read_bytes(path, max(plain.MAX_BYTES, _WIDEST * rows**2)), path)
    return _square(_numbers(text, path, rows), path, rows)


def _array(path: Path, rows: int) -> Array:
    _check_shape(np.load(path, mmap_mode="r").shape, path, rows)
    matrix = np.load(path)
    return matrix if matrix.dtype == float else as_numbers(matrix, str(path))


def _archive(path: Path, rows: int) -> Array:
    with path.open("rb") as stream, np.load(stream) as archive:
        if any(entry.file_size > 8 * rows**2 + 4096 for entry in archive.zip.infolist()):
            raise _wrong_size(path, "a larger matrix", rows)
        if {"nsn", "cov"} <= set(archive.files):
            return _from_inverse(archive["cov"], path, rows)
        if len(archive.files) != 1:
            raise DataError(f"{path} holds {len(archive.files)} arrays. Save the matrix by itself.")
        matrix = archive[archive.files[0]]
    _check_shape(matrix.shape, path, rows)
    return as_numbers(matrix, str(path))


def _from_inverse(triangle: Array, path: Path, rows: int) -> Array:
    """DES publishes the upper triangle of the inverse covariance, row by row."""
    from scipy.linalg.lapack import dpotri

    if triangle.shape != (rows * (rows + 1) // 2,):
        raise _wrong_size(path, f"a triangle of {triangle.size:,} numbers", rows)
    upper, matrix = ~np.tri(rows, k=-1, dtype=bool), np.empty((rows, rows))
    matrix[upper] = matrix.T[upper] = triangle
    inverse, _ = dpotri(factorise(matrix, str(path)).T, overwrite_c=True)
    matrix[upper] = matrix.T[upper] = inverse[upper]
    return matrix


def _numbers(text: str, path: Path, rows: int) -> Array:
    """Every number in a text, in order, with room for a count or for numbered rows and columns."""
    start = next((m.start() for m in re.finditer(".+", text) if not _is_title(m[0])), len(text))
    numbers, filled, comma = np.empty((rows + 1) ** 2), 0, None
    for lines in _LINES.finditer(text, start):
        chunk = lines[0]
        if "#" in chunk or "%" in chunk:
            chunk = re.sub(rf"(?:{HASH}|%).*", "", chunk)
        if comma is None:
            decimal = _DECIMAL_COMMA.search(chunk) and rows != 2 and not _LIST_COMMA.search(chunk)
            comma = "." if decimal or (";" in chunk and "." not in chunk) else " "
        part = _parse(chunk.replace(",", comma), path, lines)
        if filled + len(part) > len(numbers):
            raise _wrong_size(path, f"more than {len(numbers):,} numbers", rows)
        numbers[filled : filled + len(part)] = part
        filled += len(part)
    return numbers[:filled]


def _is_title(line: str) -> bool:
    """Whether a line at the top is words, and not a row of numbers with a spoilt first cell."""
    numbers = [is_number(cell) for cell in re.findall(r'[^\s,;"\[\]]+', line[:200])]
    return not any(numbers[:1]) and 2 * sum(numbers) <= len(numbers)


def _parse(chunk: str, path: Path, source: re.Match[str]) -> Array:
    for old, new in zip(';"[]−dD\x1a', "    -ee ", strict=True):
        chunk = chunk.replace(old, new)
    if not chunk.strip():
        return np.empty(0)
    try:
        return np.loadtxt([chunk.replace("\n", " ")], comments=None, ndmin=1)
    except ValueError as error:
        first_line = source.string.count("\n", 0, source.start()) + 1
        for line, text in enumerate(chunk.split("\n"), start=first_line):
            for cell in text.split():
                if not (is_number(cell) and cell.isascii()):
                    raise DataError(
                        f"{path}, line {line}: {shown(cell)} is not a number."
                    ) from None
        raise DataError(f"{path} cannot be read as a matrix: {error}") from None


def _square(numbers: Array, path: Path, rows: int) -> Array:
    """The matrix, without a count or shape before it, or the numbering that pandas adds."""
    extra = len(numbers) - rows**2
    if extra in (0, 1, 2) and (numbers[:extra] == rows).all():
        return numbers[extra:].reshape(rows, rows)
    if extra in (rows, 2 * rows) and np.array_equal(numbers[:rows], np.arange(rows)):
        return numbers[rows:].reshape(rows, -1)[:, -rows:]
    if not (side := isqrt(len(numbers))):
        raise DataError(f"{path} holds no rows of numbers. A matrix may not have words as labels.")
    if len(numbers) == rows:
        raise _wrong_size(path, "one number a row (errors belong in a column of the table)", rows)
    if side**2 == len(numbers) or (len(numbers) - side**2 <= 2 and numbers[0] == side):
        raise _wrong_size(path, f"a {side}×{side} matrix", rows)
    suspects = "look for an empty cell, a bare triangle or a thousands separator"
    raise _wrong_size(path, f"{len(numbers):,} numbers, which make no square ({suspects})", rows)


def _check_shape(shape: tuple[int, ...], path: Path, rows: int) -> None:
    if shape != (rows, rows):
        raise _wrong_size(path, f"an array of shape {shape}", rows)


def _wrong_size(path: Path, content: str, rows: int) -> DataError:
    return DataError(
        f"{path} has the wrong shape: it holds {content}, but the table's {rows} rows need a "
        f"{rows}×{rows} matrix."
    )
