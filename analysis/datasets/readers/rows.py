"""Splitting text into rows of cells, at whichever separator it uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from analysis.common.errors import DataError
from analysis.datasets.readers.text import HASH, SIDES, is_number

# In order of precedence: text that splits well at semicolons may hold commas, but not the reverse.
SEPARATORS = {
    ";": "semicolons",
    "\t": "tabs",
    "|": "bars",
    "&": "ampersands",
    ",": "commas",
    " ": "spaces",
}

_COMMENT = re.compile(rf'\s*(?:(?:{HASH})+|%+|//|!|"#(?=[^"]*"\W*$))')
_RULE = re.compile(r"[-=_+|:*\s,;]*|\s*```.*|sep=.")
_PLUS_MINUS = re.compile(r" *(?:±|\+/-|\+-(?= ?\d)) *")
_BEFORE_SIDES = re.compile(rf"^([\d.,]+)(?={SIDES.pattern}(?:±|$))")
_WORD = re.compile(rf'"([^"]*)"(?!\S)|({HASH}.*)|(\S+)')


class Row(NamedTuple):
    """One line of a table. `text` is kept, since a header may be split in another way."""

    line: int
    cells: list[str]
    text: str
    comment: bool = False

    def is_data(self, separator: str) -> bool:
        """Whether it holds two numbers; side by side, if this may be a sentence."""
        numbers = [is_number(cell.removeprefix("±")) for cell in self.cells]
        enough = any(map(all, pairwise(numbers))) if separator == " " else sum(numbers) >= 2
        return enough and not self.comment


def separator_of(lines: list[str]) -> str:
    """The separator at which the most lines split cleanly into numbers."""
    sample = [line for line in lines if re.search(r"\d", line) and not _COMMENT.match(line)][:50]

    def clean(line: str, separator: str) -> bool:
        line = _PLUS_MINUS.sub("±", line)
        cells = split(line, separator)
        unsplit = any(Row(0, cell.split()[:2], cell).is_data(" ") for cell in cells)
        whole = separator == " " or separator in line
        return whole and not unsplit and Row(0, cells, line).is_data(separator)

    return max(SEPARATORS, key=lambda separator: sum(clean(line, separator) for line in sample))


def split(text: str, separator: str) -> list[str]:
    """The cells of one line. "72 ± 6" becomes "72" and "±6"."""
    text = _PLUS_MINUS.sub("±", text)
    if separator == " ":
        cells = [quoted or word for quoted, comment, word in _WORD.findall(text) if not comment]
    else:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return parted(cells)


def parted(cells: list[str]) -> list[str]:
    """Cells without their padding or remarks, and with an error after ± in a cell of its own."""
    parts = []
    for cell in cells:
        cell = _PLUS_MINUS.sub("±", cell.strip()) if "±" in cell else cell.strip()
        if "±" in cell or "#" in cell or ("+" in cell and not is_number(cell)):
            bare = _BEFORE_SIDES.sub(r"\1±", re.sub(r"\s+#.*|[${}]", "", cell))
            if is_number(bare.partition("±")[0]):
                parts.extend(re.split("(?=±)", bare))
                continue
        parts.append(cell)
    return parts


def aligned(rows: list[Row]) -> list[Row]:
    """The rows, with an empty error wherever one has a bare cell and others have `a ± b`."""
    parts = [re.split("\0(?!±)", "\0".join(row.cells)) for row in rows]  # a value with its errors
    usual = Counter(map(len, parts)).most_common(1)[0][0]
    columns = zip(*(part for part in parts if len(part) == usual), strict=True)
    errors = [max(cell.count("\0") for cell in column) for column in columns]

    def padded(part: list[str]) -> list[str]:
        pairs = zip(part, errors, strict=True)
        return "\0".join(cell + "\0±" * (n - cell.count("\0")) for cell, n in pairs).split("\0")

    return [
        row._replace(cells=padded(part)) if len(part) == usual else row
        for row, part in zip(rows, parts, strict=True)
    ]


def rows_of(lines: list[str], separator: str, path: Path) -> Iterator[Row]:
    """The lines that hold anything but a rule, as rows."""
    numbered = enumerate(lines, start=1)
    for line, text in numbered:
        if marker := _COMMENT.match(text):
            rest = text[marker.end() :]
            yield Row(line, split(rest, separator), rest, comment=True)
            continue
        while separator != " " and _open_quote(text, separator):
            _, more = next(numbered, (0, None))
            if more is None or Row(0, split(more.split('"')[0], separator), "").is_data(separator):
                raise DataError(f"{path}, line {line}: a quotation mark is never closed.")
            text = f"{text} {more}"
        if not _RULE.fullmatch(text.replace('""', "")):
            yield Row(line, split(text, separator), text)


def _open_quote(text: str, separator: str) -> bool:
    """Whether a quoted cell runs on to the next line, as spreadsheets allow."""
    if '"' not in text:
        return False
    return next(csv.reader([text, "\0"], delimiter=separator, skipinitialspace=True))[-1].endswith(
        "\0"
    )


def filled(cells: list[str]) -> list[str]:
    """The cells up to the last that holds anything."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def ends_in_words(cells: list[str], width: int) -> bool:
    """Whether column `width` starts words, such as a reference, that run to the end of the row."""
    if not 2 < width < len(cells) or is_number(cells[width - 1]):
        return False
    return re.match(r"[(\[]?[^\W\d]", cells[width - 1]) is not None
