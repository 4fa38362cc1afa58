"""A batch of universes, seen at some redshifts: what probes predict from, and bands are made of."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial
from math import factorial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError, suggestion
from analysis.cosmology.early import at_recombination
from analysis.cosmology.models.base import Model, Values
from analysis.gp.coordinate import STIRLING
from analysis.gp.series import Series

LIGHT_SPEED = 299_792.458  # km/s
HUBBLE_TIME = 977.792  # Gyr, for H₀ = 1 km/s/Mpc
MAGNITUDES_PER_E_FOLD = 5 / np.log(10)
_MOST_VALUES = 8192 * 20_000  # in one array, which then takes 1.3 GB
_UNLESS_FITTED = {"H0": 1.0, "omega_k": 0.0, "duality": 0.0}
_ADVICE = {
    "H0_rd": "r_d needs BAO data.",
    "omega_m": "Choose a model that fits Ωm, or give `omega_m_prior` to `derive` itself.",
}


class Universe:
    """Universes at the redshifts `z`: every array has a row a universe and a column a redshift.

    Each parameter is an attribute too, as one column: `u.H0`, `u.omega_m` and so on. H is in the
    unit of H₀, and is H/H₀ if nothing sets the scale. Distances are in Mpc if H₀ is known in
    km/s/Mpc, and else in units of c/H₀.
    """

    def __init__(self, model: Model, parameters: Values, in_mpc: bool, z: ArrayLike = 0) -> None:
        self.model, self.in_mpc = model, in_mpc
        self.parameters = {name: frozen(values) for name, values in parameters.items()}
        self.z = frozen(np.atleast_1d(np.array(z, dtype=float)))
        last = np.expm1(model.grid.nodes[-1])
        if self.z.ndim != 1 or not np.all((self.z >= 0) & (self.z <= last * (1 + 1e-9))):
            raise DataError(f"The history is defined for lists of z with 0 ≤ z ≤ {last:.4g}.")
        if len(self.z) * len(self) > _MOST_VALUES:
            raise DataError(
                f"All {len(self):,} draws can be held at up to {_MOST_VALUES // len(self):,} "
                f"redshifts; got {len(self.z):,}. Use a coarser grid."
            )
        self._x = np.log1p(self.z)
        self._hubble_radius: Callable[[], Array] = cache(partial(_radius, model, parameters))

    def at(self, z: ArrayLike) -> Universe:
        """The same universes at other redshifts.

        Parameters
        ----------
        z : array_like
            The redshifts.
        """
        other = Universe(self.model, self.parameters, self.in_mpc, z)
        other._hubble_radius = self._hubble_radius
        return other

    def given(self, **parameters: Array) -> Universe:
        """These universes with more parameters, or other values for some."""
        return Universe(self.model, self.parameters | parameters, self.in_mpc, self.z)

    def __len__(self) -> int:
        return max(map(len, self.parameters.values()))

    def __getitem__(self, rows: Array | slice) -> Universe:
        """Some of the universes."""
        chosen = {name: values[rows] for name, values in self.parameters.items()}
        return Universe(self.model, chosen, self.in_mpc, self.z)

    def __reduce__(self) -> tuple:
        return Universe, (self.model, self.parameters, self.in_mpc, self.z)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self.parameters:
            return self.parameters[name]
        if name in _UNLESS_FITTED:
            return np.full((len(self), 1), _UNLESS_FITTED[name])
        known = [each for each in (*vars(Universe), *self.parameters) if not each.startswith("_")]
        advice = _ADVICE.get(name) or suggestion(name, known)
        raise DataError(f"The {self.model.name} model of these data has no `{name}`. {advice}")

    @cached_property
    def E(self) -> Array:
        """H/H₀."""
        return np.exp(self._log_expansion(0))

    @cached_property
    def H(self) -> Array:
        """The expansion rate."""
        return self.parameters.get("H0", 1.0) * self.E

    @cached_property
    def dH(self) -> Array:
        """dH/dz."""
        return self._derivative(1)

    @cached_property
    def d2H(self) -> Array:
        """d²H/dz²."""
        return self._derivative(2)

    @cached_property
    def d3H(self) -> Array:
        """d³H/dz³, if the model is that smooth."""
        return self._derivative(3)

    @cached_property
    def q(self) -> Array:
        """The deceleration, (1+z) H′/H − 1."""
        return self._log_expansion(1) - 1

    @cached_property
    def Om(self) -> Array:
        """(E² − 1) / ((1+z)³ − 1), which is the constant Ωm in flat ΛCDM."""
        x = self._x
        slope = 2 * np.divide(self._log_expansion(0), x, out=1 + self.q, where=x > 1e-8)
        return slope * exprel(slope * x) / (3 * exprel(3 * x))

    @cached_property
    def omega_de(self) -> Array:
        """Dark energy's share of the critical density at z."""
        return self.model.dark_energy(self) / self.E**2

    @cached_property
    def rho_de(self) -> Array:
        """Dark energy's density over its value today."""
        return self.model.dark_energy(self) / self.model.dark_energy(self.at(0))

    @cached_property
    def w(self) -> Array:
        """Dark energy's equation of state."""
        return self.model.equation_of_state(self) + np.zeros_like(self.omega_m)

    @property
    def hubble_distance(self) -> Array | float:
        """c/H₀."""
        return LIGHT_SPEED / self.H0 if self.in_mpc else 1.0

    @cached_property
    def DH(self) -> Array:
        """c/H."""
        return self.hubble_distance / self.E

    @cached_property
    def DC(self) -> Array:
        """The comoving distance along the line of sight, ∫ c dz / H."""
        return self.hubble_distance * self._integral(self._hubble_radius())

    @cached_property
    def DM(self) -> Array:
        """The transverse comoving distance."""
        return self.transverse(self.DC)

    def transverse(self, radial: Array) -> Array:
        """D_M for a distance D_C along the line of sight, as from a lens to its source.

        Parameters
        ----------
        radial : ndarray
            D_C, or a difference of two: a row a universe.
        """
        if "omega_k" not in self.parameters:
            return radial
        radius = self.hubble_distance / np.sqrt(np.abs(self.omega_k).clip(1e-30))
        angle = np.reshape(radial, (len(self), -1)) / radius
        across = radius * np.where(self.omega_k > 0, np.sinh(angle), np.sin(angle))
        return across.reshape(np.shape(radial))

    @cached_property
    def DA(self) -> Array:
        """The angular diameter distance, D_M / (1+z)."""
        return self.DM / (1 + self.z)

    @cached_property
    def DL(self) -> Array:
        """The luminosity distance, (1+z)^(1+ε) D_M."""
        return self.DM * (1 + self.z) ** (1 + self.parameters.get("duality", 0))

    @cached_property
    def DV(self) -> Array:
        """BAO's averaged distance, (z D_M² D_H)^(1/3)."""
        return np.cbrt(self.z * self.DM**2 * self.DH)

    @property
    def r_d(self) -> Array:
        """The sound horizon at the drag epoch."""
        if self.model.recombination:
            return at_recombination("r_d", self.parameters)
        return self.H0_rd / LIGHT_SPEED * self.hubble_distance

    @cached_property
    def lookback_time(self) -> Array:
        """∫ dz / (1+z) H, in Gyr if H₀ is known in km/s/Mpc, and else in units of 1/H₀."""
        time = self._integral(self._hubble_radius() * np.exp(-self.model.grid.nodes))
        return time * HUBBLE_TIME / self.H0 if self.in_mpc else time

    def _integral(self, at_nodes: Array) -> Array:
        return at_nodes @ self.model.grid.matrix(self._x, -1).T

    def _derivative(self, order: int) -> Array:
        """dⁿH/dzⁿ, from the Taylor series of ln E in x."""
        if order > self.model.derivatives:
            raise DataError(
                f"H has only {self.model.derivatives:g} derivatives under this prior, whose kernel "
                'is rough. For more, give prior=ShapePrior(kernel="m72", short_amplitude=0).'
            )
        terms = (self._log_expansion(n) / factorial(n) for n in range(order + 1))
        rate: Any = self.parameters.get("H0", 1.0) * np.exp(Series(tuple(terms)))
        by_x = sum(factor * rate.derivative(k) for k, factor in STIRLING[order].items())
        return by_x / (1 + self.z) ** order

    def _log_expansion(self, order: int) -> Array:
        return self.model.log_expansion(self.parameters, self._x, order)


def _radius(model: Model, parameters: Values) -> Array:
    """The comoving Hubble radius at the model's nodes, (1+z)/E: its integral over x is distance."""
    return np.exp(model.grid.nodes - model.log_expansion(parameters, model.grid.nodes))
