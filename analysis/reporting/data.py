"""Chapter 1: the data sets, their covariance and their sources."""

from collections import Counter

import numpy as np
import pandas as pd

from analysis.datasets import citation
from analysis.datasets.dataset import Dataset
from analysis.gp.coordinate import coordinate
from analysis.plotting import style
from analysis.reporting.curves import PROBES, value_label
from analysis.reporting.items import Column, Plot, Table

_MOST_PIXELS = 100  # along each side of a correlation matrix


def measurements(data: Dataset) -> Plot:
    """The values against the coordinate that the GP will use."""
    probe = PROBES[data.kind]
    figure, (top, bottom) = style.panels(2.4, 1.2)
    x = coordinate(data.kind, data.z)
    style.draw_points(top, x, data.values, data.errors)
    bottom.plot(x, data.errors, "o", ms=3, color=style.INK, rasterized=len(data) > 200)
    top.set_ylabel(value_label(data))
    bottom.set(
        xlabel=probe.axis, ylabel=value_label(data, r"\sigma_"), ylim=(0, 1.1 * data.errors.max())
    )
    return Plot(
        f"{probe.key}-data",
        f"The {probe.noun}",
        f"{data.name}, and below it the size of each 1σ error.",
        pd.DataFrame({"z": data.z, "value": data.values, "error": data.errors}),
        [Column("value", unit=data.unit), Column("error", unit=data.unit)],
        figure,
        f"{len(data)} measurements of {probe.symbol} against redshift, and their errors.",
    )


def correlation(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Evenly picked rows in order of redshift, and the correlations between them."""
    rows = np.argsort(data.z, kind="stable")[:: -(-len(data) // _MOST_PIXELS)]
    errors = data.errors[rows]
    return rows, data.covariance[np.ix_(rows, rows)] / np.outer(errors, errors)


def correlations(*datasets: Dataset) -> Plot:
    """Each set's correlation matrix."""
    figure = style.blank(2.6)
    frames = []
    for axes, data in zip(figure.subplots(1, len(datasets)), datasets, strict=True):
        rows, matrix = correlation(data)
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
        ticks = np.linspace(0, len(rows) - 1, 4).round().astype(int)
        labels = [f"{z:.2g}" for z in data.z[rows][ticks]]
        axes.set(title=PROBES[data.kind].noun.capitalize(), xlabel="$z$")
        axes.set_xticks(ticks, labels)
        axes.set_yticks(ticks, labels)
        i, j = np.triu_indices(len(rows))
        pairs = {"z1": data.z[rows][i], "z2": data.z[rows][j], "correlation": matrix[i, j]}
        frames.append(pd.DataFrame({"kind": data.kind, **pairs}))
    figure.colorbar(image, ax=figure.axes, label="correlation", location="bottom", shrink=0.6)
    thinned = f" A set of more than {_MOST_PIXELS} rows is shown by an even sample of them."
    return Plot(
        "correlations",
        "Correlations between the errors",
        "Rows and columns are in order of redshift."
        + (thinned if max(map(len, datasets)) > _MOST_PIXELS else ""),
        pd.concat(frames, ignore_index=True),
        [],
        figure,
        "The correlation matrices of the two data sets, side by side.",
    )


def sources(data: Dataset) -> Table:
    """How many rows each publication gave."""
    counts = Counter(data.references or [data.name] * len(data))
    names = [citation(key) if key in data.citations else key for key in counts]
    return Table(
        f"{PROBES[data.kind].key}-sources",
        "Sources",
        f"Where the rows of {data.name} come from.",
        pd.DataFrame({"source": names, "rows": list(counts.values())}),
        [Column("source", "Source"), Column("rows", "Rows", format="d")],
    )
