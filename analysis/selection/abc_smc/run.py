"""ABC-SMC with the paper's settings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.common.checks import checked_seed, fraction, whole_number
from analysis.common.errors import DataError
from analysis.common.progress import progress_bar
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import kernel_names
from analysis.gp.kinds import kind_of
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.priors import PAPER_KERNELS, Prior, prior_for
from analysis.selection.abc_smc.result import AbcRun
from analysis.selection.abc_smc.simulator import Simulator

_MOST_PARTICLES = 20_000  # that the adaptive rule may ask for: its cost goes as their square


def paper_settings(data: Dataset) -> dict[str, int]:
    """The paper's population sizes and number of generations, for this kind of data."""
    kind = kind_of(data)
    return {name: getattr(kind, name) for name in ("population", "min_population", "generations")}


def abc_smc(
    data: Dataset,
    kernels: Iterable[str] = PAPER_KERNELS,
    *,
    seed: int = 1,
    prior: Prior | None = None,
    population: int | None = None,
    min_population: int | None = None,
    generations: int | None = None,
    mean_cv: float = 0.15,
) -> AbcRun:
    """The paper's ABC-SMC, on pyabc: the distance is −ln L, and the tolerance the last median.

    The particles converge on the maximum of ln L, not on the posterior; `evidence` gives that.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernels : str or sequence of str
        Names or expressions, as in `fit`.
    seed : int
        The same seed gives the same run.
    prior : Prior, optional
        By default, the paper's box on its two data sets, and a box scaled to any other data.
    population, min_population, generations : int, optional
        The first generation's size, the least size of a later one, and their number. By default
        the paper's: 700, 300 and 5 for supernovae, and 100, 50 and 10 for all else.
    mean_cv : float
        The population adapts, so that the particles' density is known to this relative error.

    Returns
    -------
    AbcRun

    Examples
    --------
    >>> import analysis as hg
    >>> shares = hg.abc_smc(hg.load("cc31"), seed=1, generations=2).probabilities
    """
    from analysis.selection.abc_smc.engine import run_pyabc

    likelihood, seed = likelihood_of(data), checked_seed(seed)
    names, prior, paper = (
        kernel_names(kernels),
        prior_for(data, prior),
        paper_settings(data),
    )
    start = whole_number(
        "population", paper["population"] if population is None else population, 10
    )
    least = min(paper["min_population"], start) if min_population is None else min_population
    generations = whole_number(
        "generations", paper["generations"] if generations is None else generations, 1
    )
    if fraction("mean_cv", mean_cv) == 0:
        raise DataError("mean_cv must be above 0.")
    rng = np.random.default_rng(seed)
    simulators = [Simulator(name, likelihood, prior, rng) for name in names]
    with one_thread(), progress_bar(generations, "ABC-SMC") as bar:
        frames, thresholds = run_pyabc(
            simulators,
            rng,
            seed,
            generations,
            bar.update,
            start=start,
            limits=(whole_number("min_population", least, 10), max(start, least, _MOST_PARTICLES)),
            mean_cv=mean_cv,
        )
    if not frames:
        raise DataError(f"Almost everywhere in the prior, {UNTRUSTWORTHY}")
    if len(thresholds) < generations:
        raise DataError(
            f"ABC-SMC could accept almost no proposal after {len(thresholds)} generations. "
            "Ask for no more than that, or give a tighter prior."
        )
    particles = pd.concat(frames, ignore_index=True).rename_axis(columns=None)
    failures = sum(simulator.failures for simulator in simulators)
    return AbcRun(data, names, prior, seed, thresholds, failures, particles)
