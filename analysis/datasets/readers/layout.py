"""Telling a text table's header and body from its titles, units and notes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from analysis.common.errors import DataError
from analysis.datasets.checks import check_size
from analysis.datasets.readers import names
from analysis.datasets.readers.rows import Row, split
from analysis.datasets.readers.table import Column, Table, mostly_numbers
from analysis.datasets.readers.text import is_number, shown

_PROSE = {"vs", "vs.", "versus", "against", "at", "from", "is", "are", "the", "and", "of", "="}
# A name, with the unit in brackets that follows it.
_NAME = re.compile(r"\S+(?:\s+(?:\([^)]*\)|\[[^\]]*\]))*")
_UNIT = re.compile(r"[(\[].*[)\]]|.*(?:km|mpc|gpc|gyr|mag\b|%).*", re.IGNORECASE)


def table_of(
    rows: Iterable[Row], separator: str, path: Path, form: str, asked: Collection[str]
) -> Table:
    """The table in these rows. The names in `asked` count as known, in finding the header."""
    above, body = _divide(rows, separator, path)
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    model = next(row.cells for row in body if len(row.cells) == width)
    header, between = _header(above, model, separator, asked, path)
    if header:
        body = [row for row in body if _filled(row.cells) != _filled(header)]
    body = [row for row in between if _spoilt(row, model, bool(header))] + body
    while _footnote(body[-1], model):
        body.pop()
    if not header and body[0].cells == [str(count) for count in range(width)]:
        body.pop(0)  # what pandas writes above columns without names
    grid = _rectangle(body, header, model, separator, path)
    units = next((row.cells for row in between if header and _units(row, width)), [])
    columns = []
    for index, cells in enumerate(zip(*grid, strict=True)):
        name = header[index] if header else ""
        unit = units[index].strip("()[]") if index < len(units) else ""
        plain = [cell.removeprefix("±") for cell in cells]
        columns.append(Column(index + 1, name, plain, unit or names.unit_in(name)))
    return Table(path, form, columns, [row.line for row in body])


def _divide(rows: Iterable[Row], separator: str, path: Path) -> tuple[list[Row], list[Row]]:
    """The rows above the first that holds numbers, and the rest without their comments."""
    above: list[Row] = []
    body: list[Row] = []
    for row in rows:
        if not body and not row.is_data(separator):
            above.append(row)
        elif not row.comment:
            body.append(row)
            check_size(len(body), str(path))
    if not body:
        raise DataError(f"{path} has no rows of numbers: each needs a redshift and a value.")
    return above, body


def _header(
    above: list[Row], model: list[str], separator: str, asked: Collection[str], path: Path
) -> tuple[list[str], list[Row]]:
    """The columns' names, if there are any, and the rows between them and the body."""

    def known(cells: list[str]) -> int:
        return sum(cell in asked or names.is_known(cell) for cell in cells)

    fitting = [
        (known(cells), not row.comment, index, cells)
        for index, row in enumerate(above)
        if (cells := _fitted(row, model, separator))
    ]
    if fitting and (best := max(fitting))[0]:
        return best[3], above[best[2] + 1 :]
    for index, row in reversed(list(enumerate(above))):
        if row.comment or _spoilt(row, model, headed=False):
            continue
        if known(row.cells) >= 2 and _PROSE.isdisjoint(row.cells):
            raise DataError(
                f"{path}, line {row.line}: the header has {len(_filled(row.cells))} names, but the "
                f"rows have {len(_filled(model))} cells. Give each column one name, quoted if it "
                "holds the separator; decimal commas need semicolons or tabs between the cells."
            )
        if (
            separator != " "
            and len(_filled(row.cells)) > 1
            and (cells := _fitted(row, model, separator))
        ):
            return cells, above[index + 1 :]
    return [], above


