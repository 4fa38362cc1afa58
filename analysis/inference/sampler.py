"""Weighted draws from the exact posterior, the same ones on every run.

Draws from the linearised posterior are weighted by the ratio of the exact likelihood to the
linearised one. That suffices if the weights are even enough, or can be made so by more draws. If
not, the ratio is brought in by steps, with resampling and Metropolis moves between them (sequential
Monte Carlo), and the chains then run on until they have forgotten where they were.
"""

from functools import lru_cache

import numpy as np
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.band import DRAWS
from analysis.gp.gaussian import balanced_normals
from analysis.inference.proposal import Proposal, Residuals, systematic
from analysis.inference.tempering import IMPOSSIBLE, NEARLY_EQUAL, effective_share, tempering

_ENOUGH = 0.25  # effective share, if the proposal has followed the tails: a mean to 0.02σ
_MOST_BATCHES = 3  # of its draws: one that needs more misses tails, which no weight then shows
_WIDENING = 4.0  # of the errors at the first step, so that particles come in along every arm
_CHAINS = 2048
_STAGES, _MOVES = 40, 8  # the most steps of tempering, and the moves between two looks
_FORGOTTEN = 0.25  # the correlation with its past below which a chain counts as independent of it
_MEMORIES = 2  # the draws span this many times the chains' memory
_MOST_MOVES = 1200  # in one such memory; some tens of seconds in all
_ACCEPTANCE = 0.3  # that the moves aim for; near the best for a random walk
_SWITCHING = 0.1  # the share of the moves that change the prior's term
_FREEDOM = 6  # of the Student t that moves are drawn around: tails heavier than a posterior's


def sample(residuals: Residuals, proposal: Proposal) -> tuple[Array, Array]:
    """Parameter vectors, a row each, and their weights."""
    vectors, log_ratio = _batch(residuals, proposal, 0)
    follows_tails = len(proposal.designs) > 1
    weights = softmax(log_ratio)
    if effective_share(weights) >= (_ENOUGH if follows_tails else NEARLY_EQUAL):
        vectors[weights == 0] = vectors[weights.argmax()]  # so that every row is a possible one
        return vectors, weights
    equal, batches = np.full(DRAWS, 1 / DRAWS), [(vectors, log_ratio)]
    while follows_tails and len(batches) < _MOST_BATCHES:
        batches.append(_batch(residuals, proposal, len(batches)))
        weights = softmax(np.concatenate([log_ratio for _, log_ratio in batches]))
        if len(batches) * effective_share(weights) >= _ENOUGH:
            return np.vstack([vectors for vectors, _ in batches])[systematic(weights, DRAWS)], equal
    chains = _Chains(residuals, proposal.widened(_WIDENING))
    try:
        chains.temper()
        return chains.draws(), equal
    except np.linalg.LinAlgError:  # too few distinct particles were left to span the space
        raise _too_far_from_gaussian() from None


