"""Figures of the joint reconstruction."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.common.arrays import Array
from analysis.common.units import bracketed
from analysis.cosmology.history import History
from analysis.cosmology.numbers import symbol_of
from analysis.cosmology.universe import Universe
from analysis.inference.draws import SampledBand
from analysis.plotting.style import INK, legend_above, mark_clipped, mark_extrapolation, panels
from analysis.reporting.calibration import hubble_label
from analysis.reporting.items import Column, Plot
from analysis.reporting.text import signed
from analysis.studies.expansion import Expansion, Points

_BLUE, _RED = "#0072B2", "#D55E00"
_POINTS = ((INK, "o"), ("#009E73", "s"), ("#CC79A7", "D"), ("#E69F00", "^"))
_SMOOTHING = 0.2  # of σ: it hides the noise of the draws, and widens a density by 2%
_BANDS = "The line is the median, the bands hold 68% and 95%, and hatching marks extrapolation."


def _draw(axes: Axes, view: Expansion, band: SampledBand, lcdm: Any) -> None:
    """A band and ΛCDM's curve."""
    for sigmas, alpha in ((2, 0.14), (1, 0.24)):
        low, high = band.interval(sigmas)
        axes.fill_between(band.z, low, high, color=_BLUE, alpha=alpha, lw=0)
    axes.plot(band.z, band.median, color=_BLUE, label="reconstruction")
    lcdm = np.broadcast_to(lcdm, view.z.shape)
    axes.plot(view.z, lcdm, "--", color=_RED, label="flat ΛCDM")
    axes.set_xlim(0, view.z[-1])
    mark_extrapolation(axes, *view.history.z_range)


def _scatter(axes: Axes, sets: Mapping[str, Points]) -> None:
    for (name, (z, values, errors)), (colour, marker) in zip(sets.items(), cycle(_POINTS)):
        label = " " + name[:24].replace("$", r"\$")  # a leading underscore would hide it
        style: dict[str, Any] = {"c": colour, "marker": marker, "ls": "", "label": label}
        if len(z) > 200:
            axes.plot(z, values, ms=1.5, alpha=0.3, rasterized=True, zorder=0.5, **style)
        else:
            axes.errorbar(z, values, errors, ms=3.2, lw=0.7, **style)[2][0].set_alpha(0.55)


def _units(frame: pd.DataFrame, unit: str) -> list[Column]:
    return [Column(name, unit=unit) for name in frame if name not in ("z", "extrapolated")]


def _lcdm(view: Expansion) -> str:
    omega_m = view.lcdm.omega_m.item()
    return f"The dashed line is the best flat ΛCDM model of the data, Ωm = {omega_m:.3f}."


def _shape_ratio(view: Expansion) -> SampledBand:
    """H over ΛCDM's, less the error of the scale, which would swamp that of the shape."""
    span = np.linspace(*view.history.z_range, 32)

    def ratio(u: Universe) -> Array:
        return u.E / view.lcdm.at(u.z).E

    return view.history.derive(lambda u: ratio(u) / ratio(u.at(span)).mean(1)[:, None], view.z)


def hubble_figure(view: Expansion) -> Plot:
    """H(z), and its ratio to ΛCDM."""
    figure, (top, bottom) = panels(2.6, 1.5)
    history, points = view.history, view.hubble_points()
    band, lcdm = history.hubble(view.z), view.lcdm.H[0]
    _draw(top, view, band, lcdm)
    _draw(bottom, view, shape := _shape_ratio(view), 1.0)
    _scatter(top, points)
    top.set_ylabel(hubble_label("$H$", band.unit) if history.has_scale else "$H/H_0$")
    bottom.set(xlabel="redshift $z$", ylabel="shape / ΛCDM")
    legend_above(figure, top, columns=2 if len(points) > 1 else 3)
    caption = (
        f"{_BANDS} {_lcdm(view)} The lower panel is the ratio to it, with the common scale taken "
        "out: each draw averages 1 over the range of the data."
    )
    if any(np.any(data.quantity == "DH") for data in view.datasets):
        caption += " Radial BAO are drawn at the fitted sound horizon."
    frame = band.to_frame().assign(lcdm=lcdm)
    alt = "The expansion rate against redshift, and below it its ratio to flat ΛCDM."
    units = _units(frame, band.unit)
    frame = frame.join(shape.to_frame().drop(columns=["z", "extrapolated"]).add_prefix("shape_"))
    return Plot("hubble", "The expansion rate", caption, frame, units, figure, alt)