def _fitted(row: Row, model: list[str], separator: str) -> list[str] | None:
    """The row's cells as names for the columns of `model`, if some way of splitting it fits."""
    errors = [index for index, cell in enumerate(model) if cell.startswith("±")]
    for cells in _splittings(row, separator):
        if not _PROSE.isdisjoint(cells) or any(is_number(cell) for cell in cells[:2]):
            continue
        if errors and len(cells) + len(errors) <= len(model) + (separator != " ") * len(errors):
            named = any(names.is_error(cell.partition("±")[0]) for cell in cells)
            for index in [] if named or len(cells) < errors[0] else errors:
                cells[index - 1 : index] = [cells[index - 1].partition("±")[0], "error"]
        if set(cells) >= names.PANTHEON and len(cells) == len(model) + 1:
            return cells[:-1]  # Pantheon names one column more than it has
        if len(cells) == len(model):
            return cells
        if separator != " " and len(_filled(cells)) > 1:
            if len(_filled(model)) <= len(cells) < len(model):
                return cells + [""] * (len(model) - len(cells))
            if len(cells) > len(model) and not any(map(names.is_measure, cells[len(model) :])):
                return cells
        elif _ends_in_text(model, len(cells)):
            return cells
    return None


def _splittings(row: Row, separator: str) -> Iterator[list[str]]:
    """Headers are written more freely than rows: in comments, with spaces, after a label."""
    yield list(row.cells)
    if separator == " " or row.comment:
        for text in (row.text.strip(), row.text.partition(":")[2].strip()):
            yield re.findall(r"\[([^\]]*)\]", text) if text.startswith("[") else _NAME.findall(text)
            yield re.split(r"\s*\t\s*|\s{2,}", text)
            yield from (split(text, other) for other in ",;|")


def _ends_in_text(cells: list[str], width: int) -> bool:
    """Whether column `width` starts words, such as a reference, that run to the end of the row."""
    return (
        2 < width < len(cells)
        and bool(re.match(r"[(\[]?[^\W\d]", cells[width - 1]))
        and not is_number(cells[width - 1])
    )


def _spoilt(row: Row, model: list[str], headed: bool) -> bool:
    """Whether a row above the body is a damaged row of data, which must not pass for a title."""
    numbers = [is_number(cell) for cell in row.cells]
    if row.comment or not any(numbers):
        return False
    first = next((index for index, cell in enumerate(model) if is_number(cell)), 0)
    decimals = any(is_number(cell) and not cell.isdigit() for cell in row.cells)
    in_place = any(numbers[first : first + 1]) and len(numbers) <= len(model)
    return headed or in_place or (decimals and len(numbers) == len(model))


def _footnote(row: Row, model: list[str]) -> bool:
    """Whether a last row is a remark: words, with no number where the rows have their first."""
    shaped = len(_filled(row.cells)) == len(_filled(model))
    return not shaped and not _spoilt(row, model, False) and not row.is_data(" ")


def _units(row: Row, width: int) -> bool:
    return len(row.cells) == width and any(_UNIT.fullmatch(cell) for cell in row.cells)


def _filled(cells: list[str]) -> list[str]:
    """The cells up to the last that holds anything."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _rectangle(
    body: list[Row], header: list[str], model: list[str], separator: str, path: Path
) -> list[list[str]]:
    """Rows of one width. Only words at the end of a row may be missing, or run on."""
    width = len(header or model)
    if separator == " " and not header and any(len(row.cells) != width for row in body):
        numbers = [is_number(cell.removeprefix("±")) for cell in model] + [False]
        width = numbers.index(False, numbers.index(True)) + 1
    needed = max(
        (
            index + 1
            for index in range(min(width, len(model)))
            if mostly_numbers([(row.cells[index:] or [""])[0] for row in body[:200]])
        ),
        default=0,
    )
    grid = []
    for count, row in enumerate(body, start=1):
        cells = row.cells
        if separator == " " and _ends_in_text(cells, width):
            cells = [*cells[: width - 1], " ".join(cells[width - 1 :])]
        if len(cells) < needed or any(cells[width:]):
            raise DataError(
                f"{path}, row {count} (line {row.line}): {shown(row.text.strip())} has "
                f"{len(cells)} cells, where the table has {len(header or model)} columns. "
                "Complete the row, or start the line with # if it is not data."
            )
        grid.append((cells + [""] * width)[:width])
    if not grid:
        raise DataError(f"{path} has no rows of numbers below its header.")
    return grid
