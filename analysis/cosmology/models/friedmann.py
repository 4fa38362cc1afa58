"""Universes of matter and dark energy, whose E² is the sum of their densities."""

from abc import abstractmethod
from math import factorial
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Z_LIMIT, Model, Values
from analysis.gp.series import Series
from analysis.inference.parameters import Parameter

if TYPE_CHECKING:
    from analysis.cosmology.universe import Universe

# Flat ΛCDM, near enough to any data to start a fit from and to tell their units by.
FIDUCIAL = {"omega_m": np.array([[0.3]]), "w0": np.array([[-1.0]]), "wa": np.array([[0.0]])}


class Friedmann(Model):
    """E² = Ωm (1+z)³ + Ωk (1+z)² + Ω_DE f(z), where d ln f / dx = 3 (1 + w). A model gives w."""

    grid = Grid.reaching(Z_LIMIT, 44)  # enough for distances to 1e-6

    @abstractmethod
    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        """w's derivative of that order by x; order −1 is its integral over (0, x)."""

    def parameters(self) -> list[Parameter]:
        return [Parameter.uniform("omega_m", 0, 1, start=FIDUCIAL["omega_m"].item())]

    def excluded(self, values: Values) -> Array | bool:
        if "omega_k" not in values:
            return False
        densities = self._densities(values, self.grid.nodes)
        return np.any(sum(densities.values()) <= 0, axis=1, keepdims=True)  # it had no big bang

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        if order == 0:
            return np.log(sum(self._densities(values, x).values())) / 2
        # Taylor series in x carry the derivatives through the same formula.
        integral = Series(tuple(self.w(values, x, n - 1) / factorial(n) for n in range(order + 1)))
        total: Any = sum(self._densities(values, Series.variable(x, order), integral).values())
        return np.log1p(total - 1).derivative(order) / 2

    def dark_energy(self, u: "Universe") -> Array:
        return self._densities(u.parameters, np.log1p(u.z))["dark energy"]

    def equation_of_state(self, u: "Universe") -> Array:
        return self.w(u.parameters, np.log1p(u.z))

    def _densities(self, values: Values, x: Any, integral: Any = None) -> dict[str, Any]:
        """Each part of E². `integral` is that of w over x."""
        integral = self.w(values, x, -1) if integral is None else integral
        omega_m, omega_k = values["omega_m"], values.get("omega_k", 0.0)
        return {
            "matter": omega_m * np.exp(3 * x),
            "curvature": omega_k * np.exp(2 * x),
            "dark energy": (1 - omega_m - omega_k) * np.exp(3 * (x + integral)),
        }


class LambdaCdm(Friedmann):
    """A cosmological constant: w = −1."""

    name = "lcdm"

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        return {-1: -x, 0: np.full_like(x, -1)}.get(order, 0 * x)


class W0waCdm(Friedmann):
    """w = w0 + wa z/(1+z), under DESI's priors."""

    name = "w0wa"

    def parameters(self) -> list[Parameter]:
        w0, wa = Parameter.uniform("w0", -3, 1, start=-1), Parameter.uniform("wa", -3, 2, start=0)
        return [*super().parameters(), w0, wa]

    def excluded(self, values: Values) -> Array:
        rules_early = values["w0"] + values["wa"] >= 0  # dark energy, which it must not
        return rules_early | super().excluded(values)

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        w0, wa = values["w0"], values["wa"]
        if order == -1:
            return w0 * x + wa * (x + np.expm1(-x))
        return w0 - wa * np.expm1(-x) if order == 0 else -wa * (-1) ** order * np.exp(-x)
