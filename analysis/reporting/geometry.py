"""Chapter 12: the Hubble constant by three routes, curvature and distance duality."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.history import History
from analysis.plotting import style
from analysis.plotting.bands import LINES, literal
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import signed
from analysis.studies.expansion import anchors


def routes_figure(routes: Mapping[str, Mapping[str, History]]) -> Plot:
    """H₀ of each fit, grouped by what sets its scale, over Planck's and SH0ES's values."""
    rows = [
        {"route": route, "data": label, "model": fit.model, "median": fit.h0.median}
        | dict(
            zip(
                ("low68", "high68", "low95", "high95"),
                (*fit.h0.interval(1), *fit.h0.interval(2)),
                strict=True,
            )
        )
        | {"text": fit.h0.text()}
        for route, fits in routes.items()
        for label, fit in fits.items()
    ]
    frame = pd.DataFrame(rows)
    figure, (axes,) = style.panels(0.5 * len(frame) + 0.5)
    for (route, own), (colour, _) in zip(frame.groupby("route", sort=False), LINES, strict=False):
        for level, width in ((95, 0.9), (68, 2.6)):
            axes.hlines(own.index, own[f"low{level}"], own[f"high{level}"], color=colour, lw=width)
        axes.plot(own["median"], own.index, "o", color=colour, label=route)
    for place, row in enumerate(frame.to_dict("records")):
        text = f"{literal(row['data'])}: {signed(row['text'])}"
        axes.text(0.01, place - 0.2, text, transform=axes.get_yaxis_transform(), fontsize=8.5)
    for (name, values), hatch in zip(anchors().items(), ("", "////"), strict=True):
        mean, sigma = values["H0"]
        shade = {"fc": "none" if hatch else "#DDDDDD", "ec": "#CCCCCC", "hatch": hatch, "lw": 0}
        axes.axvspan(mean - sigma, mean + sigma, label=name, zorder=0, **shade)  # type: ignore[arg-type]
    axes.set(xlabel="$H_0$ [km/s/Mpc]", yticks=[], ylim=(len(frame) - 0.5, -0.7))
    style.legend_above(figure, axes, 3)
    units = [Column(name, unit=HUBBLE_UNIT) for name in frame.select_dtypes("number")]
    caption = "Thick and thin bars hold 68% and 95%. The strips are the published 1σ ranges."
    alt = "The Hubble constant by each route, beside the values of Planck and SH0ES."
    return Plot("routes", "Three routes to H₀", caption, frame, units, figure, alt)


def parameter_table(name: str, title: str, symbol: str, fits: Mapping[str, History]) -> Table:
    """Ωk or ε of each fit, and how far it lies from zero."""
    rows = []
    for label, fit in fits.items():
        one = fit.parameters[name]
        numbers = {"mean": one.mean, "std": one.std, "sigmas": np.abs(one.mean) / one.std}
        rows.append({"data": label, "model": fit.model, "text": signed(one.text()), **numbers})
    columns = [
        Column("data", "Data"),
        Column("model", "Model"),
        Column("text", symbol),
        Column("sigmas", "σ from 0", format=".1f"),
    ]
    caption = f"{symbol} with its 1σ error. The fits share data, and are not independent."
    return Table(name.replace("_", "-"), title, caption, pd.DataFrame(rows), columns)
