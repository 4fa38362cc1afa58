"""Finding the line that names a text table's columns, among titles, comments and units."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from analysis.common.errors import DataError
from analysis.datasets.readers import names
from analysis.datasets.readers.rows import Row, ends_in_words, filled, split
from analysis.datasets.readers.text import is_number

_PROSE = {"vs", "vs.", "versus", "against", "at", "from", "is", "are", "the", "and", "of", "="}
# A name, with the unit in brackets that follows it.
_NAME = re.compile(r"\S+(?:\s+(?:\([^)]*\)|\[[^\]]*\]))*")
_SEARCHED = 200  # lines above the body


def find_header(
    above: list[Row], model: Row, separator: str, asked: Collection[str], path: Path
) -> tuple[list[str], list[Row]]:
    """The columns' names, if there are any, and the rows between them and the body.

    The header is the line with the most known names that fits `model`, a typical row of the body.
    """

    def known(cells: list[str]) -> int:
        return sum(cell in asked or names.is_known(cell) for cell in cells)

    candidates = list(enumerate(above))[-_SEARCHED:]
    fitting = [
        (known(cells), not row.comment, index, cells)
        for index, row in candidates
        if (cells := _fitted(row, model.cells, separator))
    ]
    count, plain, index, cells = max(fitting, default=(0, False, 0, []))
    if count:
        return cells, above[index + 1 :]
    for _, row in candidates:
        least = max(3, len(row.cells)) if row.comment else 2
        if known(row.cells) >= least and _PROSE.isdisjoint(row.cells):
            raise DataError(
                f"{path}, line {row.line}: the header has {len(filled(row.cells))} names, but the "
                f"rows have {len(filled(model.cells))} cells. Give each column one name, quoted "
                "if it holds the separator, and each row every cell, with - in an empty one; "
                "decimal commas need semicolons or tabs between cells."
            )
    # Names that mean nothing to us are still names, and the columns' order must not be assumed.
    if (
        plain
        and index == len(above) - 1
        and len(filled(cells)) > 1
        and not any(map(is_number, cells))
    ):
        return cells, []
    return [], above


def misfit(above: list[Row], width: int) -> str:
    """What is wrong with a comment that was probably meant as the header, if there is one."""
    for row in above[::-1][:_SEARCHED]:
        has_z = any(names.matches(names.REDSHIFT, cell) for cell in row.cells)
        if has_z and sum(map(names.is_known, row.cells)) > 1 and len(row.cells) != width:
            return (
                f"Line {row.line} is no header: it has {len(row.cells)} names for {width} columns."
            )
    return ""


def _fitted(row: Row, model: list[str], separator: str) -> list[str] | None:
    """The row's cells as names for the columns of `model`, if some way of splitting it fits."""
    for splitting in _splittings(row, separator):
        if not _PROSE.isdisjoint(splitting) or any(is_number(cell) for cell in splitting[:2]):
            continue
        cells = _with_errors(splitting, model)
        if set(cells) >= names.PANTHEON and len(cells) == len(model) + 1:
            return cells[:-1]  # Pantheon names one column more than it has
        if len(cells) == len(model) or (separator == " " and ends_in_words(model, len(cells))):
            return cells
        if separator == " " and len(cells) > 2 and ends_in_words([*model, ""], len(cells) + 1):
            return [*cells, ""]  # a reference that the header does not name
        if separator != " " and len(filled(cells)) > 1:
            if len(filled(model)) <= len(cells) < len(model):
                return cells + [""] * (len(model) - len(cells))
            if len(cells) > len(model) and not any(map(names.is_measure, cells[len(model) :])):
                return cells
    return None


def _with_errors(cells: list[str], model: list[str]) -> list[str]:
    """The names, with one for each error that the rows write after ± and the header leaves out."""
    if any(names.is_error(cell.partition("±")[0]) for cell in cells):
        return cells
    cells = list(cells)
    for index, cell in enumerate(model):
        if cell.startswith("±") and 0 < index <= len(cells):
            cells[index - 1 : index] = [cells[index - 1].partition("±")[0], "error"]
    return cells


def _splittings(row: Row, separator: str) -> Iterator[list[str]]:
    """Headers are written more freely than rows: in comments, with spaces, after a label."""
    yield list(row.cells)
    if separator == " " or row.comment:
        for text in (row.text.strip(), row.text.partition(":")[2].strip()):
            yield re.findall(r"\[([^\]]*)\]", text) if text.startswith("[") else _NAME.findall(text)
            yield re.split(r"\s*\t\s*|\s{2,}", text)
            yield from (split(text, other) for other in ",;|")
