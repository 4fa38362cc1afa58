"""The posterior of the linearised model: a sum of Gaussians that lies close to the exact one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import dtrsm
from scipy.optimize import least_squares
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.inference.parameters import Parameters

Residuals: TypeAlias = Callable[[Array], Array]
"""For each row of parameters, numbers whose squares add up to −2 ln L; NaN where L is zero."""

_STEP = 1e-4  # of the central differences, which are then good to 1e-8
_LOOSENING = 4.0  # of the prior in the search for a fit, to reach as far as its roughest terms
_POWER = 0.93  # of the linearised likelihood, so that the proposal is a little the wider
_TRIALS, _MARGIN = 512, 4.0  # draws that gauge the non-linearity, and a factor on its variance
_OVERLAP = 0.65  # σ of a slice's window over the slices' spacing, at which the windows add up flat
_NEGLIGIBLE = 1e-4  # of the heaviest slice; a lighter one would get less than one draw


def systematic(shares: Array, count: int) -> Array:
    """Ascending indices, each as often as its share says, to within one."""
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


def slopes(function: Callable[[Array], Array], point: Array) -> Array:
    """The Jacobian of a function of rows of parameters. Across the edge of its domain it is 0."""
    steps = _STEP * np.eye(len(point))
    above, below = np.split(function(point + np.vstack([steps, -steps])), 2)
    return np.nan_to_num((above - below).T / (2 * _STEP), posinf=0, neginf=0)


@dataclass(frozen=True, eq=False)
class Proposal:
    """The prior's sum of Gaussians times a sum, over pieces, of exp(−|design · θ − target|² / 2).

    There is a term for each piece and each Gaussian of the prior. Term i has the probability
    `shares[i]`, and its draws are `means[i] + normals @ roots[i]`.
    """

    prior: Parameters
    designs: Array
    targets: Array
    log_evidences: Array
    means: Array
    roots: Array

    @classmethod
    def joining(cls, pieces: Sequence["Proposal"]) -> "Proposal":
        """The sum of several."""
        names = [each.name for each in fields(cls)[1:]]
        return cls(
            pieces[0].prior, *(np.concatenate([getattr(p, n) for p in pieces]) for n in names)
        )

    @cached_property
    def shares(self) -> Array:
        return softmax(self.log_evidences)

    def draw(self, terms: Array, normals: Array) -> Array:
        """Parameter vectors from standard normals, for the ascending term numbers `terms`."""
        used, starts = np.unique(terms, return_index=True)
        blocks = zip(used, np.split(normals, starts[1:]), strict=True)
        return np.vstack([self.means[term] + block @ self.roots[term] for term, block in blocks])

    def log_likelihood(self, vectors: Array) -> Array:
        """ln of the sum over the pieces."""
        residuals = vectors @ self.designs.mT - self.targets[:, None]
        return np.logaddexp.reduce(-np.vecdot(residuals, residuals) / 2)

    def widened(self, factor: float) -> "Proposal":
        """The same, with errors on the data that many times larger."""
        pieces = zip(self.designs / factor, -self.targets / factor, strict=True)
        return self.joining([_condition(self.prior, *piece, 0 * self.means[0]) for piece in pieces])


def most_probable(
    residuals: Residuals, prior: Parameters, usable: Callable[[Array], bool]
) -> Array:
    """The peak of the posterior under a loosened prior, among the points that are `usable`."""
    root = _LOOSENING * prior.overall_root
    shift = np.linalg.lstsq(root, prior.start - prior.mean, rcond=1e-8)[0]

    def stacked(u: Array) -> Array:
        point = prior.start + root @ u
        if u.any() and not (np.isfinite(prior.log_correction(point[None])[0]) and usable(point)):
            return np.full(rows + len(u), np.inf)  # the optimiser then takes a shorter step
        return np.append(residuals(point[None]), u + shift)

    def jacobian(u: Array) -> Array:
        return np.vstack([slopes(residuals, prior.start + root @ u) @ root, np.eye(len(u))])

    rows = residuals(prior.start[None]).size
    mode = least_squares(stacked, np.zeros(len(root)), jacobian, ftol=1e-4, max_nfev=200)
    return prior.start + root @ mode.x


def least_chi2(residuals: Residuals, prior: Parameters, start: Array) -> Array:
    """The parameters of least χ² near `start`. The prior sets only their limits."""
    found = least_squares(
        lambda point: residuals(point[None])[0],
        start,
        partial(slopes, residuals),
        prior.bounds,
        x_scale="jac",
        ftol=1e-10,
        xtol=1e-10,
        max_nfev=300,
    )
    return found.x


def propose(residuals: Residuals, prior: Parameters, point: Array) -> Proposal:
    """Linearise about `point` or, if the posterior is a curved ridge, all along the ridge.

    The ridge is cut into overlapping slices of one parameter, and followed from `point` in both
    directions until nothing is left of it. One straight piece would miss its ends.
    """
    if not (ridge := next((one for one in prior.blocks.values() if one.slice_width), None)):
        return _linearised(residuals, prior, point)[0]
    (at,), width = np.flatnonzero(prior.marks(ridge.name)), ridge.slice_width

    def piece(middle: float, start: Array) -> tuple[Proposal, Array, float]:
        def in_slice(vectors: Array) -> Array:
            return np.c_[residuals(vectors), (vectors[:, at] - middle) / (_OVERLAP * width)]

        return _linearised(in_slice, prior, start)

    first, centre, highest = piece(point[at], point)
    pieces, (low, high) = [first], prior.bounds[:, at]
    for step in (-width, width):
        start = centre
        for middle in np.arange(point[at] + step, (low if step < 0 else high) + step, step):
            another, start, log_mass = piece(middle, start)
            if not log_mass > (highest := max(highest, log_mass)) + np.log(_NEGLIGIBLE):
                break
            pieces.append(another)
    return Proposal.joining(pieces)


def _linearised(
    residuals: Residuals, prior: Parameters, point: Array
) -> tuple[Proposal, Array, float]:
    """Linearise about `point`, and then again about the posterior mean that this gives.

    Returns the proposal, that mean, and ln of the evidence that lies in the prior's limits.
    """
    first = _condition(prior, slopes(residuals, point), residuals(point[None])[0], point)
    normals = np.random.default_rng(0).standard_normal((len(point), _TRIALS)).T
    trials = first.draw(systematic(first.shares, _TRIALS), normals)
    exact = residuals(trials)
    possible = np.isfinite(exact).all(axis=1) & np.isfinite(prior.log_correction(trials))
    if possible.sum() < 2:
        return first, point, -np.inf
    point = first.shares @ first.means if possible.all() else trials[possible].mean(axis=0)

    # What the linear model leaves out counts as extra noise. Otherwise the proposal would be too
    # narrow wherever the exact posterior curves.
    jacobian = slopes(residuals, point)
    rest = exact[possible] - (trials[possible] - point) @ jacobian.T
    noise = np.linalg.cholesky(np.eye(len(jacobian)) + _MARGIN * np.cov(rest, rowvar=False))
    whiten = partial(solve_triangular, noise, lower=True)
    second = _condition(prior, whiten(jacobian), whiten(rest.mean(axis=0)), point)
    return second, point, np.logaddexp.reduce(second.log_evidences) + np.log(possible.mean())


def _condition(prior: Parameters, jacobian: Array, residuals: Array, point: Array) -> Proposal:
    """The posterior if the residuals were linear about `point`."""
    size = len(point)
    system = np.column_stack([jacobian, jacobian @ (point - prior.mean) - residuals])
    system = np.linalg.qr(system, mode="r") * np.sqrt(_POWER)
    design, target = system[:, :-1], system[:, -1]

    # With θ = mean + root · u, each term is a least-squares problem in which u ~ N(0, 1). One
    # QR gives its posterior precision, its mean and, in the last corner, its least χ².
    stacked = np.zeros((len(prior.shares), size + len(system), size + 1))
    stacked[:, :size, :size] = np.eye(size)
    stacked[:, size:, :size] = design @ prior.roots
    stacked[:, size:, size] = target
    triangles = np.asarray(np.linalg.qr(stacked, mode="r"))
    triangles *= np.sign(triangles.diagonal(axis1=1, axis2=2))[..., None]
    diagonals = triangles.diagonal(axis1=1, axis2=2)
    log_evidence = -np.log(diagonals[:, :size]).sum(axis=1) - diagonals[:, size] ** 2 / 2
    pairs = zip(triangles[:, :size, :size], prior.roots, strict=True)
    roots = np.array([dtrsm(1.0, triangle, root, side=1).T for triangle, root in pairs])  # root R⁻¹
    means = prior.mean + np.einsum("ti,tij->tj", triangles[:, :size, size], roots)
    target, log_evidence = target + design @ prior.mean, log_evidence + np.log(prior.shares)
    return Proposal(prior, design[None], target[None], log_evidence, means, roots)
