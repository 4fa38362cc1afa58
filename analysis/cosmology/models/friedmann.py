"""Universes of matter and dark energy, whose E² is the sum of their densities."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Z_LIMIT, Model, Values
from analysis.inference.parameters import Parameter

if TYPE_CHECKING:
    from analysis.cosmology.universe import Universe

# Flat ΛCDM, near enough to any data to start a fit from and to tell their units by.
FIDUCIAL = {"omega_m": np.array([[0.3]]), "w0": np.array([[-1.0]]), "wa": np.array([[0.0]])}


class Friedmann(Model):
    """E² = Ωm (1+z)³ + Ω_DE f(z), where d ln f / dx = 3 (1 + w). A model of this kind gives w."""

    grid = Grid.reaching(Z_LIMIT, 44)  # enough for distances to 1e-6

    @abstractmethod
    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        """w, its derivative by x for order 1, or its integral over (0, x) for order −1."""

    def parameters(self) -> list[Parameter]:
        return [Parameter.uniform("omega_m", 0, 1, start=FIDUCIAL["omega_m"].item())]

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        matter, dark = values["omega_m"] * np.exp(3 * x), self._dark_energy(values, x)
        total = matter + dark
        if order == 0:
            return np.log(total) / 2
        rate = 3 * (1 + self.w(values, x))
        first = (3 * matter + rate * dark) / total
        if order == 1:
            return first / 2
        second = (9 * matter + (rate**2 + 3 * self.w(values, x, 1)) * dark) / total
        return (second - first**2) / 2

    def dark_energy(self, u: "Universe") -> Array:
        return self._dark_energy(u.parameters, np.log1p(u.z))

    def equation_of_state(self, u: "Universe") -> Array:
        return self.w(u.parameters, np.log1p(u.z))

    def _dark_energy(self, values: Values, x: Array) -> Array:
        return (1 - values["omega_m"]) * np.exp(3 * (x + self.w(values, x, -1)))


class LambdaCdm(Friedmann):
    """A cosmological constant: w = −1."""

    name = "lcdm"

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        return {-1: -x, 0: np.full_like(x, -1), 1: np.zeros_like(x)}[order]


class W0waCdm(Friedmann):
    """w = w0 + wa z/(1+z), under DESI's priors."""

    name = "w0wa"

    def parameters(self) -> list[Parameter]:
        w0, wa = Parameter.uniform("w0", -3, 1, start=-1), Parameter.uniform("wa", -3, 2, start=0)
        return [*super().parameters(), w0, wa]

    def excluded(self, values: Values) -> Array:
        return values["w0"] + values["wa"] >= 0  # dark energy must not rule the early universe

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        w0, wa = values["w0"], values["wa"]
        if order == -1:
            return w0 * x + wa * (x + np.expm1(-x))
        return w0 - wa * np.expm1(-x) if order == 0 else wa * np.exp(-x)
