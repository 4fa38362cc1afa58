"""Tables, findings and exports of the joint reconstruction."""

from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.errors import DataError
from analysis.common.units import bracketed, unit_label
from analysis.cosmology.history import History
from analysis.cosmology.numbers import symbol_of
from analysis.datasets.dataset import Dataset
from analysis.reporting.items import Column, Sampled, Table
from analysis.reporting.page import Page
from analysis.reporting.text import listing, measured, plain, signed
from analysis.studies.expansion import Expansion, anchors
from analysis.studies.settings import KINDS
from analysis.studies.summary import why_not

_KINDS = {"hubble": "H(z)", "supernova": "supernovae", "bao": "BAO", "cmb": "CMB"}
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


def chosen_data(page: Page) -> list[Dataset]:
    """Every data set that the parameters name."""
    probes = [probe for probe in KINDS if getattr(page.settings, f"{probe}_data") is not None]
    datasets = [*map(page.data, probes), *page.more_data()]
    if not datasets:
        raise DataError("Every data parameter is None: name at least one data set.")
    return datasets


def _quoted(history: History, label: str) -> str:
    estimate = history.estimates[label]
    return f"${symbol_of(label)} = {estimate.latex()}$ {plain(unit_label(estimate.unit))}".strip()


def headline(view: Expansion) -> str:
    """The three numbers that readers ask for first."""
    history = view.history
    found = [_quoted(history, label) for label in ("H0", "q0", "z_t") if label in history.estimates]
    names = listing(map(plain, history.rows))
    used = ", with the priors given," if history.survey.priors else ""
    return f"From {names}{used} we find {listing(found)}."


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
            "redshifts": [f"{data.z.min():.3g} to {data.z.max():.3g}" for data in view.datasets],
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


def _chance(value: Any) -> str:
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"


def acceleration(view: Expansion) -> str:
    """What q says."""
    history = view.history
    since = history.universes.at(float(f"{min(0.5, history.z_range[1]):.2g}"))
    now, faster = history.q0.draws < 0, since.E[:, 0] < 1 + since.z
    today = (
        f"Today {_quoted(history, 'q0')}, against ${view.lcdm.q[0, 0]:.2f}$ for the "
        f"ΛCDM fit. The probability that the expansion now accelerates "
        f"is {_chance(history.weights @ now)}, and that it has gained speed since "
        f"$z = {since.z[0]:g}$, {_chance(history.weights @ faster)}"
        + ("." if history.fits_matter else "; the prior gives each 50%.")
    )
    if reason := why_not(history, "transition_redshift"):
        return f"{today} {plain(reason)}"
    return f"{today} The acceleration began at {_quoted(history, 'z_t')}."


def tension(view: Expansion) -> str:
    """How H₀ and the other scales compare with the published values."""
    history = view.history
    if reason := why_not(history, "h0"):
        return plain(reason)
    sentences = []
    for label, one in history.estimates.items():
        gaps = [
            f"{abs(one.mean - mean) / np.hypot(one.std, sigma):.1f}σ from {name}'s"
            for name, (mean, sigma) in view.published(label).items()
        ]
        if gaps:
            sentences.append(f"Our ${symbol_of(label)}$ lies {listing(gaps)}.")
    if not sentences:
        return "$H$ is not in km/s/Mpc, so $H_0$ cannot be compared with the published values."
    if history.survey.priors:
        return " ".join([*sentences, "The fit has priors, so these may not be independent checks."])
    sources = listing(map(plain, history.survey.scale_sources))
    return " ".join([*sentences, f"The scale rests on {sources}, and shares any systematic error."])


def what_to_cite(view: Expansion) -> str:
    """A list of the sources behind this page."""

    def cited(keys: tuple[str, ...]) -> str:
        return f"{{cite:t}}`{','.join(keys)}`" if keys else "its own source"

    lines = [
        f"- {plain(name)}: {cited(data.citations)}."
        for name, data in zip(view.history.rows, view.datasets, strict=True)
    ]
    lines += [f"- {name}'s values: {cited((one['citation'],))}." for name, one in anchors().items()]
    return "\n".join(lines)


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
