"""Reconstructions drawn over their data, with panels of their differences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.common.arrays import Array
from analysis.common.units import bracketed
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.coordinate import coordinate
from analysis.plotting import style
from analysis.reporting.items import Column, Plot
from analysis.reporting.text import number
from analysis.studies.vanilla import gap

_FLARE = 10  # a band this many times the data's scatter would flatten it on a linear scale


@dataclass(frozen=True)
class Probe:
    """How one kind of data is named and drawn."""

    key: str
    noun: str
    symbol: str
    axis: str


PROBES = {
    "hubble": Probe("cc", "expansion rates", "H", "$z$"),
    "supernova": Probe("sn", "supernovae", "m", r"$\ln z$"),
}


def value_label(data: Dataset, prefix: str = "") -> str:
    """The axis label of the data's values."""
    unit = bracketed(data.unit).replace("$", r"\$")
    return f"${prefix}{PROBES[data.kind].symbol}${unit}"


def kernel_curves(bands: Mapping[str, Band]) -> dict[str, tuple[Band, dict[str, Any]]]:
    """Bands of named kernels, with each kernel's own label and line."""
    return {name.upper(): (band, style.KERNEL_STYLES[name]) for name, band in bands.items()}


def _magnify(axes: Axes, residuals: Array) -> str:
    """Where the bands flare far beyond the data's scatter, give the scatter room; and say so."""
    linear = float(f"{2 * np.std(residuals):.1g}")
    if not 0 < _FLARE * linear < np.abs(axes.get_ylim()).max():
        return ""
    limits = axes.get_ylim()
    axes.set_yscale("symlog", linthresh=linear, linscale=0.8)
    ticks = linear * np.array([-100, -10, -1, 0, 1, 10, 100])
    axes.set_yticks(ticks, [number(tick, "g") for tick in ticks])
    axes.set_ylim(limits)
    return f" Its scale is linear within ±{linear:g}, and logarithmic beyond."


def reconstruction(
    name: str,
    title: str,
    subject: str,
    data: Dataset,
    curves: Mapping[str, tuple[Band, dict[str, Any]]],
) -> Plot:
    """Means and 2σ bands; the same less the first curve's mean; and the means' gaps in its σ."""
    first, (reference, _) = next(iter(curves.items()))
    x, at = coordinate(data.kind, reference.z), coordinate(data.kind, data.z)
    figure, (top, middle, bottom) = style.panels(2.2, 2.0, 1.2)
    for label, (band, line) in curves.items():
        style.draw_band(top, x, band, 2, label, shaded=label == first, **line)
        style.draw_band(middle, x, band, 2, label, reference.mean, label == first, **line)
        bottom.plot(x, gap(band, reference), **line)
    style.draw_points(top, at, data.values, data.errors)
    middle.set_ylim(middle.get_ylim())  # the bands set the scale, not the data's scatter
    residuals = data.values - np.interp(at, x, reference.mean)
    style.draw_points(middle, at, residuals, data.errors)
    remarks = _magnify(middle, residuals) + style.mark_clipped(middle, at, residuals)
    for axes in (top, middle, bottom):
        style.mark_extrapolation(axes, at.min(), at.max())
    top.set_ylabel(value_label(data))
    middle.set_ylabel(value_label(data, r"\Delta "))
    bottom.set(xlabel=PROBES[data.kind].axis, ylabel=r"gap [$\sigma$]")
    bottom.locator_params(axis="y", nbins=5)
    style.legend_above(figure, top, 5 if len(curves) < 5 else 3)
    frames = [band.to_frame().assign(curve=label) for label, (band, _) in curves.items()]
    return Plot(
        name,
        title,
        f"{subject} Thick lines are means and thin ones bound the 2σ bands; the data carry 1σ "
        f"bars. The middle panel subtracts the mean of {first}.{remarks} The lowest shows each "
        "mean's gap from that one, in its σ. Hatching marks where there are no data.",
        pd.concat(frames, ignore_index=True),
        [Column("mean", unit=data.unit), Column("std", unit=data.unit)],
        figure,
        f"Reconstructions of {PROBES[data.kind].symbol}(z) for {', '.join(curves)}, with their "
        f"bands and the data, and their differences from {first}.",
    )
