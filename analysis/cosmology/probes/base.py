"""A measurement: what it needs of a universe, its own parameters, its residuals and its mocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.universe import Universe
from analysis.inference.parameters import Parameter


class Scale(NamedTuple):
    """A rough value of a scale, and how many σ from zero the data behind it are."""

    value: float
    sigmas: float = np.inf


class Measurement(ABC):
    """Gaussian `values` with the covariance `cholesky @ cholesky.T`, predicted at redshifts `z`."""

    name: str
    z: Array
    values: Array
    cholesky: Array
    notes: tuple[str, ...] = ()
    measures: frozenset[str] = frozenset()
    """Which of H, DM, DL, DV and FAP it measures, each up to a scale; none if that is unknown."""
    recombination = False
    """Whether it needs the universe as far back as the CMB."""
    ignored: Array | None = None
    """A direction of the whitened residuals that does not count: that of a row left out."""
    powers: ClassVar[Mapping[str, float]] = {}
    """Powers of scales by which this multiplies their priors, which are flat in the logarithm."""

    @abstractmethod
    def prediction(self, u: Universe) -> Array:
        """The values that each of a batch of universes would give, a row each."""

    @abstractmethod
    def with_values(self, values: Array) -> Any:
        """A mock, in the form in which `reconstruct` was given this measurement."""

    @property
    def redshifts(self) -> Array:
        """Those at which it says something of the history."""
        return self.z

    def kept(self) -> "Measurement":
        """What a result keeps of this measurement."""
        return self

    def nuisances(self, fiducial: Universe) -> list[Parameter]:
        """The parameters that only this measurement has, with starts that suit `fiducial`."""
        return []

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        """What it says of the scales that measurements share: "H0", or BAO's "H0_rd"."""
        return {}

    def whiten(self, columns: Array) -> Array:
        """Columns of residuals, made independent and of unit variance."""
        white = solve_triangular(self.cholesky, columns, lower=True, check_finite=False)
        if self.ignored is not None:
            white -= np.multiply.outer(self.ignored, self.ignored @ white)
        return white

    def residuals(self, grid: Grid, fiducial: Universe) -> Callable[[Universe], Array]:
        """The function from universes to rows of numbers whose squares add up to χ²."""
        return lambda u: self.whiten((self.prediction(u) - self.values).T).T
