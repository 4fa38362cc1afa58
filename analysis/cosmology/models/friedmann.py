"""Universes of matter, curvature and dark energy, whose E² is the sum of their densities."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import factorial
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology import early
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Z_LIMIT, Model, Values
from analysis.gp.series import Series
from analysis.inference.parameters import Parameter

if TYPE_CHECKING:
    from analysis.cosmology.universe import Universe

# Flat ΛCDM, near enough to any data to start a fit from and to tell their units by.
FIDUCIAL = {"omega_m": np.array([[0.3]]), "w0": np.array([[-1.0]]), "wa": np.array([[0.0]])}

_LATE = Grid.reaching(Z_LIMIT, 32)  # enough for distances to 1e-6
_EARLY = Grid(np.append(_LATE.nodes, np.linspace(_LATE.nodes[-1], np.log1p(early.Z_END), 13)[1:]))
_NEGLIGIBLE = 1e-4  # dark energy's share at recombination, which then moves θ* by a tenth of its σ


class Friedmann(Model):
    """E² = Ωm (1+z)³ + Ωk (1+z)² + Ω_DE f(z), where d ln f / dx = 3 (1 + w). A model gives w.

    If it reaches `recombination`, radiation is added, and the massive neutrino turns into it.
    """

    fits_matter = True
    omega_m_slice = 0.04
    """Dark energy with w near 0 can stand in for matter, on a ridge that is straight this far."""

    @property
    def grid(self) -> Grid:  # type: ignore[override]
        return _EARLY if self.recombination else _LATE

    @abstractmethod
    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        """w's derivative of that order by x; order −1 is its integral over (0, x)."""

    def parameters(self) -> list[Parameter]:
        omega_m = Parameter.uniform("omega_m", 0, 1, start=FIDUCIAL["omega_m"].item())
        return [replace(omega_m, slice_width=self.omega_m_slice)]

    def excluded(self, values: Values) -> Array | bool:
        left_out: Any = False
        if "omega_k" in values:  # a universe in which E² reaches zero had no big bang
            left_out = np.any(sum(self._densities(values, self.grid.nodes)) <= 0, 1, keepdims=True)
        if self.recombination:
            dark, rest = self._densities(values, self.grid.nodes[-1:])
            left_out = left_out | (dark > _NEGLIGIBLE * rest)
        return left_out

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        dark, rest = self._densities(values, x, order)
        if order == 0:
            return np.log(dark + rest) / 2
        return np.log1p(dark + rest - 1).derivative(order) / 2

    def dark_energy(self, u: "Universe") -> Array:
        return self._densities(u.parameters, np.log1p(u.z))[0]

    def equation_of_state(self, u: "Universe") -> Array:
        return self.w(u.parameters, np.log1p(u.z))

    def _densities(self, values: Values, x: Array, order: int = 0) -> tuple[Any, Any]:
        """Dark energy's part of E², and the rest; as Taylor series in x if the order is above 0."""

        def expanded(function: Callable[[Array, int], Array]) -> Any:
            terms = tuple(function(x, n) / factorial(n) for n in range(order + 1))
            return Series(terms) if order else terms[0]

        log_1pz: Any = Series.variable(x, order) if order else x
        matter = np.exp(3 * log_1pz)
        rest, today = values["omega_m"] * matter, values["omega_m"]
        if "omega_k" in values:
            rest, today = rest + values["omega_k"] * np.exp(2 * log_1pz), today + values["omega_k"]
        if self.recombination:
            per_h2, spline = (100 / values["H0"]) ** 2, early.log_radiation()
            rest = rest + per_h2 * (np.exp(expanded(spline)) - early.NEUTRINO_DENSITY * matter)
            today = today + per_h2 * (np.exp(spline(0)) - early.NEUTRINO_DENSITY)
        integral = expanded(partial(self._integral_of_w, values))
        return (1 - today) * np.exp(3 * (log_1pz + integral)), rest

    def _integral_of_w(self, values: Values, x: Array, order: int) -> Array:
        return self.w(values, x, order - 1)


class LambdaCdm(Friedmann):
    """A cosmological constant: w = −1."""

    name = "lcdm"
    omega_m_slice = 0.0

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
        level, slope = {-1: (x, x + np.expm1(-x)), 0: (np.ones_like(x), -np.expm1(-x))}.get(
            order, (0 * x, -((-1) ** order) * np.exp(-x))
        )
        return np.hstack([values["w0"], values["wa"]]) @ [level, slope]
