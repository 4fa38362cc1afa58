"""Figures and tables of the coverage studies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.common.units import HUBBLE_UNIT
from analysis.experiments.coverage import QUANTITIES, Coverage, nominal
from analysis.plotting.style import (
    GREY,
    INK,
    KERNEL_STYLES,
    WIDTH,
    draw_band,
    draw_points,
    legend_above,
    mark_clipped,
    mark_extrapolation,
    panels,
)
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import listing
from analysis.studies.calibration import BEST, MARGINALISED, OURS, Example
from analysis.studies.search import SEARCH

Reports = Mapping[str, Coverage]

_STYLES: dict[str, dict[str, Any]] = {
    **{name: {**style, "marker": "o"} for name, style in KERNEL_STYLES.items()},
    BEST: {"color": GREY, "linestyle": ":", "marker": "^"},
    MARGINALISED: {**KERNEL_STYLES["m52"], "linestyle": ":", "marker": "D", "mfc": "white"},
    SEARCH: {"color": "#AA4499", "linestyle": "-.", "marker": "v"},
    OURS: {"color": INK, "linestyle": "-", "marker": "s"},
}


def design(report: Coverage) -> str:
    """What the mocks were, for a caption."""
    each = "each of " if len(report.cosmologies) > 1 else ""
    refused = f" ({report.refused} more were refused by the method)" if report.refused else ""
    return f"{report.mocks} mocks{refused} of {each}(Ωm, w₀, wₐ) = {listing(report.cosmologies)}"


def example_figure(example: Example) -> Plot:
    """One mock and two methods' bands, about the truth."""
    figure, (top, bottom) = panels(2.2, 1.9)
    mock, truth, unit = example.mock, example.truth, example.unit
    z, hubble, q = truth.z, truth.H[0], truth.q[0]
    frame = pd.DataFrame({"z": z, "true_H": hubble, "true_q": q})
    for name, bands in example.bands.items():
        style = {key: _STYLES[name][key] for key in ("color", "linestyle")}
        draw_band(top, z, bands[0], 1, name, minus=hubble, **style)
        draw_band(bottom, z, bands[1], 1, name, **style)
        for quantity, band in zip(QUANTITIES, bands, strict=True):
            keys = [f"{name}_{quantity}_{part}" for part in ("mean", "low68", "high68")]
            frame[keys] = np.transpose([band.mean, *band.interval()])
    for axes, curve in ((top, 0 * z), (bottom, q)):
        axes.plot(z, curve, color="#009E73", lw=2.2, label="truth", zorder=2.5)
    reach = 1.6 * np.abs(top.get_ylim()).max()
    noise = mock.values - truth.at(mock.z).H[0]
    draw_points(top, mock.z, noise, mock.errors, "mock")
    for container in top.containers:
        container[2][0].set_alpha(0.3)  # the error bars
    top.set(ylabel=hubble_label(r"$H - H_\mathrm{true}$", unit), ylim=(-reach, reach))
    bottom.set(xlabel="redshift $z$", ylabel="deceleration $q$")
    for axes in (top, bottom):
        mark_extrapolation(axes, mock.z.min(), mock.z.max())
    legend_above(figure, top)
    caption = (
        f"A mock of (Ωm, w₀, wₐ) = {example.cosmology}, and the 68% bands that the paper's "
        "optimised GP and reconstruct draw from it. Hatching marks extrapolation."
    ) + mark_clipped(top, mock.z, noise)
    alt = "Two reconstructions of H and q against redshift, with the true curves."
    units = [Column(name, unit=unit) for name in frame if "_H" in name]
    return Plot("one-mock", "One mock", caption, frame, units, figure, alt)


def hubble_label(symbol: str, unit: str | None) -> str:
    """An axis label for a quantity in the units of H."""
    return f"{symbol} [km/s/Mpc]" if unit == HUBBLE_UNIT else f"{symbol} [data's units]"


def _long_frame(reports: Reports) -> pd.DataFrame:
    frame = pd.concat([report.to_frame().assign(method=name) for name, report in reports.items()])
    return frame.assign(unit=np.where(frame["quantity"] == "H", reports[OURS].unit or "", ""))


