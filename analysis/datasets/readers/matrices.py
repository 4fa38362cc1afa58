"""Covariance files: a square table, a flat list with a count, .npy, and DES's .npz."""

import json
import re
from collections.abc import Iterator
from math import isqrt
from pathlib import Path
from typing import TextIO
from zipfile import BadZipFile

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import as_numbers
from analysis.datasets.covariance import factorise
from analysis.datasets.readers.text import HASH, is_number, shown

_CHUNK = 2**20  # characters parsed at a time, so that the text is never in memory whole
_DECIMAL_COMMA = re.compile(r"\d,\d")
_LIST_COMMA = re.compile(r"\.|,\d*(?:[eE][-+]?\d+)?,|,[-+\s]")


def read_matrix(path: Path, rows: int) -> Array:
    """The rows×rows matrix in a file. One of another size is refused before it fills memory."""
    with path.open("rb") as stream:
        start = stream.read(6)
    if not start.startswith((b"\x93NUMPY", b"PK\x03\x04")):
        with path.open(encoding=json.detect_encoding(start), errors="replace") as text:
            return _square(_numbers(text, path, rows), path, rows)
    try:
        return _archive(path, rows) if start.startswith(b"PK") else _array(path, rows)
    except DataError:
        raise
    except (ValueError, EOFError, BadZipFile) as error:
        raise DataError(f"{path} cannot be read as a NumPy array of numbers: {error}") from None


def _array(path: Path, rows: int) -> Array:
    _check_shape(np.load(path, mmap_mode="r").shape, path, rows)
    matrix = np.load(path)
    return matrix if matrix.dtype == float else as_numbers(matrix, str(path))


def _archive(path: Path, rows: int) -> Array:
    with path.open("rb") as stream, np.load(stream) as archive:
        if not all(name.endswith(".npy") for name in archive.zip.namelist()):
            raise DataError(f"{path} is a workbook or an archive. Save the matrix as CSV or .npy.")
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


def _numbers(text: TextIO, path: Path, rows: int) -> Array:
    """Every number in a text, in order, with room for a count or for numbered rows and columns."""
    numbers, filled, comma = np.empty((rows + 1) ** 2), 0, None
    for line, chunk in _chunks(text):
        if comma is None:
            decimal = _DECIMAL_COMMA.search(chunk) and rows != 2 and not _LIST_COMMA.search(chunk)
            comma = "." if decimal or (";" in chunk and "." not in chunk) else " "
        part = _parse(chunk.replace(",", comma), path, line)
        if filled + len(part) > len(numbers):
            raise _wrong_size(path, f"more than {len(numbers):,} numbers", rows)
        numbers[filled : filled + len(part)] = part
        filled += len(part)
    return numbers[:filled]


def _chunks(text: TextIO) -> Iterator[tuple[int, str]]:
    """Runs of whole lines without comments or titles, each with the number of its first line."""
    line, first = 1, text.readline()
    while first and _is_title(first):
        line, first = line + 1, text.readline()
    while chunk := first + text.read(_CHUNK) + text.readline():
        yield line, re.sub(rf"(?:{HASH}|%).*", "", chunk) if "#" in chunk or "%" in chunk else chunk
        line, first = line + chunk.count("\n"), ""


def _is_title(line: str) -> bool:
    """Whether a line at the top is words, and not a row of numbers with a spoilt first cell."""
    numbers = [is_number(cell) for cell in re.findall(r'[^\s,;"\[\]]+', line[:200])]
    return not any(numbers[:1]) and 2 * sum(numbers) <= len(numbers)


def _parse(chunk: str, path: Path, first_line: int) -> Array:
    for old, new in zip(';"[]−dD\x1a', "    -ee ", strict=True):
        chunk = chunk.replace(old, new)
    if not chunk.strip():
        return np.empty(0)
    try:
        return np.loadtxt([chunk.replace("\n", " ")], comments=None, ndmin=1)
    except ValueError as error:
        for line, text in enumerate(chunk.split("\n"), start=first_line):
            for cell in text.split():
                if not (is_number(cell) and cell.isascii()):
                    raise DataError(
                        f"{path}, line {line}: {shown(cell)} is not a number."
                    ) from None
        raise DataError(f"{path} cannot be read as a matrix: {error}") from None


def _square(numbers: Array, path: Path, rows: int) -> Array:
    """The matrix, without the count before it or the numbering that pandas puts around it."""
    extra = len(numbers) - rows**2
    if extra == 0 or (extra == 1 and numbers[0] == rows):
        return numbers[extra:].reshape(rows, rows)
    if extra in (rows, 2 * rows) and np.array_equal(numbers[:rows], np.arange(rows)):
        return numbers[rows:].reshape(rows, -1)[:, -rows:]
    if not (side := isqrt(len(numbers))):
        raise DataError(f"{path} holds no rows of numbers. A matrix may not have words as labels.")
    if len(numbers) == rows:
        raise _wrong_size(path, "one number a row (errors belong in a column of the table)", rows)
    if side**2 == len(numbers) or (side**2 + 1 == len(numbers) and numbers[0] == side):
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
