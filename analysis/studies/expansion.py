"""The joint reconstruction, with what it is compared against."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.paths import DATA
from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.grid import LIGHT_SPEED, NODES, Z_LIMIT
from analysis.cosmology.history import History
from analysis.cosmology.lcdm import LcdmFit, fit_lcdm
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import Cosmology
from analysis.cosmology.observables import MAGNITUDES_PER_E_FOLD
from analysis.cosmology.scales import LOG_RULER, Gaussian, hubble_constant
from analysis.cosmology.summaries import SampledBand
from analysis.datasets.dataset import Dataset
from analysis.experiments.coverage import COSMOLOGIES, Coverage, coverage
from analysis.experiments.store import stored
from analysis.studies.settings import Settings

Points = tuple[Array, Array, Array]
"""Redshifts, values and errors."""

_MOST_POINTS, _BINS = 60, 18


@cache
def anchors() -> dict[str, dict[str, Any]]:
    """Planck's and SH0ES's published values, with their citations."""
    return tomllib.loads((DATA / "anchors.toml").read_text(encoding="utf-8"))


def priors(settings: Settings) -> dict[str, Any]:
    """The priors of `reconstruct` among a chapter's parameters."""
    return {name: getattr(settings, name) for name in ("h0_prior", "mb_prior", "rd_prior")}


def matter_density(settings: Settings) -> Gaussian:
    """The prior on Ωm behind w(z): the user's, or else Planck's."""
    return settings.omega_m_prior or tuple(anchors()["Planck"]["omega_m"])


@stored
def _coverage(datasets: tuple, given: tuple, cosmologies: tuple, mocks: int, seed: int) -> Coverage:
    return coverage(*datasets, cosmologies=cosmologies, mocks=mocks, seed=seed, **dict(given))


def own_coverage(datasets: Sequence[Dataset], settings: Settings) -> Coverage:
    """The coverage of `reconstruct` on mocks of these data and priors."""
    given, cosmologies = tuple(priors(settings).items()), settings.cosmologies or COSMOLOGIES
    return _coverage(tuple(datasets), given, cosmologies, settings.mocks, settings.seed)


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
    def lcdm(self) -> LcdmFit:
        return fit_lcdm(*self.datasets)

    @property
    def cosmology(self) -> Cosmology:
        return Cosmology(self.lcdm.omega_m)

    def lcdm_hubble(self, z: Array) -> Array:
        """ΛCDM's H, or H/H₀."""
        return self._lcdm_h0 * self.cosmology.expansion(z)

    @cached_property
    def _lcdm_h0(self) -> float:
        """The best H₀ at ΛCDM's Ωm, under the same priors as the reconstruction."""
        scales = self.history.scales
        if not scales.priors():
            return self.lcdm.h0 or 1.0
        likelihood = Likelihood(self.datasets, scales)
        shape = self.cosmology.deceleration(np.expm1(NODES))
        start = scales.start[len(NODES) :]
        found = least_squares(lambda rest: likelihood.residuals(np.append(shape, rest)), start)
        return float(hubble_constant(np.append(shape, found.x)))

    def published(self, label: str) -> dict[str, Gaussian]:
        """The published values that one of the history's `estimates` can be compared with."""
        if self.history.scales.unit != HUBBLE_UNIT:
            return {}
        key = "M_B" if label == "M_B (pantheon-plus)" else label  # other sets have other scales
        return {name: tuple(values[key]) for name, values in anchors().items() if key in values}

    def hubble_points(self) -> dict[str, Points]:
        """The direct measurements of H: chronometers, and radial BAO at the fitted r_d."""
        found, history = {}, self.history
        for name, data in zip(history.rows, self.datasets, strict=True):
            if data.kind == "hubble":
                found[name] = data.z, data.values, data.errors
            elif np.any(rows := data.quantity == "DH"):
                h = history.hubble(0).mean * np.exp(self._scale(LOG_RULER)) / data.values[rows]
                found[name] = data.z[rows], h, h * (data.errors / data.values)[rows]
        return found

    def distance_residuals(self) -> tuple[SampledBand, dict[str, Points]]:
        """The distance modulus less ΛCDM's, with the supernovae and transverse BAO.

        These data do not know their zero point, so each draw is shifted to average zero over them.
        """
        z, points = np.append(self.z[1] / 100, self.z[1:]), self._distance_points()
        distance = self.history.comoving_distance(z)
        to_shape = self.history.h0.draws / LIGHT_SPEED if distance.unit else 1.0

        def excess(z: Array) -> Array:
            lcdm = np.log1p(z) * self.cosmology.reach(z)
            return MAGNITUDES_PER_E_FOLD * np.log(distance.curve(z) * to_shape / lcdm[:, None])

        where, _, errors = np.hstack(list(points.values())) if points else (z, z, np.ones(len(z)))
        level = np.average(excess(where), axis=0, weights=np.hypot(errors, errors.mean()) ** -2)
        shift, weights = level @ distance.weights, distance.weights
        band = SampledBand.of(lambda z: excess(z) - level, weights, z, distance.extrapolated, "mag")
        return band, {name: (at, y - shift, bars) for name, (at, y, bars) in points.items()}

    def _distance_points(self) -> dict[str, Points]:
        """Residuals from ΛCDM of the same H₀, at the fitted offsets and r_d."""
        found, history = {}, self.history
        sets = zip(history.rows, self.datasets, history.scales.columns, strict=True)
        for name, data, column in sets:
            lcdm = self.cosmology.unscaled(data)
            if data.kind == "supernova":
                found[name] = _binned(data, data.values - lcdm - self._scale(column))
            elif np.any(rows := data.quantity == "DM"):
                excess = np.log(data.values / lcdm)[rows] - self._scale(column)
                errors = (data.errors / data.values)[rows]
                excess, errors = MAGNITUDES_PER_E_FOLD * np.array([excess, errors])
                found[name] = data.z[rows], excess, errors
        return found

    def equation_of_state(self, omega_m_prior: Gaussian) -> SampledBand:
        """w(z), up to where the 95% band of the dark-energy density first reaches zero."""
        positive = self.history.dark_energy(self.z, omega_m_prior).interval(2)[0] > 0
        z = self.z[np.logical_and.accumulate(positive)]
        return self.history.equation_of_state(z, omega_m_prior)

    def why_not(self, name: str) -> str:
        """The reason that the history refuses a quantity; empty if it does not."""
        try:
            getattr(self.history, name)
        except DataError as error:
            return str(error)
        return ""

    def _scale(self, column: int) -> float:
        return float(self.history.weights @ self.history.parameters[:, column])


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
