"""How far data are from ΛCDM, if no shape is assumed for dark energy."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfc, ndtri_exp

from analysis.common.checks import checked_seed
from analysis.common.threads import one_thread
from analysis.cosmology import checks
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import ShapePrior, W0waCdm, checked_prior
from analysis.cosmology.outliers import LinearFit
from analysis.cosmology.probes import Probe
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.reconstruct import survey_of, worst_outlier
from analysis.datasets.dataset import Dataset
from analysis.experiments.departures import Departures
from analysis.plotting.html import html_table

# It was fixed before any p-value of real data was seen. It reaches down to departures too small to
# see and up to those long excluded, and from the width of a BAO bin to the whole history.
PRIOR = ShapePrior(("m32", "m52"), (0.03, 1), (0.1, 1.5), short_amplitude=0, short_length=0.08)
MOST_SIGMAS = 4.5  # further out, the tails of the data's errors are not known to be Gaussian
LEAST_P = float(erfc(MOST_SIGMAS / np.sqrt(2)))


def sigmas_of(log_p: float) -> float:
    """The distance from a Gaussian's mean beyond which lies that chance, on both sides together."""
    return float(abs(ndtri_exp(log_p - np.log(2))))


@dataclass(frozen=True, repr=False)
class LcdmTest:
    """The distance of data from ΛCDM, without and with an assumed shape for w(z).

    Attributes
    ----------
    p_value : float
        How often ΛCDM gives a Bayes factor at least as large. It stops at that of 4.5σ.
    log_bayes_factor : float
        ln of the evidence for a free w(z) over that for ΛCDM, linearised about the best ΛCDM.
    delta_chi2 : float
        The least χ² of ΛCDM less that of w0wa.
    prior : ShapePrior
        The prior on w + 1, on which the Bayes factor depends.
    notes : tuple of str
        Cautions about the data.
    """

    p_value: float
    log_bayes_factor: float
    delta_chi2: float
    prior: ShapePrior
    notes: tuple[str, ...]

    @property
    def sigma(self) -> float:
        """The p-value in σ, two-sided."""
        return sigmas_of(np.log(self.p_value))

    @property
    def is_limit(self) -> bool:
        """Whether `p_value` is only an upper limit, and `sigma` a lower one."""
        return self.p_value <= LEAST_P

    @property
    def w0wa_sigma(self) -> float:
        """`delta_chi2` in σ, for two degrees of freedom, as DESI quotes it."""
        return sigmas_of(-self.delta_chi2 / 2)

    def _rows(self) -> list[tuple[str, str, str]]:
        more, less = ("> ", "<") if self.is_limit else ("", "=")
        free = f"p {less} {self.p_value:.2g}, ln B = {self.log_bayes_factor:.1f}"
        return [
            ("no shape assumed", f"{more}{self.sigma:.1f}σ", free),
            ("w0wa assumed", f"{self.w0wa_sigma:.1f}σ", f"Δχ² = {self.delta_chi2:.1f}"),
        ]

    @property
    def summary(self) -> str:
        """The two distances in one line, without the notes."""
        found = "; ".join(f"{sigma} with {shape} ({rest})" for shape, sigma, rest in self._rows())
        return f"Distance from ΛCDM: {found}"

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])

    def _repr_html_(self) -> str:
        return html_table("Distance from ΛCDM", ["w(z)", "distance", ""], self._rows(), self.notes)


def lcdm_test(
    *datasets: Dataset | Probe,
    prior: ShapePrior | None = None,
    curvature: bool = False,
    duality: bool = False,
    h0_prior: Gaussian | None = None,
    mb_prior: Gaussian | None = None,
    rd_prior: Gaussian | None = None,
    omega_m_prior: Gaussian | None = None,
    seed: int = 1,
) -> LcdmTest:
    """Test ΛCDM against a w(z) of any shape, and beside that against w0wa.

    w + 1 is a Gaussian process in the scale factor. The statistic is its Bayes factor against
    ΛCDM, and the p-value comes from mocks of the best ΛCDM with these data's own covariances.

    Parameters
    ----------
    *datasets : Dataset or Probe
        As for `reconstruct`.
    prior : ShapePrior, optional
        Another prior on w + 1. Here the amplitude is uniform in its logarithm. Choose it before
        you see a p-value: the best of several is not as rare as it claims.
    curvature, duality : bool
        Whether Ωk and ε are free, in ΛCDM as in its rivals.
    h0_prior, mb_prior, rd_prior, omega_m_prior : (mean, sigma), optional
        As for `reconstruct`.
    seed : int
        The seed of the mocks, which moves the result by about 0.02σ.

    Returns
    -------
    LcdmTest

    Examples
    --------
    >>> import analysis as hg
    >>> result = hg.lcdm_test(hg.load("union3"), hg.load("desi-dr2"))
    >>> sigmas = result.sigma, result.w0wa_sigma
    """
    prior, random = checked_prior(prior).over(PRIOR), np.random.default_rng(checked_seed(seed))
    with one_thread():
        survey = survey_of(datasets, h0_prior, mb_prior, rd_prior, omega_m_prior)
        geometry = Geometry(curvature, duality)
        geometry.check_measured(survey)
        departures = Departures(survey, geometry, prior)
        free, linear = departures.free, LinearFit(departures.free)
        outlier = worst_outlier(free, linear)
        checks.check_fit(survey, chi2 := free.chi2(free.peak[None]), free.model.name)
        w0wa = Likelihood(W0waCdm(recombination=survey.recombination), survey, geometry)
        gain = max(departures.lcdm.least_chi2 - w0wa.least_chi2, 0.0)
        p_value = max(departures.p_value(random), LEAST_P)
    notes = [*checks.data_notes(survey), *checks.fit_notes(free, chi2, linear.fitted)]
    notes += (
        [f"{outlier}. Check it: one slip can pass for a departure from ΛCDM."] if outlier else []
    )
    return LcdmTest(p_value, departures.log_bayes_factor, gain, prior, tuple(notes))
