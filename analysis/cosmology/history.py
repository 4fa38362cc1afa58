"""The posterior of the expansion history, and the curves and numbers that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import overload

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.cosmology.numbers import Numbers
from analysis.cosmology.probes.priors import Gaussian, gaussian
from analysis.cosmology.universe import Universe
from analysis.gp.band import redshifts
from analysis.inference.derive import derived_band, derived_number
from analysis.inference.draws import Estimate, FineBand, SampledBand
from analysis.plotting.html import html_table

_FINE = 1000  # redshifts, above which a band is summarised on a coarser grid
_STEP = 0.005  # of that grid in ln(1+z): a fifth of the least distance between a model's nodes

Function = Callable[[Universe], ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class History(Numbers):
    """The posterior of H(z), as weighted draws. Every curve and number comes from the same draws.

    A curve is a method of the redshifts `z`, from 0 to 20, and returns a band. Those of dark energy
    need Ωm: give `omega_m_prior` = (mean, sigma), unless the model fits it.

    Attributes
    ----------
    weights : ndarray
        The weight of each draw.
    chi2 : dict
        Each data set's χ² about the mean prediction, by name.
    notes : tuple of str
        Cautions about the data and the fit.
    """

    chi2: dict[str, float]
    notes: tuple[str, ...] = ()

    @overload
    def derive(
        self, function: Function, z: None = None, omega_m_prior: Gaussian | None = None
    ) -> Estimate: ...

    @overload
    def derive(
        self, function: Function, z: ArrayLike, omega_m_prior: Gaussian | None = None
    ) -> SampledBand: ...

    def derive(
        self, function: Function, z: ArrayLike | None = None, omega_m_prior: Gaussian | None = None
    ) -> SampledBand | Estimate:
        """The posterior of any function of H, its derivatives, distances and parameters.

        Parameters
        ----------
        function : callable
            Takes a `Universe` that holds the draws at `z`, and gives a row for each draw.
        z : array_like, optional
            The redshifts of a band. Without them the function gives one number for each draw.
        omega_m_prior : (mean, sigma), optional
            Gives the function `u.omega_m`, where the model does not fit it.

        Returns
        -------
        SampledBand or Estimate

        Examples
        --------
        >>> import analysis as hg
        >>> history = hg.reconstruct(hg.load("cc33"))
        >>> q = history.derive(lambda u: (1 + u.z) * u.dH / u.H - 1, [0, 0.5, 1])
        >>> growth = history.derive(lambda u: u.at(1).H / u.at(0.5).H)
        """
        u = self.universes if omega_m_prior is None else self._with_matter(omega_m_prior)
        if z is None:
            return derived_number(function, u.at(0), self.weights)
        u = u.at(redshifts(z))
        return derived_band(function, u, self.weights, self._outside(u.z))

    def hubble(self, z: ArrayLike) -> SampledBand:
        """H(z), in the units of the data, or H/H₀ when nothing sets the scale.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._band("H", z, "H" if self.has_scale else "H/H_0", self.survey.unit or "")

    def expansion(self, z: ArrayLike) -> SampledBand:
        """E(z) = H/H₀.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._band("E", z, "H/H_0")

    def deceleration(self, z: ArrayLike) -> SampledBand:
        """q(z) = (1+z) H′/H − 1, which is negative while the expansion accelerates.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._band("q", z, "q")

    def om(self, z: ArrayLike) -> SampledBand:
        """Om(z) = (E² − 1) / ((1+z)³ − 1), which is the constant Ωm in flat ΛCDM.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._band("Om", z, r"\mathrm{Om}")

    def dark_energy(self, z: ArrayLike, omega_m_prior: Gaussian | None = None) -> SampledBand:
        """Dark energy's share of the critical density at z.

        Parameters
        ----------
        z : array_like
            The redshifts.
        omega_m_prior : (mean, sigma), optional
            Ωm, where the model does not fit it.
        """
        u = self._with_matter(omega_m_prior)
        return self._band("omega_de", z, r"\Omega_\mathrm{DE}", universes=u)

    def dark_energy_density(
        self, z: ArrayLike, omega_m_prior: Gaussian | None = None
    ) -> SampledBand:
        """ρ(z)/ρ(0) of dark energy, which is 1 for a cosmological constant.

        Parameters
        ----------
        z : array_like
            The redshifts.
        omega_m_prior : (mean, sigma), optional
            Ωm, where the model does not fit it.
        """
        u = self._with_matter(omega_m_prior)
        return self._band("rho_de", z, r"\rho_\mathrm{DE}(z)/\rho_\mathrm{DE}(0)", universes=u)

    def equation_of_state(self, z: ArrayLike, omega_m_prior: Gaussian | None = None) -> SampledBand:
        """w(z) of dark energy.

        With `omega_m_prior`, w has a pole where dark energy's density vanishes, and so no moments:
        its `mean` is then the median, and its `std` half the width of the 68% interval.

        Parameters
        ----------
        z : array_like
            The redshifts.
        omega_m_prior : (mean, sigma), optional
            Ωm, where the model does not fit it.
        """
        u = self._with_matter(omega_m_prior)
        return self._band("w", z, "w", universes=u, has_moments=omega_m_prior is None)

    def comoving_distance(self, z: ArrayLike) -> SampledBand:
        """The transverse distance D_M: in Mpc, or in c/H₀ when H₀ is not known in km/s/Mpc.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._distance("M", z)

    def luminosity_distance(self, z: ArrayLike) -> SampledBand:
        """D_L = (1+z)^(1+ε) D_M.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._distance("L", z)

    def angular_diameter_distance(self, z: ArrayLike) -> SampledBand:
        """D_A = D_M / (1+z).

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        return self._distance("A", z)

    @property
    def description(self) -> str:
        """What was fitted, in one line."""
        curve, (low, high) = "H(z)" if self.has_scale else "H(z)/H0", self.z_range
        space = "curved" if "omega_k" in self.parameters else "flat"
        return f"{curve} from {low:g} ≤ z ≤ {high:g}: the {self.model} model, in {space} space"

    def __repr__(self) -> str:
        lines = [f"  {label} = {value}" for label, value in self.estimates.items()]
        lines += [
            f"  χ² = {self.chi2[name]:.1f} for {n} rows of {name}" for name, n in self.rows.items()
        ]
        return "\n".join([self.description, *lines, *self.notes])

    def _repr_html_(self) -> str:
        fits = [
            (f"χ² of {name}", f"{self.chi2[name]:.1f} for {n} rows")
            for name, n in self.rows.items()
        ]
        rows = [*self.estimates.items(), *fits]
        return html_table(self.description, ["quantity", "68%"], rows, self.notes)

    def _with_matter(self, omega_m_prior: Gaussian | None) -> Universe:
        """The draws, each with its fitted Ωm or else with one from a Gaussian cut to (0, 1)."""
        if self.fits_matter != (omega_m_prior is None):
            raise DataError(
                f"The {self.model} model fits Ωm, so leave `omega_m_prior` out."
                if self.fits_matter
                else f"The {self.model} model cannot tell matter from dark energy. Give "
                "`omega_m_prior` = (mean, sigma), or choose a model that fits Ωm."
            )
        if self.fits_matter:
            return self.universes
        mean, sigma = gaussian(omega_m_prior, "omega_m_prior")
        low, high = ndtr(np.array([-mean, 1 - mean]) / sigma)
        strata = np.linspace(low, high, 2 * len(self.weights) + 1)[1::2]
        omega_m = mean + sigma * ndtri(np.random.default_rng(2).permutation(strata))
        return self.universes.given(omega_m=omega_m[:, None])

    def _outside(self, z: Array) -> Array:
        return (z < self.z_range[0]) | (z > self.z_range[1])

    def _distance(self, letter: str, z: ArrayLike) -> SampledBand:
        if self.survey.in_mpc:
            return self._band(f"D{letter}", z, f"D_{letter}", "Mpc")
        return self._band(f"D{letter}", z, f"D_{letter} H_0/c")

    def _band(
        self,
        quantity: str,
        z: ArrayLike,
        symbol: str,
        unit: str = "",
        universes: Universe | None = None,
        has_moments: bool = True,
    ) -> SampledBand:
        """An attribute of the universes. It is computed on demand, so a fine grid is not kept."""
        u, z = universes or self.universes, redshifts(z)
        u[:1].at(z)  # refuses redshifts that the model does not reach
        coarse = _coarse_grid(z)
        band = SampledBand.from_draws(
            partial(_columns, quantity, u, coarse),
            self.weights,
            coarse,
            self._outside(coarse),
            unit,
            symbol,
            has_moments,
        )
        if coarse is z:
            return band
        columns = partial(_columns, quantity, u, z)
        return FineBand.refining(band, columns, z, self._outside(z), has_moments)


def _coarse_grid(z: Array) -> Array:
    """Fewer redshifts that resolve any curve over the range of `z`, or `z` itself if it has few."""
    if len(z) <= _FINE or np.ptp(x := np.log1p(z)) < _STEP:
        return z
    return np.expm1(np.linspace(x.min(), x.max(), 16 + int(np.ptp(x) / _STEP)))


def _columns(quantity: str, u: Universe, z: Array, part: slice) -> Array:
    return frozen(getattr(u.at(z[part]), quantity))
