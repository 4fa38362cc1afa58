"""The schedule of sequential Monte Carlo: a ratio's power rises from 0 to 1, with resampling."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from analysis.common.arrays import Array
from analysis.inference.proposal import systematic

IMPOSSIBLE = -1e100  # ln of a likelihood of zero, as a number that any power leaves impossible
NEARLY_EQUAL = 0.8  # the least effective share of weighted draws; below it, tails may be missing
_LEAST_STEP = 1e-12  # which the root finder can tell from 0, and which still drops the impossible


class Stage(NamedTuple):
    """One step: the `power` reached, and the index of the particles that are `kept`.

    `log_gain` is, for each group, ln of the factor by which the step multiplied the evidence.
    """

    power: float
    kept: tuple[Array, Array]
    log_gain: Array
    last: bool


def effective_share(weights: Array) -> float:
    """What share of their number draws are worth, with these weights that add up to 1."""
    return float(1 / (weights @ weights) / len(weights))


def next_power(log_ratio: Array, remaining: float) -> float:
    """The largest power of a ratio, up to `remaining`, that leaves half the draws effective."""

    def spare(power: float) -> float:
        return effective_share(softmax(power * log_ratio)) - 0.5

    return remaining if spare(remaining) >= 0 else max(brentq(spare, 0, remaining), _LEAST_STEP)


def tempering(log_ratio: Callable[[], Array], count: int, most: int) -> Iterator[Stage]:
    """Up to `most` stages. Between them the caller keeps the particles named, and moves them.

    `log_ratio()` gives the particles' present values, a row for each group. Each group is resampled
    by itself, to `count` particles.
    """
    power = 0.0
    for _ in range(most):
        values = log_ratio()
        step = next_power(values.ravel(), remaining := 1 - power)
        power += step
        chosen = np.array([systematic(group, count) for group in softmax(step * values, axis=1)])
        log_gain = np.logaddexp.reduce(step * values, axis=1) - np.log(values.shape[1])
        yield Stage(power, (np.arange(len(values))[:, None], chosen), log_gain, step >= remaining)
        if step >= remaining:
            return
