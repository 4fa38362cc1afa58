"""The files behind a page: ECSV, LaTeX, PDF, SVG and GetDist chains."""

from collections.abc import Mapping
from pathlib import Path

import astropy.table
import numpy as np
import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from analysis.common.arrays import Array
from analysis.common.units import bracketed
from analysis.reporting.items import Plot, Table
from analysis.reporting.text import number

_SUBSCRIPTS = str.maketrans("₀₁₂ₘₐ", "012ma")


def cells(table: Table) -> pd.DataFrame:
    """The labelled columns as text, under headings that carry the units."""
    shown = {}
    for column in table.columns:
        if column.label:
            heading = column.label + bracketed(column.unit)
            shown[heading] = [
                number(value, column.format) if column.format else str(value)
                for value in table.frame[column.name]
            ]
    return pd.DataFrame(shown)


def write_ecsv(table: Table, folder: Path) -> Path:
    """The whole frame, with its units and caption."""
    units = {column.name: column.unit for column in table.columns if column.unit}
    numbers = astropy.table.Table.from_pandas(table.frame, units=units)
    numbers.meta["description"] = f"{table.title}. {table.caption}"
    numbers.write(path := folder / f"{table.name}.ecsv", overwrite=True)
    return path


def _subscript(character: str) -> str:
    lowered = character.translate(_SUBSCRIPTS)
    return rf"\textsubscript{{{lowered}}}" if lowered != character else "?"


def _latex(text: str) -> str:
    escaped = unicode_to_latex(text, unknown_char_policy=_subscript, unknown_char_warning=False)
    return f"{{{escaped}}}" if text.startswith(("[", "*")) else escaped  # else `\\` would take it


def write_latex(table: Table, folder: Path) -> Path:
    """The table as the page shows it, for LaTeX with the booktabs package."""
    escaped = cells(table).map(_latex).rename(columns=_latex)
    align = "".join("r" if column.format else "l" for column in table.columns if column.label)
    title = "" if table.name.startswith("table-") else f"{table.title}. "  # LaTeX numbers its own
    text = escaped.to_latex(index=False, caption=_latex(title + table.caption), column_format=align)
    (path := folder / f"{table.name}.tex").write_text(text, encoding="utf-8")
    return path


def write_figure(plot: Plot, folder: Path) -> Path:
    """The figure as SVG and as PDF, laid out once. Returns the PDF's path."""
    svg, pdf = folder / f"{plot.name}.svg", folder / f"{plot.name}.pdf"
    plot.figure.get_layout_engine().execute(plot.figure)  # type: ignore[union-attr]
    plot.figure.set_layout_engine(None)
    plot.figure.savefig(svg, metadata={"Date": None})
    plot.figure.savefig(pdf, metadata={"CreationDate": None})
    return pdf


def write_chain(
    root: Path,
    samples: Mapping[str, Array],
    labels: Mapping[str, str],
    weights: Array | None,
) -> Path:
    """A GetDist chain: rows of weight, a zero for −ln posterior, and the parameters."""
    count = len(next(iter(samples.values())))
    weights = np.ones(count) if weights is None else weights
    np.savetxt(
        path := root.with_suffix(".txt"), np.c_[weights, np.zeros(count), *samples.values()], "%.8g"
    )
    names = "".join(f"{name}\t{labels.get(name, name)}\n" for name in samples)
    root.with_suffix(".paramnames").write_text(names, encoding="utf-8")
    return path
