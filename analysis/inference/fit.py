"""The paper's method: a GP at the hyperparameters of highest likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import checked_kernel, expression, kernel_name
from analysis.gp.likelihood import likelihood_of
from analysis.gp.mean import Mean, describe, less_mean
from analysis.inference.compound import highest_of_compound
from analysis.inference.maxima import (
    DEPTH,
    LENGTH_STEP,
    has_grid,
    highest_hill,
    hills,
    search_bounds,
)
from analysis.inference.process import Process
from analysis.inference.result import Copied
from analysis.plotting.html import html_table

_AS_GOOD = 1e-5  # in ln L: the tolerance of the climb


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Process):
    """One kernel's GP.

    Attributes
    ----------
    kernel : str
        The kernel, in its standard spelling.
    parameters : dict
        The hyperparameters, by name.
    optimised : bool
        Whether they are those of highest ln L, or were given.
    notes : tuple of str
        Cautions about the fit and the data.
    """

    kernel: str
    parameters: Copied[dict[str, float]] = Copied()  # noqa: RUF009
    optimised: bool = False

    @classmethod
    def at(cls, data: Dataset, kernel: str, *, mean: Mean = 0.0, **parameters: float) -> Fit:
        """The GP at hyperparameters of your choice.

        Parameters
        ----------
        data : Dataset
            The measurements.
        kernel : str
            A name or an expression.
        mean : float or callable
            The process's mean.
        **parameters : float
            The hyperparameters, named as in a fit's `parameters`.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import analysis as hg
        >>> best = hg.fit(cc := hg.load("cc31"), "m52")
        >>> shorter = best.at(cc, "m52", amplitude=130, length=1)
        """
        residuals = less_mean(data, mean)
        function, shape = checked_kernel(kernel, parameters)
        if shape:
            raise DataError("A fit takes one number for each hyperparameter.")
        values = {name: float(parameters[name]) for name in expression(kernel).parameters}
        return cls(data, residuals, function, kernel_name(kernel), values)

    @cached_property
    def on_bound(self) -> tuple[str, ...]:
        """The hyperparameters that do as well on a limit of the search, or that rounding stops."""
        if not self.optimised:
            return ()
        peak, index = np.log(list(self.parameters.values())), np.arange(len(self.parameters))
        probes = np.tile(peak, (3, len(peak), 1))
        probes[:, index, index] = [*search_bounds(self.residuals, self.kernel), peak + 0.1]
        values = likelihood_of(self.residuals)(
            expression(self.kernel).from_logs(probes), self.log_likelihood - DEPTH
        )
        changes = values.reshape(3, -1) - self.log_likelihood
        limited = (changes[:2] > -_AS_GOOD).any(axis=0) | np.isnan(changes[2])
        return tuple(name for name, flag in zip(self.parameters, limited, strict=True) if flag)

    def _cautions(self) -> tuple[str, ...]:
        note = f"On a bound of the search, so not set by the data: {', '.join(self.on_bound)}."
        amplitudes = {name for name in self.parameters if name.endswith("amplitude")}
        if describe(self.residuals) and amplitudes <= set(self.on_bound):
            note += " The band has shrunk onto the mean, and is no error bar: use `evidence`."
        return (note,) * bool(self.on_bound) + follows_scatter(self)

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.5g}" for name, value in self.parameters.items())
        text = f"{self._title()}: {values}; "
        text += f"ln L = {self.log_likelihood:.3f}, χ² = {self.chi2:.2f}"
        return "\n".join([text, *self.notes])

    def _repr_html_(self) -> str:
        rows = [(name, f"{value:.5g}") for name, value in self.parameters.items()]
        rows += [("ln L", f"{self.log_likelihood:.3f}"), ("χ²", f"{self.chi2:.2f}")]
        return html_table(self._title(), ["quantity", "value"], rows, self.notes)

    def _title(self) -> str:
        return f"{self.kernel} on {self.data.name}{describe(self.residuals)}"


def fit(data: Dataset, kernel: str = "rbf", *, mean: Mean = 0.0) -> Fit:
    """The paper's method: the GP at the global maximum of ln L.

    A survey of the data's own scales finds the hills, and Newton's method climbs each. The result
    is deterministic, and no prior box confines it. With the paper's mean of zero, its bands miss
    the truth too often (see the chapter on coverage); `reconstruct` is what we recommend for
    cosmology.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernel : str
        "rbf", "rq", "chy", "m32", "m52", "m72", "m92", "matern", "constant" or "linear", in any
        letter case; or an expression of them with `+` and `*`, such as "linear*m52 + rbf".
    mean : float or callable
        The process's mean: a number, or a function of an array of redshifts.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import analysis as hg
    >>> fit = hg.fit(cc := hg.load("cc31"), "m52")
    >>> length, today = fit.parameters["length"], fit.predict(0)
    >>> line = hg.fit(cc, "constant + linear")
    >>> about_lcdm = hg.fit(cc, "m52", mean=lambda z: 70 * (0.3 * (1 + z) ** 3 + 0.7) ** 0.5)
    """
    kernel, residuals = kernel_name(kernel), less_mean(data, mean)
    return _fit_at(data, residuals, kernel, _peak(residuals, kernel))


def follows_scatter(found: Fit) -> tuple[str, ...]:
    """A caution if the best length is under the rows' spacing, so that the curve is mere noise."""
    if not found.optimised or "amplitude" in found.on_bound or "length" not in found.parameters:
        return ()
    spacing = np.median(np.diff(np.unique(likelihood_of(found.residuals).full.x)))
    note = (
        f"The best length of {found.kernel} is less than the rows' spacing, so the curve follows "
        "each point by itself. Look for a mistyped value, or for errors that are too small."
    )
    return (note,) if found.parameters["length"] < spacing else ()


def runner_up(data: Dataset, best: Fit) -> Fit | None:
    """The highest maximum of ln L at a clearly different length, if one comes near the best."""
    for peak in hills(best.residuals, best.kernel, "coarse")[0]:
        if abs(peak[1] - np.log(best.parameters["length"])) > LENGTH_STEP:
            return _fit_at(data, best.residuals, best.kernel, peak)
    return None


_PEAKS: WeakKeyDictionary[Dataset, dict[str, Array]] = WeakKeyDictionary()


def _peak(data: Dataset, kernel: str) -> Array:
    """The best hyperparameters' logarithms, found once for as long as the data set lives.

    A default prior, its cautions and the ABC ensemble each ask for the same fit.
    """
    if kernel not in (known := _PEAKS.setdefault(data, {})):
        if has_grid(kernel):
            known[kernel] = highest_hill(data, kernel)
        else:
            names = [part.name for part in expression(kernel).parts]
            alone = {name: _peak(data, name) for name in names if has_grid(name)}
            known[kernel] = highest_of_compound(data, kernel, alone)
    return known[kernel]


def _fit_at(data: Dataset, residuals: Dataset, kernel: str, peak: Array) -> Fit:
    formula = expression(kernel)
    parameters = dict(zip(formula.parameters, np.exp(peak).tolist(), strict=True))
    return Fit(data, residuals, formula.from_logs(peak), kernel, parameters, optimised=True)
