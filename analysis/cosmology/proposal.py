"""The posterior of the linearised model: a sum of Gaussians that lies close to the exact one."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.cosmology.grid import NODES, Shape
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.prior import mixture

_POWER = 0.93  # of the linearised likelihood, so that the proposal is a little the wider
_TRIALS, _MARGIN = 512, 4.0  # draws that gauge the non-linearity, and a factor on its variance


def systematic(shares: Array, count: int) -> Array:
    """Ascending indices, each as often as its share says, to within one."""
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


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


def best_fit(likelihood: Likelihood, start: Array, centre: Array) -> Array:
    """The most probable history under a prior as loose as the roughest terms of the real one."""
    factors, weights = mixture(len(start))
    root = 4 * np.linalg.cholesky(np.tensordot(weights, factors @ factors.mT, 1))
    shift = solve_triangular(root, start - centre, lower=True)

    def residuals(u: Array) -> Array:
        point = start + root @ u
        if not Shape(point[: len(NODES)]).is_resolved():
            return np.full(rows + len(u), np.inf)  # the optimiser then takes a shorter step
        return np.append(likelihood.residuals(point), u + shift)

    def jacobian(u: Array) -> Array:
        return np.vstack([likelihood.jacobian(start + root @ u) @ root, np.eye(len(u))])

    rows = len(likelihood.residuals(start))
    mode = least_squares(residuals, np.zeros(len(start)), jacobian, ftol=1e-4, max_nfev=200)
    return start + root @ mode.x


def propose(likelihood: Likelihood, point: Array, centre: Array) -> Proposal:
    """Linearise about `point`, and then again about the posterior mean that this gives."""
    first = _condition(likelihood.jacobian(point), likelihood.residuals(point), point, centre)

    # What the linear model leaves out counts as extra noise. Otherwise the proposal would follow a
    # straight ridge where the exact posterior follows a curved one, and miss its ends.
    point = first.shares @ first.means
    normals = np.random.default_rng(0).standard_normal((len(point), _TRIALS)).T
    trials = first.draw(systematic(first.shares, _TRIALS), normals)
    jacobian = likelihood.jacobian(point)
    rest = likelihood.residuals(trials) - (trials - point) @ jacobian.T
    noise = np.linalg.cholesky(np.eye(len(jacobian)) + _MARGIN * np.cov(rest, rowvar=False))
    whiten = partial(solve_triangular, noise, lower=True)
    return _condition(whiten(jacobian), whiten(rest.mean(axis=0)), point, centre)


def _condition(jacobian: Array, residuals: Array, point: Array, centre: Array) -> Proposal:
    """The posterior if the residuals were linear about `point`."""
    size = len(point)
    factors, weights = mixture(size)
    system = np.column_stack([jacobian, jacobian @ (point - centre) - residuals])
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