def distance_figure(view: Expansion) -> Plot:
    """Distances, as residuals from ΛCDM."""
    figure, (axes,) = panels(2.9)
    band, points = view.distance_residuals()
    _draw(axes, view, band, 0.0)
    reach = 3 * np.abs(axes.get_ylim()).max()
    _scatter(axes, points)
    axes.set_ylim(*np.clip(axes.get_ylim(), -reach, reach))
    axes.set(xlabel="redshift $z$", ylabel=r"$\mu - \mu_{\Lambda\mathrm{CDM}}$ [mag]")
    legend_above(figure, axes, columns=2 if len(points) > 1 else 3)
    caption = f"The distance modulus less flat ΛCDM's, with the zero point taken out. {_BANDS}"
    if points:
        caption += (
            " Points are supernovae or transverse BAO, at the fitted offset or sound horizon. "
            "The supernovae's bars leave out their common error, and large sets are binned."
        )
        caption += mark_clipped(axes, *np.hstack(list(points.values()))[:2])
    frame = view.history.luminosity_distance(band.z).to_frame()
    units = _units(frame, view.history.luminosity_distance(0).unit)
    excess = band.to_frame().drop(columns=["z", "extrapolated"]).add_prefix("excess_")
    units = [Column(f"DL_{unit.name}", unit=unit.unit) for unit in units] + _units(excess, "mag")
    frame = frame.set_index(["z", "extrapolated"]).add_prefix("DL_").reset_index().join(excess)
    alt = "The distance modulus relative to flat ΛCDM against redshift."
    return Plot("distances", "Distances", caption, frame, units, figure, alt)


def deceleration_figure(view: Expansion) -> Plot:
    """q(z), with the transition."""
    figure, (axes,) = panels(2.9)
    band, lcdm = view.history.deceleration(view.z), view.lcdm.q[0]
    axes.axhline(0, color=INK, lw=0.6)
    _draw(axes, view, band, lcdm)
    caption = f"The expansion accelerates where q is negative. {_BANDS} {_lcdm(view)}"
    if found := view.history.estimates.get("z_t"):
        bars = np.abs(np.array(found.interval()) - found.median)[:, None]
        axes.errorbar([found.median], [0], xerr=bars, fmt="o", c=INK, capsize=3, label="transition")
        caption += " The bar is the 68% interval of the transition redshift."
    axes.set(xlabel="redshift $z$", ylabel="deceleration $q$")
    legend_above(figure, axes)
    alt = "The deceleration parameter against redshift, beside that of flat ΛCDM."
    frame = band.to_frame().assign(lcdm=lcdm)
    return Plot("deceleration", "The deceleration", caption, frame, [], figure, alt)


def dark_energy_figure(view: Expansion, dark: History) -> Plot:
    """Om(z), and the w(z) of a model that fits Ωm. Both are constant in flat ΛCDM."""
    figure, (top, bottom) = panels(1.9, 1.9)
    om, w = view.history.om(view.z), dark.equation_of_state(view.z)
    _draw(top, view, om, view.lcdm.omega_m.item())
    _draw(bottom, view, w, -1.0)
    top.set_ylabel(r"$\mathrm{Om}(z)$")
    bottom.set(xlabel="redshift $z$", ylabel="$w(z)$")
    legend_above(figure, top)
    matter = signed(dark.omega_m.text())
    caption = f"Om(z), and w(z) from the {dark.model} model, in which Ωm = {matter}. {_BANDS}"
    frame = pd.concat([om.to_frame().assign(quantity="Om"), w.to_frame().assign(quantity="w")])
    alt = "The Om diagnostic and the equation of state of dark energy against redshift."
    return Plot("dark-energy", "Two tests of ΛCDM", caption, frame, [], figure, alt)


def scales_figure(view: Expansion) -> Plot:
    """The posteriors of H₀, r_d, Ωm and M_B, beside the published values. It needs some."""
    shown = {label: one for label, one in view.history.estimates.items() if view.published(label)}
    figure, every = panels(*[1.55] * len(shown), sharex=False)
    styles = {"Planck": (_RED, "--"), "SH0ES": ("#009E73", "-.")}
    frames = []
    for axes, (label, estimate) in zip(every, shown.items(), strict=True):
        published = view.published(label)
        ends = [mean + side * 4 * sigma for mean, sigma in published.values() for side in (-1, 1)]
        ends += estimate.interval(3.2)
        x: Array = np.linspace(min(ends), max(ends), 240)
        width = _SMOOTHING * estimate.std
        bumps = np.exp(-(((x[:, None] - estimate.draws) / width) ** 2) / 2)
        density = bumps @ estimate.weights / (width * np.sqrt(2 * np.pi))
        axes.plot(x, density, color=_BLUE, label="reconstruction")
        for sigmas, alpha in ((2, 0.14), (1, 0.24)):
            low, high = estimate.interval(sigmas)
            inside = (low <= x) & (x <= high)
            axes.fill_between(x, density, where=inside, color=_BLUE, alpha=alpha, lw=0)
        for name, (mean, sigma) in published.items():
            colour, dash = styles[name]
            axes.axvspan(mean - sigma, mean + sigma, color=colour, alpha=0.25, lw=0)
            axes.axvline(mean, color=colour, linestyle=dash, lw=1.2, label=name)
        xlabel = f"${symbol_of(label)}${bracketed(estimate.unit)}"
        axes.set(xlabel=xlabel, ylabel="density", yticks=[], ylim=0)
        axes.locator_params(axis="x", nbins=6)
        frames.append(
            pd.DataFrame({"quantity": label, "value": x, "unit": estimate.unit, "density": density})
        )
    legend_above(figure, every[0])
    caption = "Posteriors, with their 68% and 95% intervals shaded, beside published 1σ ranges."
    alt = "The posterior of the Hubble constant and the other scales, beside Planck and SH0ES."
    return Plot("scales", "The scales", caption, pd.concat(frames), [], figure, alt)
