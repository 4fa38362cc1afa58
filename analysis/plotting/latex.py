"""Tables as LaTeX that fits the page, and needs only the booktabs package."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from analysis.common.arrays import Array

_SUBSCRIPTS = str.maketrans("₀₁₂ₘₐ", "012ma")
_LINE = (
    345.0  # points: the text of LaTeX's article class, which is narrower than any journal's page
)
_GAP = 8.0  # points between columns
_SIZES = {"normalsize": 1.0, "small": 0.93, "footnotesize": 0.85, "scriptsize": 0.8}  # as widths
_LONGEST_WORD = 16  # characters; a longer one, such as a file's name, may be broken anywhere


def latex_table(cells: pd.DataFrame, numeric: Sequence[bool], caption: str) -> str:
    """A floating table of plain text. `numeric` columns are set right, and are never wrapped."""
    rows = [list(cells.columns), *cells.to_numpy().tolist()]
    size, shares = _layout(rows, numeric)
    lines = [
        " & ".join(
            _cell(text, share, right, heading=row is rows[0])
            for text, share, right in zip(row, shares, numeric, strict=True)
        )
        + r" \\"
        for row in rows
    ]
    return "\n".join(
        [
            r"\begin{table}",
            rf"\caption{{{_escaped(caption)}}}",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
            rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
            *(r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _layout(rows: list[list[str]], numeric: Sequence[bool]) -> tuple[str, Array]:
    """The largest type that fits, and each wrapped column's share of the line; 0 if unwrapped."""
    whole = np.array([[_width(text) for text in row] for row in rows])
    least = np.array([[max(map(_width, _words(text)), default=0) for text in row] for row in rows])
    least[1:, numeric] = whole[1:, numeric]
    whole, least, room = whole.max(axis=0), least.max(axis=0), _LINE - _GAP * len(numeric)
    if whole.sum() <= room:
        return "normalsize", 0 * whole
    smaller = list(_SIZES)[1:]
    size = next((name for name in smaller if _SIZES[name] * least.sum() <= room), smaller[-1])
    spare, wanted = max(room / _SIZES[size] - least.sum(), 0), whole - least
    widths = least + wanted * min(1, spare / max(wanted.sum(), 1))
    return size, np.where(widths < whole, widths * _SIZES[size] / _LINE, 0)


def _width(text: str) -> float:
    """A slight overestimate, in points, of a text's width in 10-point Computer Modern."""
    narrow = len(re.findall(r"[ijl.,:; ()\[\]]", text))
    middling = len(re.findall(r"[a-hkn-vx-z\d/]", text))
    return 3.6 * narrow + 5.2 * middling + 8.0 * (len(text) - narrow - middling)


def _words(text: str) -> list[str]:
    return re.findall(rf"\S{{1,{_LONGEST_WORD}}}", text)


def _cell(text: str, share: float, right: bool, heading: bool) -> str:
    escaped = _escaped(text)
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
