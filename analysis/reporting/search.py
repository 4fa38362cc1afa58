"""Figures and tables of the kernel search."""

import numpy as np
import pandas as pd

from analysis.plotting import style
from analysis.plotting.bands import LINES, literal
from analysis.reporting.items import Column, Plot, Table
from analysis.selection.search.result import Search
from analysis.studies.search import by_size

_SHOWN = 10  # structures in a panel
_SHARES = ["probability", "probability_error", "prior"]


def structures(*searches: Search) -> Plot:
    """The most probable structures of each search, beside their prior probabilities."""
    figure, panels = style.panels(*[2.3] * len(searches), sharex=False)
    frames = [found.to_frame().assign(data=found.data.name) for found in searches]
    for axes, found, frame in zip(panels, searches, frames, strict=True):
        top = frame.head(_SHOWN)
        rows, (after, error, before) = np.arange(len(top)), 100 * top[_SHARES].to_numpy().T
        axes.barh(rows, after, 0.7, xerr=error, color=LINES[0][0], alpha=0.6, label="posterior")
        axes.plot(before, rows, "D", ms=3.5, color=style.INK, label="prior")
        axes.set_yticks(rows, top.kernel)
        axes.set(ylim=(len(top) - 0.4, -0.6), title=literal(found.data.name))
    panels[-1].set_xlabel("probability [%]")
    style.legend_above(figure, panels[0])
    return Plot(
        "structures",
        "The most probable structures",
        f"The leaders among {len(frames[0])} structures, with 1σ sampling errors. A bar that "
        "passes its diamond belongs to a structure that the data have made more probable.",
        pd.concat(frames, ignore_index=True),
        [],
        figure,
        "Bars of posterior probability for the leading kernel expressions, with their priors.",
    )


def sizes(*searches: Search) -> Table:
    """The probability of each number of parts."""
    columns = [
        Column("data", "Data"),
        Column("parts", "Parts", format="d"),
        Column("structures", "Structures", format="d"),
        Column("prior", "Prior", format=".1%"),
        Column("probability", "Posterior", format=".1%"),
        Column("error", "Error", format=".1%"),
    ]
    caption = "The probability of all the structures of each size together, and its 1σ error."
    frame = pd.concat(map(by_size, searches), ignore_index=True)
    return Table("sizes", "The number of parts", caption, frame, columns)


def smoothness(*curves: pd.DataFrame) -> Plot:
    """Matérn's evidence against ν."""
    figure, (axes,) = style.panels(2.3)
    for curve, (colour, dash) in zip(curves, LINES, strict=False):
        label = literal(curve.data.iloc[0])
        axes.plot(curve.nu, curve.evidence_ratio, color=colour, linestyle=dash, label=label)
    axes.set(xscale="log", xlabel=r"$\nu$", ylabel=r"$Z(\nu)\,/\,Z_\mathrm{max}$", ylim=(0, 1.05))
    axes.set_xticks(
        [0.5, 1, 1.5, 2.5, 3.5, 4.5, 10], ["1/2", "1", "3/2", "5/2", "7/2", "9/2", "10"]
    )
    axes.minorticks_off()
    style.legend_above(figure, axes)
    return Plot(
        "smoothness",
        "The evidence for ν",
        "The evidence of the Matérn kernel at each ν, with A and l integrated out, over its "
        "highest value. The paper tries 5/2 and 7/2, and RBF is the limit of large ν.",
        pd.concat(curves, ignore_index=True),
        [],
        figure,
        "The relative evidence against the Matérn smoothness, a curve for each data set.",
    )
