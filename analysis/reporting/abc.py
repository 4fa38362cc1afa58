"""Chapters 4 and 5: Figures 2 and 3."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analysis.common.units import bracketed
from analysis.plotting import style
from analysis.reporting.curves import kernel_curves, reconstruction
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import counted
from analysis.reporting.vanilla import KERNEL, named
from analysis.studies.abc_ensemble import AbcEnsemble

_EXACT: dict[str, Any] = {"ms": 3.5, "mfc": "white", "mec": style.INK, "mew": 0.8}
_FROM_ZERO = " The file of numbers counts generations from 0, as pyabc does."


def _panel(found: AbcEnsemble, letter: str) -> tuple[str, str]:
    index = 2 if found.data.kind == "hubble" else 3
    return f"figure-{index}{letter}", f"Figure {index}{letter}"


def probabilities(found: AbcEnsemble) -> Plot:
    """Panel (a): each kernel's probability in each generation."""
    frame, width = found.probabilities(), 0.84 / len(found.kernels)
    figure, (axes,) = style.panels(3.0)
    for place, kernel in enumerate(found.kernels):
        own = frame[frame["kernel"] == kernel]
        x = own["generation"] + 1 - 0.42 + (place + 0.5) * width
        axes.bar(
            x, own["mean"], width, color=style.KERNEL_STYLES[kernel]["color"], label=kernel.upper()
        )
        axes.vlines(x, own["min"], own["max"], color=style.INK, lw=0.7)
        last = kernel == found.kernels[-1]
        axes.plot(x, own["exact"], "o", label="exact" if last else None, clip_on=False, **_EXACT)
    axes.set(xlabel="generation", ylabel="kernel probability", ylim=(0, 1.04))
    axes.set_xticks(frame["generation"].unique() + 1)
    axes.tick_params(axis="x", length=0, pad=6)
    axes.legend(loc="upper left")
    return Plot(
        *_panel(found, "a"),
        f"Kernel probabilities on {found.data.name}. Bars are means over "
        f"{counted(len(found.runs), 'run')}, lines span the runs, and circles are the exact limit."
        + _FROM_ZERO,
        frame,
        [],
        figure,
        f"Bars of each kernel's probability by generation; {found.winner.upper()} ends highest.",
    )


def survival(found: AbcEnsemble) -> Table:
    """How long each kernel lasts, beside its posterior probability."""
    frame = named(found.survival())
    pairs = zip(frame["shortest"], frame["longest"], strict=True)
    frame["range"] = [f"{low}" if low == high else f"{low} to {high}" for low, high in pairs]
    columns = [
        KERNEL,
        Column("range", "Lifetime"),
        Column("exact_lifetime", "Exact", format="d"),
        Column("last_share", "Last share", format=".2f"),
        Column("posterior", "Posterior", format=".2f"),
    ]
    caption = (
        "Generations survived, over the runs and in the exact limit; the mean share of the last "
        "generation; and the kernel's posterior probability under the same prior."
    )
    return Table("survival", "Survival", caption, frame, columns)


def last_populations(found: AbcEnsemble) -> Plot:
    """Panel (b): the reconstruction from each kernel's last population."""
    subject = (
        f"{found.data.name} at the weighted mean hyperparameters of each kernel's last surviving "
        "population, in the first run."
    )
    return reconstruction(*_panel(found, "b"), subject, found.data, kernel_curves(found.bands[0]))


def widths(found: AbcEnsemble) -> Table:
    """The bands' widths against those at the optimum."""
    frame = found.band_ratios().agg(["median", "min", "max"]).T.rename_axis("kernel").reset_index()
    labels = {"median": "Median", "min": "Least", "max": "Most"}
    columns = [KERNEL, *(Column(name, label, format=".2f") for name, label in labels.items())]
    caption = (
        "Past the data, the width of the band from a kernel's last population over its width at "
        f"the optimum, in {counted(len(found.runs), 'run')}."
    )
    return Table("widths", "The bands' widths", caption, named(frame), columns)


def distributions(found: AbcEnsemble, parameter: str) -> Plot:
    """Panels (c) and (d): one hyperparameter's distribution, by kernel and generation."""
    letter, symbol, unit = ("c", "l", "") if parameter == "length" else ("d", "A", found.data.unit)
    frame, rows = found.histograms(parameter), -(-len(found.kernels) // 2)
    counted_from_one = frame["generation"] + 1
    limits = frame["low"].min(), frame["high"].max()
    figure = Figure(figsize=(style.WIDTH, 1.9 * rows + 0.5))
    grid = figure.subplots(
        rows, min(2, len(found.kernels)), sharex=True, sharey=True, squeeze=False
    )
    for axes, kernel in zip(grid.flat, found.kernels, strict=False):
        for generation, bins in frame[frame["kernel"] == kernel].groupby(counted_from_one):
            half = np.repeat(0.45 * bins["density"] / bins["density"].max(), 2)
            edges, colour = (
                bins[["low", "high"]].to_numpy().ravel(),
                style.KERNEL_STYLES[kernel]["color"],
            )
            axes.fill_betweenx(edges, generation - half, generation + half, color=colour, lw=0)
        axes.set(title=kernel.upper(), xticks=counted_from_one.unique(), ylim=limits)
    for axes in grid.flat[len(found.kernels) :]:
        axes.set_visible(False)
    figure.supxlabel("generation", fontsize="medium")
    figure.supylabel(f"{parameter} ${symbol}$" + bracketed(unit), fontsize="medium")
    low, high = getattr(found.evidence.prior, parameter)
    return Plot(
        *_panel(found, letter),
        f"The weighted distribution of the {parameter} {symbol} in each generation of the first "
        "run. Each shape is a histogram, scaled to the same greatest width."
        + (f" The prior fixes {symbol} at {low:.4g}." if low == high else "")
        + _FROM_ZERO,
        frame,
        [Column("low", unit=unit), Column("high", unit=unit)],
        figure,
        f"For each kernel, histograms of the {parameter} for the generations that it survives.",
    )
