"""Truncated Taylor series, so that a kernel's one formula also gives its exact derivatives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from math import factorial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from analysis.common.arrays import Array


@dataclass(frozen=True, eq=False)
class Series(NDArrayOperatorsMixin):
    """The coefficients f⁽ⁿ⁾(x) / n! of a function, which NumPy's arithmetic carries along."""

    terms: tuple[Any, ...]

    @classmethod
    def variable(cls, x: Array, order: int) -> Series:
        """The function f(x) = x, kept to the given order."""
        return cls((x, 1.0, *[0.0] * order)[: order + 1])

    def derivative(self, order: int) -> Array:
        return factorial(order) * self.terms[order]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Series:
        padding = [0.0] * (len(self.terms) - 1)
        operands = [x.terms if isinstance(x, Series) else (x, *padding) for x in inputs]
        return Series(tuple(_RULES[ufunc](*operands)))


def _product(a: Any, b: Any) -> list[Any]:
    return [sum(a[j] * b[n - j] for j in range(n + 1)) for n in range(len(a))]


def _exp(a: Any) -> list[Any]:
    """Solve f′ = a′ f term by term."""
    f = [np.exp(a[0])]
    for n in range(1, len(a)):
        f.append(sum(j * a[j] * f[n - j] for j in range(1, n + 1)) / n)
    return f


def _logarithm(value: Any, base: Any, a: Any) -> list[Any]:
    """Solve (base + a − a₀) f′ = a′ term by term, from f₀ = value."""
    f = [value]
    for n in range(1, len(a)):
        f.append((a[n] - sum(j * f[j] * a[n - j] for j in range(1, n)) / n) / base)
    return f


def _quotient(a: Any, b: Any) -> list[Any]:
    """Solve b f = a term by term."""
    f: list[Any] = []
    for n in range(len(a)):
        f.append((a[n] - sum(f[j] * b[n - j] for j in range(n))) / b[0])
    return f


_RULES: dict[np.ufunc, Any] = {
    np.add: lambda a, b: [x + y for x, y in zip(a, b, strict=True)],
    np.subtract: lambda a, b: [x - y for x, y in zip(a, b, strict=True)],
    np.negative: lambda a: [-x for x in a],
    np.multiply: _product,
    np.divide: _quotient,
    np.power: lambda a, n: reduce(_product, [a] * n[0]),  # for a whole number from 1
    np.exp: _exp,
    np.log: lambda a: _logarithm(np.log(a[0]), a[0], a),
    np.log1p: lambda a: _logarithm(np.log1p(a[0]), 1 + a[0], a),
}
