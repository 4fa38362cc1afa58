"""What a search leaves."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import numpy as np

from analysis.common.errors import DataError, suggestion
from analysis.gp.expressions import ByKernel, kernel_names
from analysis.gp.mean import describe
from analysis.inference.result import Copied
from analysis.plotting.html import html_table
from analysis.selection.average import Average
from analysis.selection.search.sampler import MOST_FAILING, Islands

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 10  # structures in a printed result
_IMPRECISE = 0.02  # an error above which two seeds often differ by more than 0.03


@dataclass(frozen=True, eq=False, repr=False)
class Search(Average):
    """The posterior over kernel expressions and their hyperparameters.

    Its dicts run from the most probable structure down, and take any equivalent spelling.

    Attributes
    ----------
    prior : Prior
        The prior on the hyperparameters, with its defaults filled in.
    prior_probabilities : dict
        Each structure's probability before the data.
    parts : dict
        How many building blocks each structure has.
    notes : tuple of str
        Cautions about the search and the data.
    """

    prior_probabilities: Copied[ByKernel[float]] = Copied()  # noqa: RUF009
    parts: Copied[ByKernel[int]] = Copied()  # noqa: RUF009
    _: KW_ONLY
    seed: int
    islands: Islands
    failing: float

    @property
    def probabilities(self) -> dict[str, float]:
        """The posterior probability of each structure; 0 if no particle ended there."""
        masses = self.islands.masses.sum(axis=0)
        return ByKernel(zip(self.parts, (masses / masses.sum()).tolist(), strict=True))

    @property
    def probability_errors(self) -> dict[str, float]:
        """The sampling error of each probability."""
        names = enumerate(self.parts)
        return ByKernel({name: self.islands.probability([column])[1] for column, name in names})

    def probability(self, kernels: str | Iterable[str]) -> tuple[float, float]:
        """The probability of some structures together, and its error.

        Parameters
        ----------
        kernels : str or sequence of str
            Structures of the search.

        Returns
        -------
        probability, error : float

        Examples
        --------
        >>> import analysis as hg
        >>> found = hg.search(hg.load("cc31"), ["rbf", "m52"], max_parts=2, particles=128)
        >>> hybrids = found.probability(name for name, n in found.parts.items() if n > 1)
        """
        columns, names = {name: i for i, name in enumerate(self.parts)}, kernel_names(kernels)
        for name in set(names) - set(columns):
            raise DataError(f"The search did not include {name!r}. {suggestion(name, columns)}")
        return self.islands.probability([columns[name] for name in names])

    def to_frame(self) -> "pd.DataFrame":
        """A row a structure. One where no particle ended has no `log_evidence`.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas as pd

        columns = {
            "parts": self.parts,
            "prior": self.prior_probabilities,
            "probability": self.probabilities,
            "probability_error": self.probability_errors,
            "log_evidence": self.log_evidence,
            "log_evidence_error": self.error,
        }
        return pd.DataFrame(columns, index=list(self.parts)).rename_axis("kernel").reset_index()

    def _count(self, most: int, share: float) -> int:
        return int(np.ceil(most * share))  # of hundreds of structures, each has its share

    def _cautions(self) -> tuple[str, ...]:
        notes = list(self.prior.cuts(self.residuals, list(self.parts)[:1]))
        if (error := max(self.probability_errors.values())) > _IMPRECISE:
            notes.append(f"Probabilities err by up to {error:.2f}. Use more particles.")
        if self.failing > MOST_FAILING:
            notes.append(
                f"{self.failing:.0%} of the last proposals were rejected, as their ln L could not "
                "be trusted. The posterior may be cut off at large amplitudes."
            )
        return tuple(notes)

    def _rows(self) -> list[tuple[str, str, str]]:
        probabilities, log_evidence, error = self.probabilities, self.log_evidence, self.error
        shown = {name: [name] for name in list(self.posteriors)[:_SHOWN]}
        if rest := [name for name in probabilities if name not in shown]:
            shown[f"{len(rest)} more"] = rest
        return [
            (
                label,
                "{:.3f} ± {:.3f}".format(*self.probability(names)),
                f"{log_evidence[label]:.2f} ± {error[label]:.2f}" if label in error else "",
            )
            for label, names in shown.items()
        ]

    def __repr__(self) -> str:
        rows = [("kernel", "probability", "ln Z"), *self._rows()]
        width = max(len(row[0]) for row in rows)
        lines = [f"{name:{width}}  {share:>13}  {ln_z:>15}".rstrip() for name, share, ln_z in rows]
        return "\n".join([self._title(), *lines, *self.notes])

    def _repr_html_(self) -> str:
        return html_table(
            self._title(), ["kernel", "probability", "ln Z"], self._rows(), self.notes
        )

    def _title(self) -> str:
        title = f"Search on {self.data.name}{describe(self.residuals)}, seed {self.seed}"
        return f"{title}; prior {self.prior.describe(self.parts)}"
