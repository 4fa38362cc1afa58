"""Named parameters and their priors, laid out as the one vector that the sampler moves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.common.arrays import Array

# Gaussian priors this wide, on a logarithm or a magnitude, are flat wherever data allow a value.
FLAT = 5.0


@dataclass(frozen=True, eq=False)
class Parameter:
    """A number or a block of numbers. The sampler moves a coordinate, which `value` converts.

    The coordinate's prior is a sum of Gaussians about `mean`: term i has the probability
    `shares[i]` and the covariance `roots[i] @ roots[i].T`. The search for a fit begins at `start`.
    """

    name: str
    start: Array
    mean: Array
    roots: Array
    shares: Array = field(default_factory=lambda: np.ones(1))
    value: Callable[[Array], Array] = np.asarray
    unit: str = ""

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
        """A number that is uniform between two limits, as Φ of a standard normal is in (0, 1)."""
        first = ndtri([(start - low) / (high - low)])
        return cls(name, first, np.zeros(1), np.ones((1, 1, 1)), value=partial(_between, low, high))


def _between(low: float, high: float, coordinate: Array) -> Array:
    return low + (high - low) * ndtr(coordinate)


class Parameters:
    """Independent blocks, end to end. Their joint prior is again a sum of Gaussians."""

    def __init__(self, blocks: Iterable[Parameter]) -> None:
        self.blocks = {block.name: block for block in blocks}
        self.start = np.concatenate([block.start for block in self.blocks.values()])
        self.mean = np.concatenate([block.mean for block in self.blocks.values()])
        self.shares = reduce(np.kron, [block.shares for block in self.blocks.values()])
        ends = np.cumsum([len(block.start) for block in self.blocks.values()])
        self._places = dict(zip(self.blocks, map(slice, [0, *ends], ends), strict=True))

    def named(self, vectors: Array) -> dict[str, Array]:
        """Each block's values, a row for each row of `vectors`."""
        return {name: self.blocks[name].value(vectors[:, at]) for name, at in self._places.items()}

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
