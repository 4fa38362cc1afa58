"""Tables and exports of the joint reconstruction."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np
import pandas as pd

from analysis.common.units import bracketed, unit_label
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.history import History
from analysis.cosmology.models import dark_energy, deceleration
from analysis.cosmology.numbers import symbol_of
from analysis.datasets.dataset import Dataset
from analysis.reporting.items import Column, Sampled, Table
from analysis.reporting.page import Page
from analysis.reporting.text import measured, plain, signed
from analysis.studies.expansion import Expansion
from analysis.studies.settings import KINDS, Settings

_KINDS = {"hubble": "H(z)", "supernova": "supernovae", "bao": "BAO", "cmb": "CMB"}
_FREE_FUNCTIONS = {
    "deceleration": ("q", "ln(1+z)", deceleration),
    "dark-energy": ("w", "the scale factor", dark_energy),
}
_NAMES = {
    "H0": "H₀",
    "q0": "q₀",
    "z_t": "transition z",
    "r_d": "sound horizon",
    "H0 r_d": "H₀ × sound horizon",
    "omega_m": "Ωm",
    "w0": "w₀",
    "wa": "wₐ",
    "omega_k": "Ωk",
    "duality": "ε",
}


def recorded(settings: Settings, datasets: Sequence[Dataset]) -> dict[str, Dataset]:
    """The data sets, in the order of the parameters that name them, by their keys in the record."""
    probes = [probe for probe in KINDS if getattr(settings, f"{probe}_data")]
    return dict(zip(chain(probes, map("more_data[{}]".format, count())), datasets, strict=False))


def quoted(history: History, label: str) -> str:
    """One estimate as Markdown, with its symbol and unit."""
    estimate = history.estimates[label]
    return f"${symbol_of(label)} = {estimate.latex()}$ {plain(unit_label(estimate.unit))}".strip()


def estimates_table(view: Expansion) -> Table:
    """Every number that the data determine, with its intervals."""
    rows = []
    for label, one in view.history.estimates.items():
        places = len(one.rounded()[0].partition(".")[2])
        low, high = one.interval(2)
        top = "past the data" if np.isinf(high) else f"{high:.{places}f}"
        published = [
            f"{measured(*value)} ({name})" for name, value in view.published(label).items()
        ]
        rows.append(
            {
                "quantity": _NAMES.get(label, label) + bracketed(one.unit),
                "value": signed(one.text()),
                "range95": f"{low:.{places}f} to {top}".replace("-", "−"),
                "published": "; ".join(published) or "–",
                **{"unit": one.unit, "mean": one.mean, "std": one.std, "median": one.median},
                **dict(zip(("low68", "high68"), one.interval(1), strict=True)),
                **{"low95": low, "high95": high},
            }
        )
    columns = [Column("quantity", "Quantity"), Column("value", "68%"), Column("range95", "95%")]
    if any(row["published"] != "–" for row in rows):
        columns.append(Column("published", "Published"))
    caption = "The mean and σ or, where the posterior is skewed, the median and the 68% interval."
    return Table("estimates", "The numbers", caption, pd.DataFrame(rows), columns)


def fit_table(view: Expansion) -> Table:
    """Each data set's χ², beside ΛCDM's."""
    frame = pd.DataFrame(
        {
            "data": list(view.history.rows),
            "kind": [_KINDS.get(data.kind, data.kind) for data in view.datasets],
            "redshifts": [_redshifts(data) for data in view.datasets],
            "rows": list(view.history.rows.values()),
            "chi2": list(view.history.chi2.values()),
            "chi2_lcdm": [view.lcdm_chi2[name] for name in view.history.rows],
        }
    )
    columns = [
        Column("data", "Data"),
        Column("kind", "Kind"),
        Column("redshifts", "z"),
        Column("rows", "N", format="d"),
        Column("chi2", "χ²", format=".1f"),
        Column("chi2_lcdm", "χ², ΛCDM", format=".1f"),
    ]
    caption = (
        "χ² with the full covariance, of the mean prediction and of the best flat ΛCDM model. The "
        "freer of the two is expected to have a somewhat lower χ²."
    )
    return Table("fit", "The data and the fit", caption, frame, columns)


def _redshifts(data: Dataset) -> str:
    ends = (f"{float(f'{z:.3g}'):g}" for z in (data.z.min(), data.z.max()))
    return " to ".join(dict.fromkeys(ends))


def priors_table(history: History) -> Table:
    """Every prior of the fit."""
    model, rows = history.universes.model, {}
    if model.free_form:
        symbol, variable, module = _FREE_FUNCTIONS[model.name]
        rows[f"trend of {symbol}"] = (
            f"Gaussian level and slope, of σ = {module.LEVEL_WIDTH:g} and {module.SLOPE_WIDTH:g}"
        )
        rows[f"{symbol} about its trend"] = f"Gaussian process in {variable}: {model.prior}"
    for one in model.parameters():
        if one.box:
            rows[_NAMES[one.name]] = "uniform from {:g} to {:g}".format(*one.box)
    geometry = Geometry("omega_k" in history.parameters, "duality" in history.parameters)
    rows |= {"Ωk": "0: space is flat", "ε": "0: light is conserved"}
    rows |= {_NAMES[one.name]: f"0 ± {one.roots.item():g}" for one in geometry.parameters()}
    rows["scales and offsets"] = "so wide that they play no part"
    for prior in history.survey.priors:
        rows[prior.name] = f"{prior.values.item():g} ± {prior.cholesky.item():g}, as given"
    frame = pd.DataFrame({"quantity": list(rows), "prior": list(map(signed, rows.values()))})
    columns = [Column("quantity", "Quantity"), Column("prior", "Prior")]
    caption = f"Those of the {model.name} model. Every range is averaged over."
    return Table("priors", "The priors", caption, frame, columns)


def export_chain(page: Page, view: Expansion) -> None:
    """The draws of every number, and of H and q at six redshifts, as a GetDist chain."""
    history, columns = view.history, {}
    sets = count(1)
    for label, one in history.estimates.items():
        name = label.replace(" ", "_") if label in _NAMES else f"M_B_{next(sets)}"
        columns[name] = Sampled(one.draws, symbol_of(label), one.limits)
    z = np.linspace(0, history.z_range[1], 7)[1:]
    symbol = "H" if history.has_scale else "E"
    u = history.universes.at(z)
    for letter, curve in ((symbol, u.H), ("q", u.q)):
        for number, draws in enumerate(curve.T, start=1):
            columns[f"{letter}_z{number}"] = Sampled(draws, f"{letter}({z[number - 1]:.6g})")
    page.chain("history", columns, history.weights)
