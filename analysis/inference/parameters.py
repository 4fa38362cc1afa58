"""Named parameters and their priors, laid out as the one vector that the sampler moves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError

# Gaussian priors this wide, on a logarithm or a magnitude, are flat wherever data allow a value.
FLAT = 5.0


class Number(NamedTuple):
    """A parameter's unit, and the limits that its prior sets."""

    unit: str
    limits: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Parameter:
    """A number or a block of numbers. The sampler moves a coordinate, which `value` converts.

    The coordinate's prior is a sum of Gaussians about `mean`: term i has the probability
    `shares[i]` and the covariance `roots[i] @ roots[i].T`. The search for a fit begins at `start`.
    With a `box` the prior is uniform in it, and the Gaussian only guides the sampler's proposal.
    If the posterior may be a ridge that curves with this number, `slice_width` is a step in it over
    which the ridge is nearly straight.
    """

    name: str
    start: Array
    mean: Array
    roots: Array
    shares: Array = field(default_factory=lambda: np.ones(1))
    value: Callable[[Array], Array] = np.asarray
    unit: str = ""
    box: tuple[float, float] | None = None
    slice_width: float = 0.0

    @classmethod
    def gaussian(cls, name: str, mean: float, sigma: float, unit: str = "") -> "Parameter":
        """A number with a Gaussian prior."""
        return cls(name, np.array([mean]), np.array([mean]), np.full((1, 1, 1), sigma), unit=unit)

    @classmethod
    def scale(cls, name: str, rough: float, unit: str, power: float = 0) -> "Parameter":
        """A positive number x near `rough`, whose density in ln x goes as x to that power."""
        start = np.log([rough])
        mean = start + power * FLAT**2  # x^power times a Gaussian in ln x is a shifted Gaussian
        return cls(name, start, mean, np.full((1, 1, 1), FLAT), value=np.exp, unit=unit)

    @classmethod
    def uniform(cls, name: str, low: float, high: float, start: float) -> "Parameter":
        """A number that is uniform between two limits."""
        middle, half = np.array([(low + high) / 2]), np.full((1, 1, 1), (high - low) / 2)
        return cls(name, np.array([start], float), middle, half, box=(low, high))


class Parameters:
    """Independent blocks, end to end. Their joint prior is again a sum of Gaussians."""

    def __init__(self, blocks: Iterable[Parameter]) -> None:
        self.blocks: dict[str, Parameter] = {}
        for block in blocks:
            if self.blocks.setdefault(block.name, block) is not block:
                raise DataError(f"Two parameters are called {block.name!r}. Rename one.")
        self.start = np.concatenate([block.start for block in self.blocks.values()])
        self.mean = np.concatenate([block.mean for block in self.blocks.values()])
        self.shares = reduce(np.kron, [block.shares for block in self.blocks.values()])
        ends = np.cumsum([len(block.start) for block in self.blocks.values()])
        self._places = dict(zip(self.blocks, map(slice, [0, *ends], ends), strict=True))
        self.bounds = np.tile([[-np.inf], [np.inf]], len(self.start))
        for name, block in self.blocks.items():
            if block.box:
                self.bounds[:, self._places[name]] = np.transpose([block.box])

    @property
    def numbers(self) -> dict[str, Number]:
        """The blocks that are single numbers."""
        return {
            name: Number(block.unit, tuple(block.value(self.bounds[:, self._places[name]]).ravel()))
            for name, block in self.blocks.items()
            if len(block.start) == 1
        }

    def named(self, vectors: Array) -> dict[str, Array]:
        """Each block's values, a row for each row of `vectors`."""
        return {name: self.blocks[name].value(vectors[:, at]) for name, at in self._places.items()}

    def marks(self, name: str) -> Array:
        """Which coordinates are those of one block."""
        marked = np.zeros(len(self.start), dtype=bool)
        marked[self._places[name]] = True
        return marked

    def log_correction(self, vectors: Array) -> Array:
        """ln of the true prior over the sum of Gaussians, which differ for uniform parameters."""
        boxed = np.isfinite(self.bounds[0])
        half = np.ptp(self.bounds[:, boxed], axis=0) / 2
        squares = ((vectors[:, boxed] - self.mean[boxed]) / half) ** 2
        return np.where((squares <= 1).all(axis=1), squares.sum(axis=1) / 2, -np.inf)

    @cached_property
    def roots(self) -> Array:
        """For each term of the joint prior, a root of its covariance."""
        roots = np.zeros((len(self.shares), len(self.start), len(self.start)))
        terms = np.indices([len(block.shares) for block in self.blocks.values()])
        for term, (name, at) in zip(terms, self._places.items(), strict=True):
            roots[:, at, at] = self.blocks[name].roots[term.ravel()]
        return roots

    @cached_property
    def overall_root(self) -> Array:
        """A root of the whole prior's covariance."""
        stacked = np.sqrt(self.shares)[:, None, None] * self.roots.mT
        return np.asarray(np.linalg.qr(stacked.reshape(-1, len(self.start)), mode="r")).T
