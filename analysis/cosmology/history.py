"""The posterior of the expansion history, and the curves and numbers that follow from it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from analysis.common.arrays import Array, Frozen, frozen
from analysis.common.errors import DataError
from analysis.cosmology.models.base import Z_LIMIT
from analysis.cosmology.probes.priors import gaussian
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.gp.band import redshifts
from analysis.inference.draws import Estimate, SampledBand


@dataclass(frozen=True, eq=False, repr=False)
class History(Frozen):
    """The posterior of H(z), as weighted draws. All quantities come from the same draws.

    `chi2` and `rows` give, by name, each data set's χ² about the mean prediction, and its size.
    Bands are marked as extrapolated outside `z_range`. `notes` are cautions about the fit.
    """

    universes: Universe
    weights: Array
    survey: Survey
    chi2: dict[str, float]
    notes: tuple[str, ...]

    @property
    def rows(self) -> dict[str, int]:
        """The size of each data set, by name."""
        return self.survey.rows

    @property
    def z_range(self) -> tuple[float, float]:
        """The redshifts that the data span. Bands are marked as extrapolated outside them."""
        return self.survey.z_range

    @property
    def has_scale(self) -> bool:
        """Whether H(z) data or a prior set the scale. If not, `hubble` gives H/H₀."""
        return self.survey.unit is not None

    def hubble(self, z: ArrayLike) -> SampledBand:
        """H(z), in the units of the data, or H/H₀ when nothing sets the scale."""
        return self._band("H", z, self.survey.unit or "")

    def expansion(self, z: ArrayLike) -> SampledBand:
        """E(z) = H/H₀."""
        return self._band("E", z)

    def deceleration(self, z: ArrayLike) -> SampledBand:
        """q(z) = (1+z) H′/H − 1, which is negative while the expansion accelerates."""
        return self._band("q", z)

    def om(self, z: ArrayLike) -> SampledBand:
        """Om(z) = (E² − 1) / ((1+z)³ − 1), which is the constant Ωm in flat ΛCDM."""
        return self._band("Om", z)

    def dark_energy(self, z: ArrayLike, omega_m_prior: Any) -> SampledBand:
        """The share of the density that is not matter, given Ωm today as (mean, sigma)."""
        return self._band("omega_de", z, "", self._with_matter(omega_m_prior))

    def equation_of_state(self, z: ArrayLike, omega_m_prior: Any) -> SampledBand:
        """w(z) = (2q − 1) / 3Ω_DE of dark energy, given Ωm today as (mean, sigma).

        w has a pole where Ω_DE vanishes, and so no moments: its `mean` is the median, and its
        `std` half the width of the 68% interval.
        """
        return self._band("w", z, "", self._with_matter(omega_m_prior), has_moments=False)

    def comoving_distance(self, z: ArrayLike) -> SampledBand:
        """D_M in Mpc, or in units of c/H₀ when H₀ is not known in km/s/Mpc."""
        return self._band("DM", z, self._length)

    def luminosity_distance(self, z: ArrayLike) -> SampledBand:
        """(1+z) D_M."""
        return self._band("DL", z, self._length)

    def angular_diameter_distance(self, z: ArrayLike) -> SampledBand:
        """D_M / (1+z)."""
        return self._band("DA", z, self._length)

    @property
    def h0(self) -> Estimate:
        """H today, in the units of the data."""
        if self.survey.unit is None:
            raise DataError(
                "Nothing sets the scale of H: supernovae and BAO measure only H/H₀. Add H(z) "
                "data, or a prior on H₀, M_B or r_d."
            )
        return Estimate(self.universes.H0[:, 0], self.weights, self.survey.unit)

    @property
    def q0(self) -> Estimate:
        """The deceleration today."""
        return Estimate(self.universes.at(0).q[:, 0], self.weights)

    @cached_property
    def transition_redshift(self) -> Estimate:
        """Where the latest acceleration began: the lowest z at which q rises through zero.

        A draw with no such point counts as lying at 0 if it never accelerates, and else at the far
        end of the data. The result is refused unless its 68% interval lies inside the data.
        """
        low, high = self.z_range
        z = np.geomspace(1, 1 + high, 129) - 1
        q = self.universes.at(z).q.T
        rising = (q[:-1] < 0) & (q[1:] >= 0)
        found, crosses = high * (q[-1] < 0), rising.any(axis=0)
        step = rising.argmax(axis=0)[crosses]
        before, after = q[step, crosses], q[step + 1, crosses]
        found[crosses] = z[step] + np.diff(z)[step] * before / (before - after)
        below, above = self.weights @ (found <= low), self.weights @ (found >= high)
        if max(below, above) > ndtr(-1):
            raise DataError(
                "These data do not locate the transition: the probability that it lies inside "
                f"them, at {low:.3g} < z < {high:.3g}, is {max(1 - below - above, 0):.0%}."
            )
        return Estimate(found, self.weights, limits=(0, high), censored=True)

    @property
    def h0_rd(self) -> Estimate:
        """H₀ r_d in km/s, which BAO measure whatever the scale."""
        if "H0_rd" not in self.universes.parameters:
            raise DataError("r_d needs BAO data, and none were given.")
        return Estimate(self.universes.H0_rd[:, 0], self.weights, "km/s")

    @property
    def sound_horizon(self) -> Estimate:
        """r_d in Mpc."""
        return Estimate(self.h0_rd.draws / self._physical_h0("r_d"), self.weights, "Mpc")

    @property
    def absolute_magnitudes(self) -> dict[str, Estimate]:
        """M_B of each supernova set that holds apparent magnitudes, by name."""
        self._physical_h0("M_B")
        return {
            probe.name: Estimate(
                probe.absolute_magnitude(self.universes)[:, 0], self.weights, "mag"
            )
            for probe in self.survey.magnitudes
        }

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Those of H0, q0, z_t, r_d, H0 r_d and each M_B that the data determine."""
        found = {}
        for label, name in _ESTIMATES.items():
            with suppress(DataError):
                found[label] = getattr(self, name)
        with suppress(DataError):
            found |= {f"M_B ({name})": value for name, value in self.absolute_magnitudes.items()}
        return found

    def __repr__(self) -> str:
        title = "H(z)" if self.has_scale else "H(z)/H0"
        lines = [f"{title} from {self.z_range[0]:g} ≤ z ≤ {self.z_range[1]:g}"]
        lines += [f"  {label} = {value}" for label, value in self.estimates.items()]
        lines += [
            f"  χ² = {self.chi2[name]:.1f} for {n} rows of {name}" for name, n in self.rows.items()
        ]
        return "\n".join([*lines, *self.notes])

    @property
    def _length(self) -> str:
        return "Mpc" if self.universes.in_mpc else ""

    def _with_matter(self, omega_m_prior: Any) -> Universe:
        """The draws, each with an Ωm from a Gaussian that is cut to (0, 1)."""
        mean, sigma = gaussian(omega_m_prior, "omega_m_prior")
        low, high = ndtr(np.array([-mean, 1 - mean]) / sigma)
        strata = np.linspace(low, high, 2 * len(self.weights) + 1)[1::2]
        omega_m = mean + sigma * ndtri(np.random.default_rng(2).permutation(strata))
        u = self.universes
        return Universe(u.model, {**u.parameters, "omega_m": omega_m[:, None]}, u.in_mpc)

    def _physical_h0(self, wanted: str) -> Array:
        h0 = self.h0
        if not self.universes.in_mpc:
            raise DataError(f"{wanted} needs H in km/s/Mpc, and these data give H₀ = {h0}.")
        return h0.draws

    def _band(
        self,
        quantity: str,
        z: ArrayLike,
        unit: str = "",
        universes: Universe | None = None,
        has_moments: bool = True,
    ) -> SampledBand:
        z = redshifts(z)
        if np.any((z < 0) | (z > Z_LIMIT)):
            raise DataError(f"The history is defined for 0 ≤ z ≤ {Z_LIMIT:g}.")
        outside = (z < self.z_range[0]) | (z > self.z_range[1])
        columns = partial(_columns, attrgetter(quantity), universes or self.universes, z)
        return SampledBand.from_draws(columns, self.weights, z, outside, unit, has_moments)


def _columns(function: Callable[[Universe], Array], u: Universe, z: Array, part: slice) -> Array:
    return frozen(function(u.at(z[part])))


_ESTIMATES = {
    "H0": "h0",
    "q0": "q0",
    "z_t": "transition_redshift",
    "r_d": "sound_horizon",
    "H0 r_d": "h0_rd",
}
