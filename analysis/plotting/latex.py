"""Tables as LaTeX that fits the page, and needs only the booktabs package."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pylatexenc.latexencode import unicode_to_latex

from analysis.common.arrays import Array
from analysis.common.units import bracketed

if TYPE_CHECKING:
    from analysis.inference.draws import Estimate

_SUBSCRIPTS = str.maketrans("₀₁₂ₘₐ", "012ma")
PAGE, COLUMN = 345.0, 240.0  # points: the text of LaTeX's article class, and a journal's column
_GAP = 8.0  # points between columns
_SIZES = {"normalsize": 1.0, "small": 0.93, "footnotesize": 0.85, "scriptsize": 0.8}  # as widths
_LONGEST_WORD = 16  # characters; a longer one, such as a file's name, may be broken anywhere


class Maths(str):
    """A cell of ours that holds mathematics. As a string it is about as wide as it will be set."""

    latex: str

    @classmethod
    def of(cls, estimate: "Estimate") -> "Maths":
        """A value with its errors."""
        cell = cls("±".join(estimate.rounded()[::2]) + ".")
        cell.latex = f"${estimate.latex()}$"
        return cell

    @classmethod
    def symbol(cls, latex: str, label: str, unit: str) -> "Maths":
        """A quantity's symbol, followed by its unit and by what its label has in brackets."""
        rest = "".join(label.partition(" (")[1:]) + bracketed(unit)
        cell = cls(f"H0{rest}")
        cell.latex = f"${latex}${_escaped(rest)}"
        return cell


def latex_table(
    blocks: Sequence[list[list[str]]], numeric: Sequence[bool], caption: str, line: float = PAGE
) -> str:
    """A floating table of plain text, of one or more blocks whose first rows are their headings.

    `numeric` columns are set right, and are never wrapped. The table fits a `line` of that width.
    """
    blocks = [[row + [""] * (len(numeric) - len(row)) for row in block] for block in blocks]
    size, shares = _layout(blocks, numeric, line)

    def set_row(row: list[str], heading: bool = False) -> str:
        cells = zip(row, shares, numeric, strict=True)
        return " & ".join(_cell(*cell, heading) for cell in cells) + r" \\"

    body = [
        "\n".join([set_row(head, True), r"\midrule", *map(set_row, rest)]) for head, *rest in blocks
    ]
    return "\n".join(
        [
            r"\begin{table}",
            rf"\caption{{{_escaped(caption)}}}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
            r"\renewcommand{\arraystretch}{1.2}",
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
            *(r"\toprule", "\n\\midrule\n".join(body), r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _layout(
    blocks: Sequence[list[list[str]]], numeric: Sequence[bool], line: float
) -> tuple[str, Array]:
    """The largest type that fits, and each wrapped column's share of the line; 0 if unwrapped."""
    rows = [block[0] for block in blocks] + [row for block in blocks for row in block[1:]]
    whole: Array = np.array([[_width(text) for text in row] for row in rows])
    least: Array = np.array(
        [[max(map(_width, _words(text)), default=0) for text in row] for row in rows]
    )
    least[len(blocks) :, numeric] = whole[len(blocks) :, numeric]
    whole, least, room = whole.max(axis=0), least.max(axis=0), line - _GAP * len(numeric)
    if whole.sum() <= room:
        return "normalsize", 0 * whole
    smaller = list(_SIZES)[1:]
    size = next((name for name in smaller if _SIZES[name] * least.sum() <= room), smaller[-1])
    spare, wanted = max(room / _SIZES[size] - least.sum(), 0), whole - least
    widths = least + wanted * min(1, spare / max(wanted.sum(), 1))
    return size, np.where(widths < whole, widths * _SIZES[size] / line, 0)


def _width(text: str) -> float:
    """A slight overestimate, in points, of a text's width in 10-point Computer Modern."""
    narrow = len(re.findall(r"[ijl.,:; ()\[\]]", text))
    middling = len(re.findall(r"[a-hkn-vx-z\d/]", text))
    return 3.6 * narrow + 5.3 * middling + 8.3 * (len(text) - narrow - middling)


def _words(text: str) -> list[str]:
    return re.findall(rf"\S{{1,{_LONGEST_WORD}}}", text)


def _cell(text: str, share: float, right: bool, heading: bool) -> str:
    escaped = text.latex if isinstance(text, Maths) else _escaped(text)
    if share and (heading or not right):
        side, line = "raggedleft" if right else "raggedright", "b" if heading else "t"
        return rf"\parbox[{line}]{{{share:.3f}\linewidth}}{{\{side}\strut {escaped}\strut}}"
    return f"{{{escaped}}}" if text.startswith(("[", "*")) else escaped  # else `\\` would take it


def _escaped(text: str) -> str:
    """A user's text stays text, and its overlong words can be broken."""
    pieces = re.split(rf"(\S{{{_LONGEST_WORD + 1},}})", text)
    pieces[::2] = map(_encoded, pieces[::2])
    pieces[1::2] = (r"\hskip0pt plus1pt{}".join(map(_encoded, word)) for word in pieces[1::2])
    return "".join(pieces)


def _encoded(text: str) -> str:
    return unicode_to_latex(text, unknown_char_policy=_subscript, unknown_char_warning=False)


def _subscript(character: str) -> str:
    lowered = character.translate(_SUBSCRIPTS)
    return rf"\textsubscript{{{lowered}}}" if lowered != character else "?"
