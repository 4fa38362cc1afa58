"""What a limited number of random runs can tell: measures with their 95% intervals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from analysis.common.arrays import Array

_TAIL = 0.025  # on each side of a 95% interval
_MOST_SETS = 50_000  # beyond this many, a random sample of the sets gives their share to 0.5%


@dataclass(frozen=True)
class Uncertain:
    """A measure that lies between `low` and `high` at 95% confidence, and how it is quoted."""

    low: float
    high: float
    text: str

    def __str__(self) -> str:
        return self.text


def _binomial_interval(hits: float, count: int) -> tuple[float, float]:
    """Clopper and Pearson's exact interval for a chance, from `hits` in `count` tries."""
    low = stats.beta.ppf(_TAIL, hits, count - hits + 1) if hits > 0 else 0.0
    high = stats.beta.isf(_TAIL, hits + 1, count - hits) if hits < count else 1.0
    return float(low), float(high)


def share_of_runs(outcomes: Iterable[object]) -> Uncertain:
    """The chance that one run gives an outcome, from whether each run did."""
    gave = [bool(outcome) for outcome in outcomes]
    return Uncertain(*_binomial_interval(sum(gave), len(gave)), f"{sum(gave)} of {len(gave)}")


def share_of_sets(runs: int, size: int, gives: Callable[[Array], ArrayLike]) -> Uncertain:
    """The chance that a set of `size` runs gives an outcome.

    `gives` takes sets as rows of indices into the runs. The sets overlap, so the interval counts
    only as many as could be made without using a run twice.
    """
    if comb(runs, size) <= _MOST_SETS:
        sets = np.array(list(combinations(range(runs), size)))
    else:
        sets = np.random.default_rng(0).integers(runs, size=(_MOST_SETS, size))
        sets = sets[(np.diff(np.sort(sets), axis=1) > 0).all(axis=1)]
    share, separate = float(np.asarray(gives(sets)).mean()), runs // size
    return Uncertain(*_binomial_interval(share * separate, separate), f"{share:.0%}")


def difference_of_means(first: Array, second: Array) -> Uncertain:
    """The mean of one group of runs less that of another, with Welch's interval."""
    low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval(1 - 2 * _TAIL)
    error = np.hypot(stats.sem(first), stats.sem(second))
    return Uncertain(low, high, f"{np.mean(first) - np.mean(second):+.1f} ± {error:.1f}")
