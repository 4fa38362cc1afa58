"""Each kernel's evidence and posterior probability, and the reconstruction averaged over them."""

from collections.abc import Iterable
from dataclasses import dataclass

from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import ByKernel, expression, kernel_names
from analysis.gp.likelihood import UNTRUSTWORTHY
from analysis.gp.mean import Mean, describe, less_mean
from analysis.inference.fit import fit, follows_scatter
from analysis.inference.particles import Particles
from analysis.inference.posterior import Posterior
from analysis.inference.priors import PAPER_KERNELS, Prior, prior_for
from analysis.inference.quadrature import MOST_AXES, integrate
from analysis.plotting.html import html_table
from analysis.selection.average import Average
from analysis.selection.search.genome import genome_of
from analysis.selection.search.sampler import MOST_FAILING, sample

_PARTICLES = 8192  # for a kernel that is sampled: about 0.02 in ln Z on the paper's data


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Average):
    """The kernels' posteriors under one prior, all kernels being equally probable beforehand.

    Attributes
    ----------
    prior : Prior
        The prior, with its defaults filled in.
    posteriors : dict
        Each kernel's hyperparameter posterior: on a grid or, for more than three, as particles.
    notes : tuple of str
        Where the prior cuts a likelihood off, and the data's own cautions.
    """

    def _cautions(self) -> tuple[str, ...]:
        leader = fit(self.residuals, max(self.posteriors, key=self.log_evidence.__getitem__))
        return (*self.prior.cuts(self.residuals, self.posteriors), *follows_scatter(leader))

    def __repr__(self) -> str:
        width = max(map(len, ["kernel", *self.posteriors]))
        rows = [
            f"{name:{width}}  {self.log_evidence[name]:9.3f} ± {self.error[name]:.4f}  {p:11.3f}"
            for name, p in self.probabilities.items()
        ]
        headings = f"{'kernel':{width}}  {'ln Z':>9}{'probability':>22}"
        return "\n".join([self._title(), headings, *rows, *self.notes])

    def _repr_html_(self) -> str:
        rows = [
            (name, f"{self.log_evidence[name]:.3f} ± {self.error[name]:.4f}", f"{p:.3f}")
            for name, p in self.probabilities.items()
        ]
        return html_table(self._title(), ["kernel", "ln Z", "probability"], rows, self.notes)

    def _title(self) -> str:
        subject = self.data.name + describe(self.residuals)
        return f"Evidence on {subject}; prior {self.prior.describe(self.posteriors)}"


def evidence(
    data: Dataset,
    kernels: Iterable[str] = PAPER_KERNELS,
    *,
    prior: Prior | None = None,
    mean: Mean = 0.0,
) -> Evidence:
    """Each kernel's evidence and probability, the same on every run.

    Up to three hyperparameters are integrated by quadrature, to 0.002 in ln Z. More are sampled as
    in `search`, to a few hundredths. The result gives each `error`.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernels : str or sequence of str
        Names or expressions, as in `fit`.
    prior : Prior, optional
        By default, the paper's box on its two data sets, and a box scaled to any other data.
    mean : float or callable
        The process's mean: a number, or a function of an array of redshifts.

    Returns
    -------
    Evidence

    Examples
    --------
    >>> import analysis as hg
    >>> probabilities = hg.evidence(hg.load("cc31")).probabilities
    """
    names, residuals = kernel_names(kernels), less_mean(data, mean)
    prior = prior_for(residuals, prior)
    with one_thread():
        posteriors = ByKernel({name: _posterior(residuals, name, prior) for name in names})
    return Evidence(data, residuals, prior, posteriors)


def _posterior(data: Dataset, kernel: str, prior: Prior) -> Posterior | Particles:
    if len(expression(kernel).parameters) <= MOST_AXES:
        return integrate(data, kernel, prior)
    found = sample(data, genome_of((kernel,), 1), prior, _PARTICLES, seed=0)
    if found.failing > MOST_FAILING:
        raise DataError(f"The posterior of {kernel} reaches amplitudes where {UNTRUSTWORTHY}")
    return found.posteriors[0]
