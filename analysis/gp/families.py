"""Each kernel's formula, at unit amplitude. It stands here and nowhere else.

The formulas run on arrays, which gives their values, and on Taylor series, which gives their
derivatives. `exp` is the one of `decay`, which keeps the powers of Eq. 4.1 from underflowing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import gamma

from analysis.common.errors import DataError, suggestion
from analysis.gp.bessel import power_bessel
from analysis.gp.decay import exp

HIGHEST_NU = 50.0  # where Matérn is within 0.005 of RBF; much further, Γ(ν) K_ν overflows


def constant(r: Any) -> Any:
    """One unknown number, the same everywhere."""
    return 1 + 0 * r


def linear(x: Any) -> Any:
    """k = x x′: a line through the origin, of unknown slope."""
    return x


def rbf(r: Any, length: Any) -> Any:
    """Eq. 2.4."""
    return exp(-0.5 / length**2 * r**2)


def rq(r: Any, length: Any, alpha: Any) -> Any:
    """Eq. 2.5, (1 + r²/2αl²)^−α."""
    return exp(-alpha * np.log1p(r**2 / (2 * alpha * length**2)))


def chy(r: Any, length: Any) -> Any:
    """The rational quadratic at α = 1, with the authors' scaling of l."""
    return 1 / (1 + r**2 / length**2)


def m32(r: Any, length: Any) -> Any:
    """Eq. 2.6 at ν = 3/2."""
    t = sqrt(3) / length * r
    return (1 + t) * exp(-t)


def m52(r: Any, length: Any) -> Any:
    """Eq. 2.6 at ν = 5/2."""
    t = sqrt(5) / length * r
    return (1 + t * (1 + t / 3)) * exp(-t)


def m72(r: Any, length: Any) -> Any:
    """Eq. 2.6 at ν = 7/2."""
    t = sqrt(7) / length * r
    return (1 + t * (1 + t * (2 / 5 + t / 15))) * exp(-t)


def m92(r: Any, length: Any) -> Any:
    """Eq. 2.6 at ν = 9/2."""
    t = 3 / length * r
    return (1 + t * (1 + t * (3 / 7 + t * (2 / 21 + t / 105)))) * exp(-t)


def matern(r: Any, length: Any, nu: Any) -> Any:
    """Eq. 2.6, whose last factor is t^ν K_ν(t)."""
    t = np.sqrt(2 * nu) / length * r
    return 2 ** (1 - nu) / gamma(nu) * power_bessel(nu, t)


@dataclass(frozen=True)
class Family:
    """A formula, and what the methods need to know of it.

    Attributes
    ----------
    formula : callable
        For a `stationary` family, k(r, ...). For any other it is g(x), where k = g(x) g(x′).
    parameters : tuple of str
        The amplitude, and then the formula's own hyperparameters.
    smoothness : float
        How many derivatives its functions have. If it has a `nu`, that decides instead.
    rounding : float
        The error of its values, in units of double precision's.
    """

    formula: Callable[..., Any]
    parameters: tuple[str, ...] = ("amplitude", "length")
    smoothness: float = np.inf
    stationary: bool = True
    rounding: float = 1.0


# An expression is written in this order.
FAMILIES = {
    "constant": Family(constant, ("amplitude",)),
    "linear": Family(linear, ("amplitude",), stationary=False),
    "rbf": Family(rbf),
    "rq": Family(rq, ("amplitude", "length", "alpha")),
    "chy": Family(chy),
    "m32": Family(m32, smoothness=1),
    "m52": Family(m52, smoothness=2),
    "m72": Family(m72, smoothness=3),
    "m92": Family(m92, smoothness=4),
    "matern": Family(matern, ("amplitude", "length", "nu"), rounding=50),
}


def family_name(name: str) -> str:
    """A family's name in lower case, or an error that suggests one."""
    if (lowered := str(name).lower()) not in FAMILIES:
        hint = suggestion(re.sub(r"^matern_?(?=\d)", "m", lowered), FAMILIES)
        raise DataError(f"There is no kernel {name!r}. {hint}")
    return lowered
