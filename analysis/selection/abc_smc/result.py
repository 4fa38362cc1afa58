"""What an ABC-SMC run leaves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import family
from analysis.inference.fit import Fit
from analysis.inference.priors import Prior


@dataclass(frozen=True, eq=False, repr=False)
class AbcRun:
    """One run. `particles` has a row a particle; its weights add to 1 in each generation.

    `thresholds` are the tolerances, as the least ln L that each generation accepts. `failures`
    counts the proposals rejected because their ln L could not be trusted.
    """

    data: Dataset
    kernels: tuple[str, ...]
    prior: Prior
    seed: int
    particles: pd.DataFrame
    thresholds: Array
    failures: int

    @property
    def probabilities(self) -> pd.DataFrame:
        """A row a generation, a column a kernel, 0 once the kernel is extinct."""
        shares = self.particles.groupby(["generation", "kernel"])["weight"].sum().unstack()
        return shares.reindex(columns=list(self.kernels)).fillna(0.0).rename_axis(columns=None)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Where the prior cuts a likelihood off, and how many proposals failed."""
        failed = f"{self.failures} proposals were rejected, as their ln L could not be trusted."
        return (*self.prior.cuts(self.data, self.kernels), *([failed] if self.failures else []))

    def last_population(self, kernel: str) -> pd.DataFrame:
        """A kernel's particles in the last generation that it survived."""
        own = self.particles[self.particles["kernel"] == kernel]
        if own.empty:
            raise DataError(f"This run has no particle of the kernel {kernel!r}.")
        return own[own["generation"] == own["generation"].max()]

    def fit(self, kernel: str) -> Fit:
        """The GP at the weighted mean hyperparameters of a kernel's last population."""
        last = self.last_population(kernel)
        names = family(kernel).parameters
        means = {name: float(np.average(last[name], weights=last["weight"])) for name in names}
        return Fit.at(self.data, kernel, **means)

    def __repr__(self) -> str:
        title = f"ABC-SMC on {self.data.name}, seed {self.seed}; "
        title += f"prior {self.prior.describe(self.kernels)}"
        caution = "These are shares of prior volume near the peak; `evidence` gives the posterior."
        return "\n".join([title, self.probabilities.round(3).to_string(), caution, *self.notes])
