"""What an ABC-SMC run leaves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.expressions import expression, kernel_name
from analysis.inference.fit import Fit
from analysis.inference.priors import Prior
from analysis.inference.result import Copied, Result
from analysis.plotting.html import html_table

_MEANING = "These are shares of prior volume near the peak; `evidence` gives the posterior."


@dataclass(frozen=True, eq=False, repr=False)
class AbcRun(Result):
    """One run of ABC-SMC.

    Attributes
    ----------
    thresholds : ndarray
        The tolerances, as the least ln L that each generation accepts.
    failures : int
        How many proposals were rejected because their ln L could not be trusted.
    particles : pandas.DataFrame
        A row a particle. The weights add up to 1 in each generation.
    notes : tuple of str
        Where the prior cuts a likelihood off, any failures, and the data's own cautions.
    """

    kernels: tuple[str, ...]
    prior: Prior
    seed: int
    thresholds: Array
    failures: int
    particles: Copied[pd.DataFrame] = Copied()  # noqa: RUF009

    @property
    def probabilities(self) -> pd.DataFrame:
        """A row a generation, a column a kernel, 0 once the kernel is extinct."""
        shares = self.particles.groupby(["generation", "kernel"])["weight"].sum().unstack()
        return shares.reindex(columns=list(self.kernels)).fillna(0.0).rename_axis(columns=None)

    def _cautions(self) -> tuple[str, ...]:
        failed = f"{self.failures} proposals were rejected, as their ln L could not be trusted."
        return (*self.prior.cuts(self.data, self.kernels), *([failed] if self.failures else []))

    def last_population(self, kernel: str) -> pd.DataFrame:
        """A kernel's particles in the last generation that it survived.

        Parameters
        ----------
        kernel : str
            One of the run's kernels.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> import analysis as hg
        >>> last = hg.abc_smc(hg.load("cc31"), generations=1).last_population("m52")
        """
        particles = self.particles
        own = particles[particles["kernel"] == kernel_name(kernel)]
        if own.empty:
            raise DataError(f"This run has no particle of the kernel {kernel!r}.")
        return own[own["generation"] == own["generation"].max()]

    def fit(self, kernel: str) -> Fit:
        """The GP at the weighted mean hyperparameters of a kernel's last population.

        Parameters
        ----------
        kernel : str
            One of the run's kernels.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import analysis as hg
        >>> fit = hg.abc_smc(hg.load("cc31"), generations=1).fit("m52")
        """
        last = self.last_population(kernel)
        means = [
            np.average(last[name], weights=last["weight"]) for name in expression(kernel).parameters
        ]
        inside = np.clip(means, *self.prior.box(kernel))  # or rounding would move a fixed value
        return Fit.at(
            self.data, kernel, **dict(zip(expression(kernel).parameters, inside, strict=True))
        )

    def __repr__(self) -> str:
        table = self.probabilities.round(3).to_string()
        return "\n".join([self._title(), table, _MEANING, *self.notes])

    def _repr_html_(self) -> str:
        rows = [[t, *(f"{p:.3f}" for p in row)] for t, *row in self.probabilities.itertuples()]
        return html_table(
            self._title(), ["generation", *self.kernels], rows, [_MEANING, *self.notes]
        )

    def _title(self) -> str:
        prior = self.prior.describe(self.kernels)
        return f"ABC-SMC on {self.data.name}, seed {self.seed}; prior {prior}"
