"""The files behind a page: ECSV, LaTeX, PDF, SVG and GetDist chains."""

from collections.abc import Mapping
from pathlib import Path

import astropy.table
import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.common.units import bracketed
from analysis.plotting.latex import latex_table
from analysis.reporting.items import Plot, Sampled, Table
from analysis.reporting.text import number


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
    with (path := folder / f"{table.name}.ecsv").open("w", encoding="utf-8", newline="") as stream:
        numbers.write(stream, format="ascii.ecsv")
    return path


def write_latex(table: Table, folder: Path) -> Path:
    """The table as the page shows it, for LaTeX with the booktabs package."""
    numeric = [bool(column.format) for column in table.columns if column.label]
    title = "" if table.name.startswith("table-") else f"{table.title}. "  # LaTeX numbers its own
    shown = cells(table)
    text = latex_table([[list(shown), *shown.to_numpy().tolist()]], numeric, title + table.caption)
    (path := folder / f"{table.name}.tex").write_text(text, encoding="utf-8")
    return path


def write_figure(plot: Plot, folder: Path) -> Path:
    """The figure as SVG and as PDF, laid out once. Returns the PDF's path."""
    svg, pdf = folder / f"{plot.name}.svg", folder / f"{plot.name}.pdf"
    plot.figure.get_layout_engine().execute(plot.figure)  # type: ignore[union-attr]
    plot.figure.set_layout_engine("none")  # whereas None would bring back the style's engine
    plot.figure.savefig(svg, metadata={"Date": None})
    plot.figure.savefig(pdf, metadata={"CreationDate": None})
    return pdf


def write_chain(root: Path, columns: Mapping[str, Sampled], weights: Array | None) -> list[Path]:
    """A GetDist chain, its names and its ranges. A row is a weight, a zero, and the parameters.

    The ranges let GetDist tell a posterior that is cut off from one that falls away by itself.
    """
    chain, names, ranges = (root.with_suffix(end) for end in (".txt", ".paramnames", ".ranges"))
    draws = np.column_stack([column.draws for column in columns.values()])
    weights = np.ones(len(draws)) if weights is None else weights
    np.savetxt(chain, np.c_[weights, np.zeros(len(draws)), draws], "%.8g")
    labels, limits = [], []
    for name, column in columns.items():
        low, high = (f"{end:.8g}" if np.isfinite(end) else "N" for end in column.limits)
        labels.append(f"{name}\t{column.label}\n")
        limits.append(f"{name}\t{low}\t{high}\n")
    names.write_text("".join(labels), encoding="utf-8")
    ranges.write_text("".join(limits), encoding="utf-8")
    return [chain, names, ranges]
