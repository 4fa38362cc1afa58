"""Reconstructions drawn over their data, with a residual panel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.units import bracketed
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.coordinate import coordinate
from analysis.plotting import style
from analysis.reporting.items import Column, Plot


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


def reconstruction(
    name: str,
    title: str,
    subject: str,
    data: Dataset,
    curves: Mapping[str, tuple[Band, dict[str, Any]]],
) -> Plot:
    """Means and 2σ bands, and below them the same less the first curve's mean."""
    first, (reference, _) = next(iter(curves.items()))
    x, at = coordinate(data.kind, reference.z), coordinate(data.kind, data.z)
    figure, (top, bottom) = style.panels(2.5, 2.2)
    for label, (band, line) in curves.items():
        style.draw_band(top, x, band, 2, label, shaded=label == first, **line)
        style.draw_band(bottom, x, band, 2, label, reference.mean, label == first, **line)
    style.draw_points(top, at, data.values, data.errors)
    bottom.set_ylim(bottom.get_ylim())  # the bands set the scale, not the data's scatter
    style.draw_points(bottom, at, data.values - np.interp(at, x, reference.mean), data.errors)
    for axes in (top, bottom):
        style.mark_extrapolation(axes, at.min(), at.max())
    top.set_ylabel(value_label(data))
    bottom.set(xlabel=PROBES[data.kind].axis, ylabel=value_label(data, r"\Delta "))
    style.legend_above(figure, top, 5 if len(curves) < 5 else 3)
    frames = [band.to_frame().assign(curve=label) for label, (band, _) in curves.items()]
    return Plot(
        name,
        title,
        f"{subject} Thick lines are means and thin ones bound the 2σ bands; the data carry 1σ "
        f"bars. The lower panel subtracts the mean of {first}. Hatching marks where there are no "
        "data.",
        pd.concat(frames, ignore_index=True),
        [Column("mean", unit=data.unit), Column("std", unit=data.unit)],
        figure,
        f"Reconstructions of {PROBES[data.kind].symbol}(z) for {', '.join(curves)}, with their "
        f"bands and the data, and their differences from {first}.",
    )
