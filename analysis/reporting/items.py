"""What a page can show: a figure or a table, each with the numbers behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.common.arrays import Array


@dataclass(frozen=True)
class Column:
    """`name` is the frame's and the ECSV file's; `label` is the reader's. astropy parses `unit`."""

    name: str
    label: str = ""
    unit: str = ""
    format: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """A table. `name` is its anchor and file name, as in "table-1"; all text is plain Unicode.

    The page shows the `columns` that have a label; the ECSV file holds the whole frame.
    """

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: Sequence[Column]


@dataclass(frozen=True, eq=False)
class Plot(Table):
    """A figure, with the table of what it draws. Its `columns` only give the units."""

    figure: Figure
    alt: str


@dataclass(frozen=True, eq=False)
class Sampled:
    """One parameter of a chain: its draws, its LaTeX label, and the limits that confine it."""

    draws: Array
    label: str
    limits: tuple[float, float] = (-np.inf, np.inf)
