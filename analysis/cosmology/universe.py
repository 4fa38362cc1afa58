"""A batch of universes, seen at some redshifts: what probes predict from, and bands are made of."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.cosmology.models.base import Model, Values

LIGHT_SPEED = 299_792.458  # km/s
MAGNITUDES_PER_E_FOLD = 5 / np.log(10)


class Universe:
    """Universes at the redshifts `z`: every array has a row a universe and a column a redshift.

    Each parameter is an attribute too, as one column: `u.H0`, `u.omega_m` and so on. H is in the
    unit of H₀, and is H/H₀ if nothing sets the scale. Distances are in Mpc if H₀ is known in
    km/s/Mpc, and else in units of c/H₀.
    """

    def __init__(self, model: Model, parameters: Values, in_mpc: bool, z: ArrayLike = 0) -> None:
        self.model, self.in_mpc = model, in_mpc
        self.parameters = {name: frozen(values) for name, values in parameters.items()}
        self.z = np.atleast_1d(np.array(z, dtype=float))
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
        if name not in self.parameters:
            raise DataError(f"The {self.model.name} model of these data has no `{name}`.")
        return self.parameters[name]

    @cached_property
    def E(self) -> Array:
        """H/H₀."""
        return np.exp(self._log_expansion(0))

    @cached_property
    def H(self) -> Array:
        """The expansion rate."""
        return self.parameters.get("H0", 1.0) * self.E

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
    def DM(self) -> Array:
        """The comoving distance, ∫ c dz / H."""
        integration = self._x[:, None] * self.model.grid.averaging(self._x)
        return self.hubble_distance * (self._hubble_radius() @ integration.T)

    @cached_property
    def DA(self) -> Array:
        """The angular diameter distance, D_M / (1+z)."""
        return self.DM / (1 + self.z)

    @cached_property
    def DL(self) -> Array:
        """The luminosity distance, (1+z) D_M."""
        return self.DM * (1 + self.z)

    @cached_property
    def DV(self) -> Array:
        """BAO's averaged distance, (z D_M² D_H)^(1/3)."""
        return np.cbrt(self.z * self.DM**2 * self.DH)

    @property
    def r_d(self) -> Array:
        """The sound horizon at the drag epoch."""
        return self.H0_rd / LIGHT_SPEED * self.hubble_distance

    def _log_expansion(self, order: int) -> Array:
        return self.model.log_expansion(self.parameters, self._x, order)


def _radius(model: Model, parameters: Values) -> Array:
    """The comoving Hubble radius at the model's nodes, (1+z)/E: its integral over x is distance."""
    return np.exp(model.grid.nodes - model.log_expansion(parameters, model.grid.nodes))
