"""The single numbers of a reconstruction: H₀, q₀, the transition, r_d and the parameters."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from analysis.common.arrays import Array, Frozen
from analysis.common.errors import DataError
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.inference.draws import Estimate
from analysis.inference.parameters import Number

_SEARCH = 129  # redshifts at which a crossing is looked for: 0.01 apart in ln(1+z) to z = 2.3
# Each number's label in `estimates`, its attribute, and its symbol in LaTeX.
_ESTIMATES = {
    "H0": ("h0", "H_0"),
    "q0": ("q0", "q_0"),
    "z_t": ("transition_redshift", "z_t"),
    "r_d": ("sound_horizon", "r_d"),
    "H0 r_d": ("h0_rd", "H_0 r_d"),
    "omega_m": ("omega_m", r"\Omega_m"),
    "w0": ("w0", "w_0"),
    "wa": ("wa", "w_a"),
    "omega_k": ("omega_k", r"\Omega_k"),
    "duality": ("duality", r"\epsilon"),
}


def symbol_of(label: str) -> str:
    """The LaTeX symbol for a label of `estimates`."""
    name = label.partition(" (")[0]
    return _ESTIMATES[name][1] if name in _ESTIMATES else name


@dataclass(frozen=True, eq=False, repr=False)
class Numbers(Frozen):
    """Weighted draws of universes. A number that they do not determine raises `DataError`."""

    universes: Universe
    weights: Array
    survey: Survey
    _numbers: dict[str, Number]
    _least_chi2: float | None

    @property
    def model(self) -> str:
        """The model's name."""
        return self.universes.model.name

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
        """Whether data or a prior set the scale. If not, `hubble` gives H/H₀."""
        return self.survey.unit is not None

    @property
    def fits_matter(self) -> bool:
        """Whether Ωm is among the parameters."""
        return "omega_m" in self._numbers

    @property
    def parameters(self) -> dict[str, Estimate]:
        """Every fitted number by name, with those of your own probes and the supernova offsets."""
        draws = self.universes.parameters
        return {
            name: Estimate(draws[name][:, 0], self.weights, *number)
            for name, number in self._numbers.items()
        }

    @property
    def h0(self) -> Estimate:
        """H today, in the units of the data."""
        return self._parameter(
            "H0",
            "Nothing sets the scale of H: supernovae and BAO measure only H/H₀. Add H(z) data or "
            "distances, or a prior on H₀, M_B or r_d.",
        )

    @property
    def q0(self) -> Estimate:
        """The deceleration today."""
        return Estimate(self.universes.at(0).q[:, 0], self.weights)

    @property
    def omega_m(self) -> Estimate:
        """The matter density today, where the model fits it."""
        return self._parameter("omega_m", f"The {self.model} model has no Ωm.")

    @property
    def w0(self) -> Estimate:
        """w today, in the model "w0wa"."""
        return self._parameter("w0", f"The {self.model} model has no w0; `w0wa` has.")

    @property
    def wa(self) -> Estimate:
        """The slope of w = w0 + wa z/(1+z), in the model "w0wa"."""
        return self._parameter("wa", f"The {self.model} model has no wa; `w0wa` has.")

    @property
    def omega_k(self) -> Estimate:
        """The curvature, which is positive for open space."""
        return self._parameter("omega_k", "Space was taken to be flat. Set `curvature=True`.")

    @property
    def duality(self) -> Estimate:
        """ε in D_L = (1+z)^(1+ε) D_M."""
        return self._parameter("duality", "Distance duality was assumed. Set `duality=True`.")

    @property
    def best_chi2(self) -> float:
        """The least χ² of a model with few parameters, over all data sets and priors on scales."""
        if self._least_chi2 is None:
            raise DataError(
                f"The {self.model} model is free enough to follow the noise, so its least χ² means "
                "nothing. `chi2` holds that of its mean."
            )
        return self._least_chi2

    @cached_property
    def transition_redshift(self) -> Estimate:
        """Where the acceleration began, as q rises through zero and ȧ = H/(1+z) is least.

        Wiggles can take q through zero more than once, and the lowest ȧ then decides. A draw with
        no such point counts as lying at 0 if it never accelerates, and else at the far end of the
        data. The result is refused unless its 68% interval lies inside the data.
        """
        u, (low, high) = self._along_the_data(), self.z_range
        rising = (u.q[:, :-1] < 0) & (u.q[:, 1:] >= 0)
        found = _zero(u.z, u.q, rising * ((1 + u.z) / u.E)[:, 1:])
        found = np.where(np.isnan(found), high * (u.q[:, -1] < 0), found)
        below, above = self.weights @ (found <= low), self.weights @ (found >= high)
        if max(below, above) > ndtr(-1):
            raise DataError(
                "These data do not locate the transition: the probability that it lies inside "
                f"them, at {low:.3g} < z < {high:.3g}, is {max(1 - below - above, 0):.0%}."
            )
        return Estimate(found, self.weights, limits=(0, high), censored=True)

    @property
    def crossing_probability(self) -> float:
        """The probability that w crosses −1 between today and the far end of the data.

        This is no test of ΛCDM: a free w that is close to −1 nearly always crosses it.
        """
        return float(self.weights @ np.isfinite(self._crossings))

    @property
    def crossing_redshift(self) -> Estimate:
        """Where w crosses −1, if it does, at the turning point of ρ furthest from ρ(0)."""
        if (chance := self.crossing_probability) < 0.5:
            raise DataError(f"The probability that w crosses −1 within these data is {chance:.0%}.")
        crosses = np.isfinite(self._crossings)
        z = np.where(crosses, self._crossings, np.nanmedian(self._crossings))
        return Estimate(z, self.weights * crosses / chance, limits=(0, self.z_range[1]))

    @cached_property
    def _crossings(self) -> Array:
        if not self.fits_matter:
            raise DataError(f"The {self.model} model has no w of its own; `dark-energy` has.")
        u = self._along_the_data()
        crosses = (u.w[:, :-1] + 1) * (u.w[:, 1:] + 1) < 0
        return _zero(u.z, u.w + 1, crosses * np.abs(np.log(u.rho_de))[:, 1:])

    def _along_the_data(self) -> Universe:
        return self.universes.at(np.geomspace(1, 1 + self.z_range[1], _SEARCH) - 1)

    @property
    def h0_rd(self) -> Estimate:
        """H₀ r_d in km/s, which BAO measure whatever the scale."""
        if self.survey.recombination:
            return Estimate(self.h0.draws * self.universes.r_d[:, 0], self.weights, "km/s")
        return self._parameter("H0_rd", "r_d needs BAO data, and none were given.")

    @property
    def sound_horizon(self) -> Estimate:
        """r_d in Mpc."""
        return Estimate(self.h0_rd.draws / self._physical_h0("r_d"), self.weights, "Mpc")

    @property
    def absolute_magnitudes(self) -> dict[str, Estimate]:
        """M_B of each supernova set that holds apparent magnitudes, by name."""
        self._physical_h0("M_B")
        found = {one.name: one.absolute_magnitude(self.universes) for one in self.survey.magnitudes}
        return {name: Estimate(draws[:, 0], self.weights, "mag") for name, draws in found.items()}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Those of these numbers that the data determine, by label."""
        found = {}
        for label, (name, _) in _ESTIMATES.items():
            with suppress(DataError):
                found[label] = getattr(self, name)
        with suppress(DataError):
            found |= {f"M_B ({name})": value for name, value in self.absolute_magnitudes.items()}
        return found

    def _parameter(self, name: str, otherwise: str) -> Estimate:
        if name not in self._numbers:
            raise DataError(otherwise)
        return self.parameters[name]

    def _physical_h0(self, wanted: str) -> Array:
        h0 = self.h0
        if not self.survey.in_mpc:
            raise DataError(f"{wanted} needs H in km/s/Mpc, and these data give H₀ = {h0}.")
        return h0.draws


def _zero(z: Array, curves: Array, merit: Array) -> Array:
    """Where each curve is zero in its step of highest `merit`; NaN if no step has any."""
    rows, found = np.flatnonzero(merit.any(axis=1)), np.full(len(curves), np.nan)
    step = merit[rows].argmax(axis=1)
    before, after = curves[rows, step], curves[rows, step + 1]
    found[rows] = z[step] + np.diff(z)[step] * before / (before - after)
    return found