def _batch(residuals: Residuals, proposal: Proposal, number: int) -> tuple[Array, Array]:
    """Draws from the proposal, and ln of their weights."""
    terms = systematic(proposal.shares, DRAWS // 2).repeat(2)
    vectors = proposal.draw(terms, _normals(proposal.means.shape[1], number))
    return vectors, _log_ratio(residuals, proposal, vectors)


@lru_cache(maxsize=8)
def _normals(size: int, seed: int) -> Array:
    return balanced_normals(DRAWS, size, np.random.default_rng(seed))


def _log_ratio(residuals: Residuals, proposal: Proposal, vectors: Array) -> Array:
    exact = residuals(vectors)
    log_ratio = -np.vecdot(exact, exact) / 2 - proposal.log_likelihood(vectors)
    return np.fmax(log_ratio + proposal.prior.log_correction(vectors), IMPOSSIBLE)


class _Chains:
    """Particles that follow proposal × ratio^power. Each is a term of the proposal, and normals.

    They form two halves, and each half moves by the shape of the other. Moves fitted to the very
    particles that make them would draw those together.
    """

    def __init__(self, residuals: Residuals, proposal: Proposal) -> None:
        self.residuals, self.proposal, self.random = residuals, proposal, np.random.default_rng(1)
        self.terms = self.random.permutation(systematic(proposal.shares, DRAWS)).reshape(2, -1)
        self.normals = self.random.standard_normal((*self.terms.shape, proposal.means.shape[1]))
        self.log_ratio = self._log_ratio(self.terms, self.normals)
        self.power, self.stride = 0.0, 0.5

    def temper(self) -> None:
        """Raise the power to 1."""
        for stage in tempering(lambda: self.log_ratio, _CHAINS // 2, _STAGES):
            self.power = stage.power
            self.terms, self.normals = self.terms[stage.kept], self.normals[stage.kept]
            self.log_ratio = self.log_ratio[stage.kept]
            self._adapt()
            if stage.last:
                return
        raise _too_far_from_gaussian()

    def draws(self) -> Array:
        """Run until the past is forgotten, and then keep states at even intervals."""
        past, moves = self._vectors(self.terms, self.normals), 0
        while _correlation(past, self._vectors(self.terms, self.normals)) > _FORGOTTEN:
            self._adapt()
            if (moves := moves + _MOVES) > _MOST_MOVES:
                raise _too_far_from_gaussian()
        states, count = [], DRAWS // _CHAINS
        for _ in range(count):
            for _ in range(-(-_MEMORIES * moves // count)):
                self._move()
            states.append(self._vectors(self.terms, self.normals))
        return np.vstack(states)

    def _adapt(self) -> None:
        """Take the other half's shape, and move for a while, tuning the stride."""
        others = self.normals[::-1]
        self.centre = others.mean(axis=1, keepdims=True)
        covariance = (others - self.centre).mT @ (others - self.centre) / others.shape[1]
        self.root = np.linalg.cholesky(covariance).mT
        self.whitening = np.linalg.solve(self.root, np.eye(others.shape[2]))
        for _ in range(_MOVES):
            self.stride = min(self.stride * np.exp(self._move() - _ACCEPTANCE), np.pi / 2)

    def _move(self) -> float:
        """One Metropolis step of every chain. Returns the share that was accepted.

        It turns a point part of the way towards a fresh one, in a manner that leaves a Student t of
        the chains' shape as it is. The stride can then stay long in any number of dimensions.
        """
        random, shape, freedom = self.random, self.terms.shape, _FREEDOM + self.normals.shape[2]
        white = (self.normals - self.centre) @ self.whitening
        width = np.sqrt((_FREEDOM + np.vecdot(white, white)) / random.chisquare(freedom, shape))
        angle = np.minimum(self.stride * np.exp(random.uniform(-1, 1, shape)), np.pi / 2)
        # A few chains try another term of the prior instead, which is how hyperparameters mix.
        switching = (random.random(shape) < _SWITCHING) & (len(self.proposal.shares) > 1)
        others = np.searchsorted(self.proposal.shares.cumsum()[:-1], random.random(shape))
        terms, angle = np.where(switching, others, self.terms), angle * ~switching
        fresh = (width * np.sin(angle))[..., None] * random.standard_normal(white.shape)
        turned = np.cos(angle)[..., None] * white + fresh
        normals = self.centre + turned @ self.root

        def log_density(normals: Array, white: Array, log_ratio: Array) -> Array:
            student = -freedom / 2 * np.log1p(np.vecdot(white, white) / _FREEDOM)
            return self.power * log_ratio - np.vecdot(normals, normals) / 2 - student

        log_ratio = self._log_ratio(terms, normals)
        before = log_density(self.normals, white, self.log_ratio)
        taken = before - log_density(normals, turned, log_ratio) < random.exponential(size=shape)
        self.terms[taken], self.normals[taken] = terms[taken], normals[taken]
        self.log_ratio[taken] = log_ratio[taken]
        return float(taken[~switching].mean())

    def _log_ratio(self, terms: Array, normals: Array) -> Array:
        vectors = self._vectors(terms, normals)
        return _log_ratio(self.residuals, self.proposal, vectors).reshape(terms.shape)

    def _vectors(self, terms: Array, normals: Array) -> Array:
        order = np.argsort(terms, axis=None, kind="stable")
        drawn = self.proposal.draw(terms.ravel()[order], normals.reshape(len(order), -1)[order])
        return drawn[np.argsort(order)]


def _correlation(past: Array, now: Array) -> float:
    """The highest correlation of a coordinate between two times: in rank, so no stray rules it."""
    past, now = (each.argsort(axis=0).argsort(axis=0) - (len(each) - 1) / 2 for each in (past, now))
    return float(np.max(np.mean(past * now, axis=0) / past.var(axis=0)))


def _too_far_from_gaussian() -> DataError:
    return DataError(
        "The posterior of these data is too far from Gaussian to be sampled reliably. Check their "
        "units, their errors and that they agree with one another, or add more data."
    )
