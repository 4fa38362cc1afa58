"""Weighted draws from the exact posterior, the same ones on every run.

Draws from the linearised posterior are weighted by the ratio of the exact likelihood to the
linearised one. That nearly always suffices. Where the data are so few that it does not, the ratio
is brought in by steps, with resampling and Metropolis moves between them (sequential Monte Carlo).
"""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.inference.proposal import Proposal, Residuals, systematic

DRAWS = 8192  # which put a mean right to 0.02σ, and the edge of a 95% band to 0.04σ
LEAST_EFFECTIVE = DRAWS / 2
_STAGES, _MOVES = 12, 25  # the most steps of tempering, and the moves that follow each
_ACCEPTANCE = 0.4  # that the moves aim for; near the best for a random walk in a few dimensions
_IMPOSSIBLE = -1e100  # ln of a likelihood of zero, as a number that any power leaves impossible


def effective_size(weights: Array) -> float:
    """How many equally weighted draws are worth as much as these, whose weights add up to 1."""
    return float(1 / (weights @ weights))


@cache
def _normals(size: int) -> Array:
    """Standard normals with exactly zero mean and unit covariance, in pairs of opposite sign."""
    half: Array = np.random.default_rng(0).standard_normal((size, DRAWS // 2))
    half = np.linalg.solve(np.linalg.cholesky(half @ half.T / half.shape[1]), half).T
    return np.stack([half, -half], axis=1).reshape(DRAWS, size)


def _log_ratio(residuals: Residuals, proposal: Proposal, parameters: Array) -> Array:
    linear, exact = proposal.residuals(parameters), residuals(parameters)
    return np.fmax((np.vecdot(linear, linear) - np.vecdot(exact, exact)) / 2, _IMPOSSIBLE)


def _step(log_ratio: Array, remaining: float) -> float:
    """The largest power of the ratio, up to `remaining`, that leaves enough effective draws."""

    def spare(power: float) -> float:
        return effective_size(softmax(power * log_ratio)) - LEAST_EFFECTIVE

    return remaining if spare(remaining) >= 0 else brentq(spare, 0, remaining)


def sample(residuals: Residuals, proposal: Proposal) -> tuple[Array, Array]:
    """Parameter vectors, a row each, and their weights."""
    terms = systematic(proposal.shares, DRAWS // 2).repeat(2)
    normals = _normals(proposal.means.shape[1])
    parameters = proposal.draw(terms, normals)
    log_ratio = _log_ratio(residuals, proposal, parameters)
    random, remaining, stride = np.random.default_rng(1), 1.0, 0.5
    for _ in range(_STAGES):
        step = _step(log_ratio, remaining)
        weights = softmax(step * log_ratio)
        if step == remaining:
            parameters[weights == 0] = parameters[weights.argmax()]  # so that every row exists
            return parameters, weights
        remaining -= step
        kept = systematic(weights, DRAWS)
        terms, normals, log_ratio = terms[kept], normals[kept], log_ratio[kept]
        for _ in range(_MOVES):
            # This move leaves the proposal as it is, so the ratio alone decides on it.
            moved = np.cos(stride) * normals + np.sin(stride) * random.normal(size=normals.shape)
            new = _log_ratio(residuals, proposal, proposal.draw(terms, moved))
            accepted = (1 - remaining) * (log_ratio - new) < random.exponential(size=DRAWS)
            normals[accepted], log_ratio[accepted] = moved[accepted], new[accepted]
            stride = min(stride * np.exp(2 * (accepted.mean() - _ACCEPTANCE)), np.pi / 2)
        parameters = proposal.draw(terms, normals)
    raise DataError(
        "The posterior of these data is too far from Gaussian to be sampled reliably. Check their "
        "units, their errors and that they agree with one another, or add more data."
    )
