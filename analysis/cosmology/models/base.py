"""What a model of the expansion history has to say."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.shape_prior import ShapePrior
from analysis.inference.parameters import Parameter

if TYPE_CHECKING:
    from analysis.cosmology.universe import Universe

Values: TypeAlias = Mapping[str, Array]
"""Parameters by name, a row for each universe of a batch."""

Z_LIMIT = 20.0  # beyond every galaxy, quasar and siren


class Model(ABC):
    """From parameters to E = H/H₀ as a function of x = ln(1+z). `Universe` does the rest."""

    name: str
    grid: Grid
    """The nodes on which distances are integrated."""
    free_form = False
    """Whether it is a Gaussian process, which can follow any history."""
    fits_matter = False
    """Whether Ωm is a parameter. Only then can the model reach back to recombination."""
    default_prior = ShapePrior()

    def __init__(self, prior: ShapePrior | None = None, recombination: bool = False) -> None:
        self.recombination = recombination
        self.prior = (prior or ShapePrior()).over(self.default_prior)

    @property
    def derivatives(self) -> float:
        """How many derivatives H has."""
        return 3

    @abstractmethod
    def parameters(self) -> list[Parameter]:
        """The model's own parameters. H₀ belongs to the fit as a whole."""

    @abstractmethod
    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        """ln E or its derivative of that order by x: a row a universe, a column for each x."""

    def excluded(self, values: Values) -> Array | bool:
        """Which universes the prior leaves out."""
        return False

    def dark_energy(self, u: "Universe") -> Array:
        """Dark energy's density in units of today's critical density: what the rest leave."""
        return u.E**2 - u.omega_m * (1 + u.z) ** 3 - u.omega_k * (1 + u.z) ** 2

    def equation_of_state(self, u: "Universe") -> Array:
        """w, from 2q = 1 − Ω_k(z) + 3 w Ω_DE(z)."""
        return ((2 * u.q - 1) * u.E**2 + u.omega_k * (1 + u.z) ** 2) / (3 * self.dark_energy(u))