def coverage_figure(reports: Reports) -> Plot:
    """The share of bands that hold the truth, against redshift."""
    figure = Figure(figsize=(WIDTH, 5.2))
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    ours = reports[OURS]
    for sigmas, row in zip((1, 2), grid, strict=True):
        aim, spread = 100 * nominal(sigmas), 200 * ours.error(sigmas)
        for index, axes in enumerate(row):
            axes.axhspan(aim - spread, min(aim + spread, 100), color="#009E73", alpha=0.14, lw=0)
            axes.axhline(aim, color="#009E73", lw=0.9)
            for name, report in reports.items():
                shares = 100 * report.share(sigmas)[:, index].min(axis=0)
                axes.plot(report.z, shares, label=name, lw=1.3, **_STYLES[name])
            axes.set_title(f"${QUANTITIES[index]}(z)$, {aim:.0f}% band")
            axes.margins(x=0.06)
        row[0].set_ylabel("holds the truth [%]")
    for axes in grid[1]:
        axes.set_xlabel("redshift $z$")
    legend_above(figure, grid[0, 0], columns=3)
    worst = " The worst cosmology is drawn at each point." if len(ours.cosmologies) > 1 else ""
    caption = (
        f"The share of bands that hold the truth, on {design(ours)}.{worst} The green strip is the "
        "nominal level, with twice the scatter that this many mocks leave. Below it, a band "
        "claims too much; above it, a band is cautious."
    )
    alt = "Coverage of the 68% and 95% bands of H and q against redshift, for each method."
    return Plot("coverage", "Coverage", caption, _long_frame(reports), [], figure, alt)


def bias_figure(reports: Reports) -> Plot:
    """The mean error of each method, in units of the σ that it reports."""
    figure, both = panels(1.7, 1.7)
    for index, axes in enumerate(both):
        axes.axhline(0, color="#009E73", lw=0.9)
        for name, report in reports.items():
            pulls = (report.means.mean(axis=0) - report.truth) / report.stds.mean(axis=0)
            axes.plot(report.z, pulls[0, index], label=name, lw=1.3, **_STYLES[name])
        axes.set_ylabel(rf"bias of ${QUANTITIES[index]}$ [$\sigma$]")
    both[1].set_xlabel("redshift $z$")
    legend_above(figure, both[0], columns=3)
    caption = (
        "The mean over mocks of the reconstruction less the truth, divided by the mean reported "
        f"σ, for (Ωm, w₀, wₐ) = {reports[OURS].cosmologies[0]}."
    )
    alt = "Bias of H and q against redshift, for each method."
    return Plot("bias", "Bias", caption, _long_frame(reports), [], figure, alt)


def methods_table(reports: Reports) -> Table:
    """Each method's worst coverage, and the price in precision."""
    rows = [
        {
            "method": name,
            "cover68": report.share(1).min(),
            "cover95": report.share(2).min(),
            "sigma_h0": report.stds[:, :, 0, 0].mean(),
            "sigma_q0": report.stds[:, :, 1, 0].mean(),
        }
        for name, report in reports.items()
    ]
    columns = [
        Column("method", "Method"),
        Column("cover68", "68% band", "", ".0%"),
        Column("cover95", "95% band", "", ".0%"),
        Column("sigma_h0", "σ(H₀)", reports[OURS].unit or "", "#.2g"),
        Column("sigma_q0", "σ(q₀)", "", ".2f"),
    ]
    caption = (
        "The lowest coverage of each method, over H, q and all the redshifts, and the mean errors "
        f"that it reports today, on {design(reports[OURS])}."
    )
    return Table("methods", "The methods compared", caption, pd.DataFrame(rows), columns)


def pooled_table(report: Coverage) -> Table:
    """One method's coverage by redshift, over all cosmologies together."""
    frame, columns = pd.DataFrame({"z": report.z}), [Column("z", "z", format="g")]
    for index, quantity in enumerate(("H" if report.unit is not None else "E", "q")):
        for sigmas in (1, 2):
            level = f"{100 * nominal(sigmas):.0f}"
            frame[quantity + level] = report.share(sigmas)[:, index].mean(axis=0)
            columns.append(Column(quantity + level, f"{quantity} {level}%", "", ".0%"))
    pooled = 100 / np.sqrt(len(report.cosmologies))
    caption = (
        f"The share of 68% and 95% bands that hold the truth, over {design(report)}. "
        f"Chance alone moves the 68% columns by ±{pooled * report.error(1):.0f} points, and the "
        f"95% columns by ±{pooled * report.error(2):.0f}."
    )
    return Table("coverage", "Coverage on mocks of these data", caption, frame, columns)


def worst_case(report: Coverage) -> str:
    """Where the 68% band covers least, as a phrase."""
    frame = report.to_frame()
    row = frame.loc[frame.cover68.idxmin()]
    model = f" under {row.cosmology}" if len(report.cosmologies) > 1 else ""
    return f"{row.cover68:.0%} of the time, for ${row.quantity}$ at $z = {row.z:g}${model}"
