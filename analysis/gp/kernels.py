"""Stationary kernels K(r) = A² k(r/l)ⁿ and their sums.

Each shape returns the pair (p, e) of k = (1 + p) exp(e), where None stands for p = 0. In this form
a power of k is taken in logarithms, and so does not underflow. A hyperparameter may be an array:
the kernel is then a batch of kernels, which the likelihood evaluates at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError, suggestion
from analysis.gp.series import Series


def _rbf(r: Any, length: Any) -> tuple[Any, Any]:
    """k = exp(−r² / 2l²), Eq. 2.4."""
    return None, r * r * (-0.5 / length**2)


def _rq(r: Any, length: Any, alpha: Any) -> tuple[Any, Any]:
    """k = (1 + r² / 2αl²)^−α, Eq. 2.5."""
    return None, np.log1p(r * r * (0.5 / (alpha * length**2))) * -alpha


def _chy(r: Any, length: Any) -> tuple[Any, Any]:
    """k = 1 / (1 + r²/l²): the rational quadratic at α = 1, with the authors' scaling of l."""
    return _rq(r, length / sqrt(2), 1.0)


def _m32(r: Any, length: Any) -> tuple[Any, Any]:
    """k = (1 + t) exp(−t) with t = √3 r/l, Eq. 2.6 at ν = 3/2."""
    e = r * (-sqrt(3) / length)
    return e * -1.0, e


def _m52(r: Any, length: Any) -> tuple[Any, Any]:
    """k = (1 + t + t²/3) exp(−t) with t = √5 r/l, Eq. 2.6 at ν = 5/2."""
    e = r * (-sqrt(5) / length)
    return (e * (1 / 3) - 1.0) * e, e


def _m72(r: Any, length: Any) -> tuple[Any, Any]:
    """k = (1 + t + 2t²/5 + t³/15) exp(−t) with t = √7 r/l, Eq. 2.6 at ν = 7/2."""
    e = r * (-sqrt(7) / length)
    return ((e * (-1 / 15) + 0.4) * e - 1.0) * e, e


@dataclass(frozen=True)
class Family:
    """A kernel's shape, how many derivatives its functions have, and its hyperparameters."""

    shape: Callable[..., tuple[Any, Any]]
    smoothness: float = np.inf
    parameters: tuple[str, ...] = ("amplitude", "length")


FAMILIES = {
    "rbf": Family(_rbf),
    "rq": Family(_rq, parameters=("amplitude", "length", "alpha")),
    "chy": Family(_chy),
    "m32": Family(_m32, smoothness=1),
    "m52": Family(_m52, smoothness=2),
    "m72": Family(_m72, smoothness=3),
}


def kernel_name(name: str) -> str:
    """A kernel's name in lower case, or an error that suggests one."""
    if (lowered := str(name).lower()) not in FAMILIES:
        raise DataError(f"There is no kernel {name!r}. {suggestion(lowered, FAMILIES)}")
    return lowered


def family(name: str) -> Family:
    """The family of that name, in any letter case."""
    return FAMILIES[kernel_name(name)]


def kernel_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """One or more distinct kernel names, checked and in lower case."""
    chosen = tuple(map(kernel_name, (names,) if isinstance(names, str) else names))
    if not chosen or len(set(chosen)) < len(chosen):
        raise DataError(f"Name one or more kernels, each once; got {list(chosen)}.")
    return chosen


@dataclass(frozen=True, eq=False)
class Term:
    """A² k(r)ⁿ for one family; `form` holds the length and, for `rq`, α."""

    name: str
    amplitude: Any
    form: tuple[Any, ...]
    power: Any = None

    def __getitem__(self, index: Any) -> Term:
        form = tuple(value[index] for value in self.form)
        power = None if self.power is None else self.power[index]
        return Term(self.name, self.amplitude[index], form, power)

    def __call__(self, r: Any) -> Any:
        p, e = FAMILIES[self.name].shape(r, *self.form)
        if self.power is not None:
            p, e = None, (e if p is None else e + np.log1p(p)) * self.power
        k = np.exp(e)
        if p is not None:
            p += 1.0
            k *= p
        k *= self.amplitude**2
        return k


@dataclass(frozen=True, eq=False)
class Kernel:
    """A sum of terms. Call it with distances r ≥ 0."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, name: str, amplitude: Any, *form: Any, power: Any = None) -> Kernel:
        """One family's kernel, as in `Kernel.of("rq", amplitude, length, alpha)`."""
        return cls((Term(kernel_name(name), amplitude, form, power),))

    @classmethod
    def from_logs(cls, name: str, points: Array) -> Kernel:
        """A flat batch, from points whose last axis is (ln A, ln l[, ln α])."""
        return cls.of(name, *np.exp(points.reshape(-1, points.shape[-1]).T))

    def __add__(self, other: Kernel) -> Kernel:
        return Kernel(self.terms + other.terms)

    def __call__(self, r: Any) -> Any:
        first, *rest = (term(r) for term in self.terms)
        return sum(rest, first)

    def __len__(self) -> int:
        """How many kernels the batch holds."""
        return np.size(self.terms[0].amplitude)

    def __getitem__(self, index: Any) -> Kernel:
        """Index every hyperparameter of a batch alike."""
        return Kernel(tuple(term[index] for term in self.terms))

    def read_only(self) -> Kernel:
        """A copy of a batch, whose hyperparameters cannot be changed."""

        def kept(values: Any) -> Any:
            return None if values is None else frozen(np.array(values))

        return Kernel(
            tuple(
                Term(term.name, kept(term.amplitude), tuple(map(kept, term.form)), kept(term.power))
                for term in self.terms
            )
        )

    @property
    def variance(self) -> Any:
        """K(0)."""
        return sum(term.amplitude**2 for term in self.terms)

    @property
    def smoothness(self) -> float:
        """The highest derivative that functions drawn with this kernel have."""
        return min(FAMILIES[term.name].smoothness for term in self.terms)

    def derivatives(self, lag: Array, order: int) -> list[Array]:
        """K and its derivatives up to `order` with respect to the signed lag x − x′."""
        if order == 0:
            return [self(np.abs(lag))]
        series, sign = self(Series.variable(np.abs(lag), order)), np.sign(lag)
        return [series.derivative(n) * (sign if n % 2 else 1.0) for n in range(order + 1)]


def checked_kernel(name: str, parameters: Mapping[str, Any]) -> tuple[Kernel, tuple[int, ...]]:
    """A user's hyperparameters as a flat batch of kernels, and the shape that they broadcast to."""
    expected = family(name).parameters
    if set(parameters) != set(expected):
        given = ", ".join(parameters) or "none"
        raise DataError(f"The {name} kernel takes {', '.join(expected)}; got {given}.")
    try:
        arrays = np.broadcast_arrays(*(np.asarray(parameters[key], float) for key in expected))
    except (TypeError, ValueError) as error:
        raise DataError(f"Hyperparameters are numbers or arrays that broadcast: {error}") from None
    for key, values in zip(expected, arrays, strict=True):
        # Within these limits, the squares and their ratios stay inside double precision.
        allowed = (values >= 0 if key == "amplitude" else values > 1e-100) & (values < 1e100)
        if not allowed.all():
            raise DataError(f"{key} must be positive and finite, not {values[~allowed][0]:g}.")
    return Kernel.of(name, *(values.ravel() for values in arrays)), arrays[0].shape
