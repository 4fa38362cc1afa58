"""The posterior of the linearised model: a sum of Gaussians that lies close to the exact one."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.prior import mixture

_POWER = 0.93  # of the linearised likelihood, so that the proposal is a little the wider


@dataclass(frozen=True, eq=False)
class Proposal:
    """The prior times exp(−|design · θ − target|² / 2).

    Term i has the probability `shares[i]`, and its draws are `means[i] + normals @ roots[i]`.
    """

    design: Array
    target: Array
    shares: Array
    means: Array
    roots: Array

    def draw(self, terms: Array, normals: Array) -> Array:
        """Parameter vectors from standard normals, for the ascending term numbers `terms`."""
        blocks = np.split(normals, np.searchsorted(terms, np.arange(1, len(self.shares))))
        parts = zip(self.means, blocks, self.roots, strict=True)
        return np.vstack([mean + block @ root for mean, block, root in parts])

    def residuals(self, parameters: Array) -> Array:
        return parameters @ self.design.T - self.target


def propose(likelihood: Likelihood, start: Array, centre: Array) -> Proposal:
    """Linearise about the posterior mean, found from the mode under an average prior."""
    factors, weights = mixture(len(start))
    average = np.linalg.cholesky(np.tensordot(weights, factors @ factors.mT, 1))
    mode = least_squares(
        lambda u: np.append(likelihood.residuals(centre + average @ u), u),
        solve_triangular(average, start - centre, lower=True),
        lambda u: np.vstack([likelihood.jacobian(centre + average @ u) @ average, np.eye(len(u))]),
        method="lm",
        ftol=1e-6,
    )
    first = _linearised(likelihood, centre + average @ mode.x, centre)
    return _linearised(likelihood, first.shares @ first.means, centre)


def _linearised(likelihood: Likelihood, point: Array, centre: Array) -> Proposal:
    size = len(point)
    factors, weights = mixture(size)
    jacobian = likelihood.jacobian(point)
    system = np.column_stack([jacobian, jacobian @ (point - centre) - likelihood.residuals(point)])
    system = np.linalg.qr(system, mode="r") * np.sqrt(_POWER)
    design, target = system[:, :-1], system[:, -1]

    # With θ = centre + factor · u, each term is a least-squares problem in which u ~ N(0, 1). One
    # QR gives its posterior precision, its mean and, in the last corner, its least χ².
    stacked = np.zeros((len(factors), size + len(system), size + 1))
    stacked[:, :size, :size] = np.eye(size)
    stacked[:, size:, :size] = design @ factors
    stacked[:, size:, size] = target
    triangles = np.asarray(np.linalg.qr(stacked, mode="r"))
    triangles *= np.sign(triangles.diagonal(axis1=1, axis2=2))[..., None]
    diagonals = triangles.diagonal(axis1=1, axis2=2)
    log_evidence = -np.log(diagonals[:, :size]).sum(axis=1) - diagonals[:, size] ** 2 / 2
    roots = np.array(
        [
            solve_triangular(triangle[:size, :size], factor.T, trans="T", check_finite=False)
            for triangle, factor in zip(triangles, factors, strict=True)
        ]
    )
    means = centre + np.einsum("ti,tij->tj", triangles[:, :size, size], roots)
    shares = softmax(np.log(weights) + log_evidence)
    return Proposal(design, target + design @ centre, shares, means, roots)
