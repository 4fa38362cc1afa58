"""Telling a text table's body from its titles, units and notes, without losing a row of data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from analysis.common.errors import DataError
from analysis.datasets.checks import check_size
from analysis.datasets.readers.header import find_header, misfit
from analysis.datasets.readers.names import unit_in
from analysis.datasets.readers.rows import Row, aligned, ends_in_words, filled
from analysis.datasets.readers.table import Column, Table, mostly_numbers, no_rows
from analysis.datasets.readers.text import is_number, shown

_UNIT = re.compile(r"[(\[]\D.*[)\]]|.*(?:km|mpc|gpc|gyr|mag\b|%).*", re.IGNORECASE)
_SUMMARY = re.compile(r"(?:grand |sub)?(?:totals?|sum|average|mean|median):?", re.IGNORECASE)
_REMARK = re.compile(r"\W*(?:sources?|notes?|references?)[:.]", re.IGNORECASE)
_NUMBERS = re.compile(r"\s*\d*[.,]\d+[\s,;|&]+\d")  # whatever separates them


def table_of(
    rows: Iterable[Row], separator: str, path: Path, form: str, asked: Collection[str]
) -> Table:
    """The table in these rows. The names in `asked` count as known, in finding the header."""
    above, body = _divide(rows, separator, path)
    if any("±" in "".join(row.cells) for row in body):
        body = aligned(body)
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    model = next(row for row in body if len(row.cells) == width)
    header, between = find_header(above, model, separator, asked, path)
    body = [row for row in between if _spoilt(row, model, bool(header))] + body
    if header:  # files joined end to end repeat it
        body = [row for row in body if filled(row.cells) != filled(header)]
    elif body[0].cells == [str(count) for count in range(width)]:
        body.pop(0)  # what pandas writes above columns without names
    while body and _footnote(body[-1], model):
        body.pop()
    if not body:
        raise no_rows(path)
    _refuse_summary(body, path)
    units = next((row.cells for row in between if header and _holds_units(row, width)), [])
    columns = []
    for index, cells in enumerate(
        zip(*_rectangle(body, header, model, separator, path), strict=True)
    ):
        name = header[index] if header else ""
        unit = units[index].strip("()[]") if index < len(units) else ""
        plain = [cell.removeprefix("±") for cell in cells]
        columns.append(Column(index + 1, name, plain, unit or unit_in(name)))
    places = [f"row {count} (line {row.line})" for count, row in enumerate(body, start=1)]
    return Table(path, form, columns, places, misfit="" if header else misfit(above, width))


def _divide(rows: Iterable[Row], separator: str, path: Path) -> tuple[list[Row], list[Row]]:
    """The rows above the first that holds numbers, and the rest without their comments."""
    above: list[Row] = []
    body: list[Row] = []
    for row in rows:
        if not body and not row.is_data(separator):
            above.append(row)
        elif not row.comment:
            body.append(row)
        check_size(max(len(above), len(body)), str(path))
    if not body:
        raise no_rows(path)
    return above, body


def _spoilt(row: Row, model: Row, headed: bool) -> bool:
    """Whether a row is a damaged row of data, which must not pass for a title or a note."""
    if row.comment:
        return False
    numbers = [is_number(cell) for cell in row.cells]
    first = next((index for index, cell in enumerate(model.cells) if is_number(cell)), 0)
    in_place = any(numbers[first : first + 1]) and len(numbers) <= len(model.cells)
    decimals = any(is_number(cell) and not cell.isdigit() for cell in row.cells)
    alike = decimals and len(numbers) == len(model.cells)
    return in_place or alike or (headed and any(numbers)) or bool(_NUMBERS.match(row.text))


def _footnote(row: Row, model: Row) -> bool:
    """Whether a last row is a remark, with neither the shape nor the numbers of the rows."""
    shaped = len(filled(row.cells)) == len(filled(model.cells))
    words = not shaped and not row.is_data(" ") and not _spoilt(row, model, headed=False)
    return words or bool(_REMARK.match(row.text) and not row.is_data(" "))


def _refuse_summary(body: list[Row], path: Path) -> None:
    """Spreadsheets end in totals and averages, which would pass for a measurement."""
    for cell in body[-1].cells:
        if _SUMMARY.fullmatch(cell) and cell not in body[0].cells:
            raise DataError(
                f"{path}, row {len(body)} (line {body[-1].line}): {shown(cell)} marks a summary "
                "of the rows, not a measurement. Remove the row, or start its line with #."
            )


def _holds_units(row: Row, width: int) -> bool:
    fits = len(row.cells) == width and not any(map(is_number, row.cells))
    return fits and any(_UNIT.fullmatch(cell) for cell in row.cells)


def _rectangle(
    body: list[Row], header: list[str], model: Row, separator: str, path: Path
) -> list[list[str]]:
    """Rows of one width. Only words at the end of a row may be missing, or run on."""
    width = expected = len(header or model.cells)
    if separator == " " and not header and any(len(row.cells) != width for row in body):
        numbers = [is_number(cell.removeprefix("±")) for cell in model.cells] + [False]
        width = numbers.index(False, numbers.index(True) if any(numbers) else 0) + 1
    needed = min(width, len(model.cells))
    while needed and not mostly_numbers(
        [row.cells[needed - 1] for row in body if len(row.cells) >= needed]
    ):
        needed -= 1
    grid = []
    for count, row in enumerate(body, start=1):
        cells = row.cells
        if separator == " " and ends_in_words(cells, width):
            cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]
        if len(cells) < needed or any(cells[width:]):
            raise DataError(
                f"{path}, row {count} (line {row.line}): {shown(row.text.strip())} does not fit "
                f"the table's {expected} columns. Mend the row, or start its line with # if it "
                "is not data."
            )
        grid.append((cells + [""] * width)[:width])
    return grid
