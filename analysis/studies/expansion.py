"""The joint reconstruction, with what it is compared against."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.paths import DATA
from analysis.cosmology.history import History
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models.base import Z_LIMIT
from analysis.cosmology.models.friedmann import LambdaCdm
from analysis.cosmology.probes import Bao, Hubble, Supernovae
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.reconstruct import reconstruct
from analysis.cosmology.universe import MAGNITUDES_PER_E_FOLD, Universe
from analysis.datasets.dataset import Dataset
from analysis.experiments.coverage import COSMOLOGIES, Coverage, coverage
from analysis.experiments.store import stored
from analysis.inference.draws import SampledBand
from analysis.inference.proposal import systematic
from analysis.studies.settings import Settings
from analysis.studies.summary import assumptions

Points = tuple[Array, Array, Array]
"""Redshifts, values and errors."""

_MOST_POINTS, _BINS = 60, 18  # more points than that crowd a figure, and are binned
_FEW_DRAWS = 1024  # which place a point to a few per cent of the fit's error


@cache
def anchors() -> dict[str, dict[str, Any]]:
    """Planck's and SH0ES's published values, with their citations."""
    return tomllib.loads((DATA / "anchors.toml").read_text(encoding="utf-8"))


@stored
def _coverage(datasets: tuple, given: tuple, cosmologies: tuple, mocks: int, seed: int) -> Coverage:
    priors = {name: value for name, value in given if name.endswith("_prior")}
    method = partial(reconstruct, **{name: value for name, value in given if name not in priors})
    return coverage(
        *datasets, method=method, cosmologies=cosmologies, mocks=mocks, seed=seed, **priors
    )


def own_coverage(datasets: Sequence[Dataset], settings: Settings) -> Coverage:
    """The coverage of `reconstruct` on mocks of these data, with the chapter's model and priors."""
    given = (*assumptions(settings).items(), ("model", settings.model))
    truths = settings.cosmologies or (COSMOLOGIES[:1] if settings.model == "lcdm" else COSMOLOGIES)
    return _coverage(tuple(datasets), given, truths, settings.mocks, settings.seed)


@dataclass(frozen=True, eq=False)
class Expansion:
    """A reconstruction, set beside its data and the best flat ΛCDM model of them."""

    history: History
    datasets: Sequence[Dataset]

    @cached_property
    def z(self) -> Array:
        """The redshifts at which curves are drawn: from today to a little past the data."""
        return np.linspace(0, min(1.12 * self.history.z_range[1], Z_LIMIT), 113)

    @cached_property
    def _lcdm(self) -> Likelihood:
        survey = self.history.survey
        return Likelihood(LambdaCdm(recombination=survey.recombination), survey)

    @cached_property
    def lcdm(self) -> Universe:
        """The best flat ΛCDM model of the same data and priors, at `z`."""
        return self._lcdm.universes(self._lcdm.best_fit).at(self.z)

    @property
    def lcdm_chi2(self) -> dict[str, float]:
        """Each measurement's χ² in that model."""
        return self._lcdm.chi2(self._lcdm.best_fit)

    def published(self, label: str) -> dict[str, Gaussian]:
        """The published values that one of the history's `estimates` can be compared with."""
        if not self.history.survey.in_mpc:
            return {}
        key = (
            "M_B" if label.startswith("M_B (pantheon-plus") else label
        )  # other sets have other scales
        return {name: tuple(values[key]) for name, values in anchors().items() if key in values}

    def hubble_points(self) -> dict[str, Points]:
        """The direct measurements of H: chronometers, and radial BAO at the fitted r_d."""
        found = {}
        for probe in self.history.survey.probes:
            if isinstance(probe, Hubble):
                found[probe.name] = probe.z, probe.values, probe.data.errors
            elif isinstance(probe, Bao) and np.any(rows := probe.quantity == "DH"):
                u = self.history.universes
                h = self.history.weights @ (u.H * u.DH / u.r_d) / probe.values[rows]
                found[probe.name] = probe.z[rows], h, h * (probe.data.errors / probe.values)[rows]
        return found

    def distance_residuals(self) -> tuple[SampledBand, dict[str, Points]]:
        """The distance modulus less ΛCDM's, with the supernovae and transverse BAO.

        These data do not know their zero point, so each draw is shifted to average zero over them.
        """
        z, points = np.append(self.z[1] / 100, self.z[1:]), self._distance_points()
        where, _, errors = np.hstack(list(points.values())) if points else (z, z, np.ones(len(z)))
        weights, draws = self.history.weights, self.history.universes
        level = np.average(self._excess(draws, where), 1, np.hypot(errors, errors.mean()) ** -2)
        excess = self._excess(draws, z) - level[:, None]
        outside = self.history.expansion(z).extrapolated
        band = SampledBand.from_draws(lambda part: excess[:, part], weights, z, outside, "mag")
        return band, {
            name: (at, y - level @ weights, bars) for name, (at, y, bars) in points.items()
        }

    def _excess(self, draws: Universe, z: Array) -> Array:
        """Each draw's distance modulus less that of ΛCDM with the same H₀."""
        ours, lcdm = (u.at(z).DL / u.hubble_distance for u in (draws, self.lcdm))
        return MAGNITUDES_PER_E_FOLD * np.log(ours / lcdm)

    def _distance_points(self) -> dict[str, Points]:
        """Each point's residual from the fit, added to the fit's own excess there."""
        found, history = {}, self.history
        draws = history.universes[systematic(history.weights, _FEW_DRAWS)]
        for probe in history.survey.probes:
            if not isinstance(probe, Supernovae | Bao):
                continue
            fitted = probe.prediction(draws).mean(axis=0)
            excess = self._excess(draws, probe.z).mean(axis=0)
            if isinstance(probe, Supernovae):
                flow = ~probe.data.calibrators
                data = probe.data if flow.all() else probe.data[flow]
                found[probe.name] = _binned(data, (probe.values - fitted + excess)[flow])
            elif np.any(rows := probe.quantity == "DM"):
                relative = [np.log(probe.values / fitted), probe.data.errors / probe.values]
                above, errors = MAGNITUDES_PER_E_FOLD * np.array(relative)
                found[probe.name] = probe.z[rows], (above + excess)[rows], errors[rows]
        return found


def _binned(data: Dataset, residuals: Array) -> Points:
    """Weighted means in bins of ln(1+z) if the rows are many, less the error of their offset."""
    x, bins = np.log1p(data.z), np.arange(len(data))
    if len(data) > _MOST_POINTS:
        bins = np.digitize(x, np.linspace(x.min(), x.max(), _BINS + 1)[1:-1])
    means = (bins == np.unique(bins)[:, None]) / data.errors**2
    means /= means.sum(axis=1, keepdims=True)
    unit = data.whiten(np.ones(len(data)))
    unit /= np.linalg.norm(unit)
    spread = means @ data.cholesky
    errors = np.linalg.norm(spread - np.outer(spread @ unit, unit), axis=1)
    return means @ data.z, means @ residuals, errors
