"""Small departures of w(z) from −1, and what data say of them once ΛCDM has had its share.

About the best ΛCDM the whitened residuals are linear in w + 1 at the nodes. With ΛCDM's own
parameters projected out, a few numbers remain: y = D (w + 1) + noise, where the noise is
independent and of unit variance. A mock of ΛCDM is then the noise alone.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtri, chndtr, expit

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology.checks import check_survey
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import DarkEnergy, LambdaCdm, ShapePrior
from analysis.cosmology.models.dark_energy import ONE_MINUS_A
from analysis.cosmology.survey import Survey
from analysis.inference.proposal import slopes, systematic

MOCKS = 10_000  # of each of the two hypotheses, which give a p-value to 5% of itself at any size
_LOUD = 3.0  # σ of a signal that often lands where the test must still resolve
_UNSEEN = 1e-3  # σ by which a unit of w moves a number that can be dropped


class Departures:
    """`seen` holds y, and `design` D. Each term of the prior has its probability in `shares`,
    and in `signals` a root of D K Dᵀ, which it adds to the covariance of y. `statistic` gives ln B
    for rows of y.
    """

    def __init__(self, survey: Survey, geometry: Geometry, prior: ShapePrior) -> None:
        self.free = Likelihood(DarkEnergy(recombination=survey.recombination), survey, geometry)
        self.lcdm = Likelihood(LambdaCdm(recombination=survey.recombination), survey, geometry)
        check_survey(survey, self.free.model)
        of_w, point = self.free.parameters.marks("w_nodes"), self.free.parameters.start.copy()
        point[~of_w] = self.lcdm.best_fit[0]
        jacobian = slopes(self.free, point)
        absorbed = orth(jacobian[:, ~of_w], rcond=1e-7)
        left = jacobian[:, of_w] - absorbed @ (absorbed.T @ jacobian[:, of_w])
        axes, sizes, shapes = np.linalg.svd(left, full_matrices=False)
        if not (kept := sizes > _UNSEEN).any():
            raise DataError(
                "ΛCDM has a parameter for each of these rows. Add more data to test it."
            )
        self.design = (sizes[:, None] * shapes)[kept]
        self.seen = -self.free(point[None])[0] @ axes[:, kept]

        roots, self.shares = prior.mixture(ONE_MINUS_A, trend=np.zeros(1), power=0)
        self.signals = self.design @ roots
        self.statistic = _log_ratio(self.signals, self.shares)

    @property
    def log_bayes_factor(self) -> float:
        """ln B of the data."""
        return float(self.statistic(self.seen[None])[0])

    def p_value(self, random: np.random.Generator) -> float:
        """The share of ΛCDM mocks whose ln B is at least the data's.

        Such mocks are rare far out in the tail, so half of all get a signal from the prior, made
        loud enough to reach it. The weight 1/(1 + R), with R the ratio of the densities, undoes it.
        """
        strongest = np.linalg.norm(self.signals, 2, axis=(1, 2), keepdims=True)
        loud = self.signals * np.maximum(_LOUD / strongest, 1)
        y = random.standard_normal((2 * MOCKS, len(self.seen)))
        terms = systematic(self.shares, MOCKS)
        for term in np.unique(terms):
            rows = np.flatnonzero(terms == term)
            y[rows] += random.standard_normal((len(rows), len(ONE_MINUS_A))) @ loud[term].T
        weights = expit(-_log_ratio(loud, self.shares)(y))
        return float(np.average(self.statistic(y) >= self.log_bayes_factor, weights=weights))

    def power(self, level: float, random: np.random.Generator) -> tuple[float, float]:
        """For data without noise: how often noisy ones reject ΛCDM, by ln B and by w0wa's Δχ²."""
        noise = random.standard_normal((MOCKS, len(self.seen)))
        threshold = np.quantile(self.statistic(noise), 1 - level)
        line = orth(self.design @ np.column_stack([np.ones_like(ONE_MINUS_A), ONE_MINUS_A]))
        missed = chndtr(chdtri(2, level), 2, np.sum((self.seen @ line) ** 2))
        return float(np.mean(self.statistic(self.seen + noise) > threshold)), float(1 - missed)


def _log_ratio(signals: Array, shares: Array) -> Callable[[Array], Array]:
    """ln of the density of y with a signal over that without. In one term, with C = 1 + D K Dᵀ,

    2 ln B = yᵀ (1 − C⁻¹) y − ln det C.
    """
    variances, axes = np.linalg.eigh(signals @ signals.mT)
    forms = axes * (variances / (1 + variances))[:, None] @ axes.mT
    occam = np.log(shares) - np.log1p(variances).sum(axis=1) / 2
    i, j = np.triu_indices(signals.shape[1])
    packed = (forms[:, i, j] * np.where(i == j, 0.5, 1)).T

    def log_ratio(y: Array) -> Array:
        terms = occam + (y[:, i] * y[:, j]) @ packed
        terms -= (top := terms.max(axis=1, keepdims=True))
        return top[:, 0] + np.log(np.exp(terms, out=terms).sum(axis=1))

    return log_ratio
