"""pyabc's default perturbation, a Gaussian kernel density estimate, in batched NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.common.arrays import Array

_TEST_POINTS = 32  # their mean scatter is steadier than the bootstrap that it is taken from
_LEAST_EFFECTIVE = 1.5  # points; nearer to one, the covariance's correction for bias diverges


@dataclass(frozen=True, eq=False)
class Density:
    """Gaussians of covariance `root` `root`ᵀ around weighted points. Leading axes are a batch."""

    points: Array
    weights: Array
    root: Array

    @classmethod
    def around(cls, points: Array, weights: Array, fallback: Array) -> Density:
        """Silverman's bandwidth on the weighted covariance, as pyabc has it.

        Too few points to span the space would propose along a line only. They take `fallback`,
        the root of the previous generation's covariance.
        """
        dimension, effective = points.shape[-1], 1 / (weights @ weights)
        if len(weights) <= dimension + 1 or effective < _LEAST_EFFECTIVE:
            return cls(
                points, weights, np.broadcast_to(fallback, points.shape[:-2] + fallback.shape)
            )
        centred = points - (weights @ points)[..., None, :]
        covariance = centred.mT @ (weights[:, None] * centred) / (1 - 1 / effective)
        bandwidth = (4 / effective / (dimension + 2)) ** (1 / (dimension + 4))
        return cls(points, weights, bandwidth * np.linalg.cholesky(covariance))

    def draw(self, rng: np.random.Generator, *shape: int) -> Array:
        """Random points, of a density that is no batch."""
        centres = self.points[rng.choice(len(self.weights), shape, p=self.weights)]
        return centres + rng.standard_normal(centres.shape) @ self.root.T

    def __call__(self, x: Array) -> Array:
        """The density at the rows of x."""
        whiten, centres, lengths, heights = self._whitened
        white = (x - self.points[..., :1, :]) @ whiten
        exponent = white @ centres
        exponent -= lengths
        exponent -= 0.5 * np.vecdot(white, white)[..., None]
        return (np.exp(exponent, out=exponent) @ heights)[..., 0]

    @cached_property
    def _whitened(self) -> tuple[Array, Array, Array, Array]:
        """The map to unit Gaussians; their centres, half squared norms and peak heights."""
        whiten = np.linalg.solve(self.root, np.eye(self.root.shape[-1])).mT
        centres = (self.points - self.points[..., :1, :]) @ whiten
        volume = (np.sqrt(2 * np.pi) * self.root.diagonal(axis1=-2, axis2=-1)).prod(axis=-1)
        lengths = 0.5 * np.vecdot(centres, centres)[..., None, :]
        return whiten, centres.mT.copy(), lengths, self.weights[:, None] / volume[..., None, None]


def bootstrap_variation(
    density: Density, count: int, repeats: int, rng: np.random.Generator
) -> float:
    """How much a density refitted to `count` draws scatters, relative to its mean.

    pyabc averages this over all the particles; a weighted subsample of them does as well.
    """
    if count <= density.points.shape[-1] + 1:
        return 0.0
    ranks = (np.arange(_TEST_POINTS) + 0.5) / _TEST_POINTS
    picked, copies = np.unique(np.searchsorted(density.weights.cumsum(), ranks), return_counts=True)
    refits = Density.around(
        density.draw(rng, repeats, count), np.full(count, 1 / count), density.root
    )
    values = refits(density.points[picked]) + np.finfo(float).tiny
    return float(copies @ (values / values.mean(axis=0)).std(axis=0) / _TEST_POINTS)
