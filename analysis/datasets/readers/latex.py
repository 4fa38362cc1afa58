"""The rows of a LaTeX table: tabular, deluxetable, or just their lines."""

import re
from collections.abc import Iterator

from analysis.datasets.readers.rows import Row, parted

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_ROW_END = re.compile(r"\\\\\*?(?:\[[^\]]*\])?|\\tabularnewline|\\startdata|\\enddata")
_NO_CONTENT = re.compile(
    r"(?<!\\)%.*"
    rf"|\\(?:begin|end|(?:table)?caption|label|tablecomments)(?:\[[^\]]*\]|{_GROUP})+"
    rf"|\\(?:cline|cmidrule(?:\(\w*\))?|noalign|footnote|tablenotemark|tnote|phantom){_GROUP}"
    r"|\\footnotemark(?:\[\w*\])?|\\ph[ns]\b"
    r"|\\(?:hline|tableline|toprule|midrule|bottomrule|centering)"
)
_SPAN = re.compile(rf"\\multicolumn\{{(\d\d?)\}}{_GROUP}({_GROUP})")
_CITE = re.compile(rf"\\cite[a-z]*\*?(?:\[[^\]]*\])*\s*({_GROUP})")
_MARKUP = re.compile(
    r"\\(?:rm|bf|it|(?:math|text)(?:rm|bf|it)?|colhead|tablehead|num|left|right|frac)(?![a-z])"
    r"|\\[,;!]|[${}]"
)


def is_latex(text: str) -> bool:
    """Whether the text holds a table's environment, or rows that end as LaTeX's do."""
    return bool(
        re.search(r"(?m)^[^#\n]*(?:\\begin\{(?:tabular|deluxetable|longtable)|&.*\\\\)", text)
    )


def latex_rows(text: str) -> Iterator[Row]:
    """The rows of the table, with the markup taken out of their cells."""
    text = _NO_CONTENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = _SPAN.sub(lambda found: found[2] + "&" * (int(found[1]) - 1), text)
    line = 1
    for index, source in enumerate(_ROW_END.split(text)):
        if ampersand := re.search(r"(?<!\\)&", source):
            # Whatever precedes the first row's own line is the document, not the table.
            start = 0 if index else source.rfind("\n", 0, ampersand.start()) + 1
            cells = parted([_plain(cell) for cell in re.split(r"(?<!\\)&", source[start:])])
            yield Row(line + source.count("\n", 0, ampersand.start()), cells, "\t".join(cells))
        line += source.count("\n")


def _plain(cell: str) -> str:
    cell = cell.strip().split("\n\n")[0].replace(r"\pm", "±")
    # A citation's key is a reference if it stands alone, and must never join a number or a name.
    uncited = _CITE.sub(" ", cell)
    cell = _MARKUP.sub("", uncited if re.search(r"\w", uncited) else _CITE.sub(r"\1", cell))
    return " ".join(re.sub(r"\\([&%_# ])", r"\1", cell).replace("~", " ").split())
