"""The expansion history, and everything that follows from it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel, ndtr, ndtri

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology import scales as scale
from analysis.cosmology.grid import LIGHT_SPEED, NODES, Z_LIMIT, Shape, averaging, interpolation
from analysis.cosmology.summaries import Curve, Estimate, SampledBand, gaussianised
from analysis.gp.band import redshifts


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """The posterior of H(z), as weighted draws. All quantities come from the same draws.

    `chi2` and `rows` give, by name, each data set's χ² about the mean prediction, and its size.
    Bands are marked as extrapolated outside `z_range`. `notes` are cautions about the fit.
    """

    parameters: Array
    weights: Array
    scales: scale.Scales
    z_range: tuple[float, float]
    rows: dict[str, int]
    chi2: dict[str, float]
    notes: tuple[str, ...]

    @property
    def has_scale(self) -> bool:
        """Whether H(z) data or a prior set the scale. If not, `hubble` gives H/H₀."""
        return self.scales.unit is not None

    def hubble(self, z: ArrayLike) -> SampledBand:
        """H(z), in the units of the data, or H/H₀ when nothing sets the scale."""
        if not self.has_scale:
            return self.expansion(z)
        h0 = self.h0
        return self._band(lambda z: h0.draws * self._expansion(z), z, h0.unit)

    def expansion(self, z: ArrayLike) -> SampledBand:
        """E(z) = H/H₀."""
        return self._band(self._expansion, z)

    def deceleration(self, z: ArrayLike) -> SampledBand:
        """q(z) = (1+z) H′/H − 1, which is negative while the expansion accelerates."""
        return self._band(self._deceleration, z)

    def om(self, z: ArrayLike) -> SampledBand:
        """Om(z) = (E² − 1) / ((1+z)³ − 1), which is the constant Ωm in flat ΛCDM."""

        def curve(z: Array) -> Array:
            x, slope = np.log1p(z)[:, None], 2 * (1 + self._mean_deceleration(z))
            return slope * exprel(slope * x) / (3 * exprel(3 * x))

        return self._band(curve, z)

    def dark_energy(self, z: ArrayLike, omega_m_prior: Any) -> SampledBand:
        """The share of the density that is not matter, given Ωm today as (mean, sigma)."""
        return self._band(self._dark_energy(omega_m_prior), z)

    def equation_of_state(self, z: ArrayLike, omega_m_prior: Any) -> SampledBand:
        """w(z) = (2q − 1) / 3Ω_DE of dark energy, given Ωm today as (mean, sigma).

        w has a pole where Ω_DE vanishes, and so no moments: its `mean` is the median, and its
        `std` half the width of the 68% interval.
        """
        share = self._dark_energy(omega_m_prior)

        def curve(z: Array) -> Array:
            return (2 * self._deceleration(z) - 1) / (3 * share(z))

        return replace(self._band(gaussianised(curve, self.weights), z), curve=curve)

    def comoving_distance(self, z: ArrayLike) -> SampledBand:
        """D_M in Mpc, or in units of c/H₀ when H₀ is not known in km/s/Mpc."""
        return self._distance(z, 0)

    def luminosity_distance(self, z: ArrayLike) -> SampledBand:
        """(1+z) D_M."""
        return self._distance(z, 1)

    def angular_diameter_distance(self, z: ArrayLike) -> SampledBand:
        """D_M / (1+z)."""
        return self._distance(z, -1)

    @property
    def h0(self) -> Estimate:
        """H today, in the units of the data."""
        if self.scales.unit is None:
            raise DataError(
                "Nothing sets the scale of H: supernovae and BAO measure only H/H₀. Add H(z) "
                "data, or a prior on H₀, M_B or r_d."
            )
        return Estimate(scale.hubble_constant(self.parameters), self.weights, self.scales.unit)

    @property
    def q0(self) -> Estimate:
        """The deceleration today."""
        return Estimate(self.parameters[:, 0], self.weights)

    @cached_property
    def transition_redshift(self) -> Estimate:
        """Where the latest acceleration began: the lowest z at which q rises through zero.

        A draw with no such point counts as lying at 0 if it never accelerates, and else at the far
        end of the data. The result is refused unless its 68% interval lies inside the data.
        """
        low, high = self.z_range
        z = np.geomspace(1, 1 + high, 129) - 1
        q = self._deceleration(z)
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
        return Estimate(found, self.weights, ceiling=high)

    @property
    def h0_rd(self) -> Estimate:
        """H₀ r_d in km/s, which BAO measure whatever the scale."""
        if scale.LOG_RULER not in self.scales.columns:
            raise DataError("r_d needs BAO data, and none were given.")
        product = LIGHT_SPEED * np.exp(-self.parameters[:, scale.LOG_RULER])
        return Estimate(product, self.weights, "km/s")

    @property
    def sound_horizon(self) -> Estimate:
        """r_d in Mpc."""
        return Estimate(self.h0_rd.draws / self._physical_h0("r_d"), self.weights, "Mpc")

    @property
    def absolute_magnitudes(self) -> dict[str, Estimate]:
        """M_B of each supernova set that holds apparent magnitudes, by name."""
        self._physical_h0("M_B")
        names, columns = list(self.rows), self.scales.columns
        return {
            names[i]: Estimate(
                scale.absolute_magnitude(self.parameters, columns[i]), self.weights, "mag"
            )
            for i in self.scales.magnitudes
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

    @cached_property
    def _shape(self) -> Shape:
        return Shape(self.parameters[:, : len(NODES)])

    def _deceleration(self, z: Array) -> Array:
        return interpolation(np.log1p(z)) @ self._shape.deceleration.T

    def _mean_deceleration(self, z: Array) -> Array:
        return averaging(np.log1p(z)) @ self._shape.deceleration.T

    def _expansion(self, z: Array) -> Array:
        return np.exp(np.log1p(z)[:, None] * (1 + self._mean_deceleration(z)))

    def _dark_energy(self, omega_m_prior: Any) -> Curve:
        mean, sigma = scale.gaussian(omega_m_prior, "omega_m_prior")
        low, high = ndtr(np.array([-mean, 1 - mean]) / sigma)
        strata = np.linspace(low, high, 2 * len(self.weights) + 1)[1::2]
        omega_m = mean + sigma * ndtri(np.random.default_rng(2).permutation(strata))
        return lambda z: 1 - omega_m * (1 + z[:, None]) ** 3 / self._expansion(z) ** 2

    def _physical_h0(self, wanted: str) -> Array:
        if self.h0.unit != scale.HUBBLE_UNIT:
            raise DataError(f"{wanted} needs H in km/s/Mpc, and these data give H₀ = {self.h0}.")
        return self.h0.draws

    def _distance(self, z: ArrayLike, power: int) -> SampledBand:
        physical = self.scales.unit == scale.HUBBLE_UNIT
        length = LIGHT_SPEED / self.h0.draws if physical else 1.0

        def curve(z: Array) -> Array:
            reach = averaging(np.log1p(z)) @ self._shape.slowness.T
            return (np.log1p(z) * (1 + z) ** power)[:, None] * reach * length

        return self._band(curve, z, "Mpc" if physical else "")

    def _band(self, curve: Curve, z: ArrayLike, unit: str = "") -> SampledBand:
        z = redshifts(z)
        if np.any((z < 0) | (z > Z_LIMIT)):
            raise DataError(f"The history is defined for 0 ≤ z ≤ {Z_LIMIT:g}.")
        outside = (z < self.z_range[0]) | (z > self.z_range[1])
        return SampledBand.of(curve, self.weights, z, outside, unit)


_ESTIMATES = {
    "H0": "h0",
    "q0": "q0",
    "z_t": "transition_redshift",
    "r_d": "sound_horizon",
    "H0 r_d": "h0_rd",
}
