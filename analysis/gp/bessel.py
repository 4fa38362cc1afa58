"""The function t^ν K_ν(t) of the Matérn kernel, down to t = 0 and with its derivatives."""

from math import factorial
from typing import Any

import numpy as np
from scipy.special import gamma, kv

from analysis.common.arrays import Array
from analysis.gp.series import Series

_VANISHED = 750.0  # K_ν is 0 in double precision from here on, and t^ν has not overflowed yet


def power_bessel(nu: Any, t: Any) -> Any:
    """t^ν K_ν(t), for t ≥ 0 or for a Taylor series of it."""
    if not isinstance(t, Series):
        return _by_distinct_rows(nu, t)
    # By u = t²/2, each derivative lowers ν by one and changes the sign.
    u = t**2 / 2
    step, total = u - u.terms[0], 0 * u
    for order in reversed(range(len(u.terms))):
        derivative = (-1) ** order * _values(nu - order, t.terms[0])
        total = total * step + derivative / factorial(order)
    return total


def _by_distinct_rows(nu: Any, t: Array) -> Array:
    """K_ν costs as much as a thousand exponentials, and a scan of amplitudes repeats its rows."""
    if np.ndim(t) != 2 or np.shape(nu) != (len(t), 1) or len(t) < 2:
        return _values(nu, t)
    new = np.r_[True, (nu[1:, 0] != nu[:-1, 0]) | (t[1:] != t[:-1]).any(axis=1)]
    return _values(nu[new], t[new])[new.cumsum() - 1]


def _values(nu: Any, t: Array) -> Array:
    """Near t = 0, where K_ν overflows, two terms of the series take over.

    For ν ≤ 0 there is no limit at t = 0. In every derivative that the kernel has, such a term is
    multiplied by a power of t that vanishes faster, so it is given as 0.
    """
    t = np.minimum(t, _VANISHED)
    with np.errstate(all="ignore"):
        values = t**nu * kv(nu, t)
        limit = 2.0 ** (nu - 1) * gamma(nu) * np.where(nu > 1, 1 - t**2 / (4 * (nu - 1)), 1)
    return np.where(np.isfinite(values), values, np.where(nu > 0, limit, 0.0))
