"""Small departures of w(z) from −1, and what data say of them once ΛCDM has had its share.

About the best ΛCDM the whitened residuals are linear in w + 1 at the nodes. With ΛCDM's own
parameters projected out, a few numbers remain: y = D (w + 1) + noise, where the noise is
independent and of unit variance. A mock of ΛCDM is then the noise alone.
"""

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtri, chndtr, expit, logsumexp

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology.checks import check_survey
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import DarkEnergy, LambdaCdm, ShapePrior
from analysis.cosmology.models.dark_energy import PAST
from analysis.cosmology.survey import Survey
from analysis.inference.proposal import slopes, systematic

MOCKS = 10_000  # of each of the two hypotheses, which give a p-value to 5% of itself at any size
_UNSEEN = 1e-3  # σ by which a unit of w moves a number that can be dropped


class Departures:
    """`seen` holds y, and `design` D. The prior's terms give y the covariances 1 + D K Dᵀ."""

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

        roots, self._shares = prior.mixture(PAST, trend=np.zeros(1), power=0)
        self._signals = self.design @ roots
        variances, turns = np.linalg.eigh(self._signals @ self._signals.mT)
        self._forms = turns * (variances / (1 + variances))[:, None] @ turns.mT
        self._occam = np.log(self._shares) - np.log1p(variances).sum(axis=1) / 2

    def statistic(self, y: Array) -> Array:
        """ln B for each row of y. In one term, 2 ln B = yᵀ (1 − C⁻¹) y − ln det C."""
        i, j = np.triu_indices(y.shape[1])
        forms = self._forms[:, i, j] * np.where(i == j, 0.5, 1)
        return logsumexp(self._occam + (y[:, i] * y[:, j]) @ forms.T, axis=1)

    @property
    def log_bayes_factor(self) -> float:
        """ln B of the data."""
        return float(self.statistic(self.seen[None])[0])

    def p_value(self, random: np.random.Generator) -> float:
        """The share of ΛCDM mocks whose ln B is at least the data's.

        Such mocks are rare far out in the tail, so half of all are drawn with a signal from the
        prior. B is the ratio of the two densities, so the weight 1/(1 + B) makes them ΛCDM's again.
        """
        y = random.standard_normal((2 * MOCKS, len(self.seen)))
        terms = systematic(self._shares, MOCKS)
        for term in np.unique(terms):
            rows = np.flatnonzero(terms == term)
            y[rows] += random.standard_normal((len(rows), len(PAST))) @ self._signals[term].T
        mocks = self.statistic(y)
        return float(np.average(mocks >= self.log_bayes_factor, weights=expit(-mocks)))

    def power(self, level: float, random: np.random.Generator) -> tuple[float, float]:
        """For data without noise: how often noisy ones reject ΛCDM, by ln B and by w0wa's Δχ²."""
        noise = random.standard_normal((MOCKS, len(self.seen)))
        threshold = np.quantile(self.statistic(noise), 1 - level)
        line = orth(self.design @ np.column_stack([np.ones_like(PAST), PAST]))
        missed = chndtr(chdtri(2, level), 2, np.sum((self.seen @ line) ** 2))
        return float(np.mean(self.statistic(self.seen + noise) > threshold)), float(1 - missed)
