"""The prior on a free function: a long and a short Gaussian process, of unknown amplitudes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.expressions import expression, kernel_names
from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel

Span: TypeAlias = float | tuple[float, float]

# The densities in ln A fall as these powers of A. Noisy data then get the least amplitude, which
# is what makes the bands cover, and precise data can still ask for a much rougher history.
LONG_POWER, SHORT_POWER = 4, 1
SHORT_KERNEL = "m32"  # the roughest that leaves H two derivatives
# Today a curve is held from one side only, so features narrower than data can see would set the
# error of its value. The short part's length therefore doubles over this last stretch.
EDGE = 0.1
_STEPS = {"amplitude": 0.42, "length": 0.4, "short_amplitude": 0.7, "short_length": 0.4}
"""The mean spacing, in the logarithm, of the points of the rule that stands for each range."""
_FORM = ("amplitude", "length")  # the hyperparameters of a long part: one family's, and no more
_MOST_TERMS = 2000  # of the sum, each of which costs a factorisation


@dataclass(frozen=True)
class ShapePrior:
    """The Gaussian process of `reconstruct`. What is left out keeps the model's default.

    An amplitude or a length is a range (low, high), which is marginalised over, or one number,
    which fixes it. Lengths are in ln(1+z) for the model "deceleration", and in the scale factor for
    "dark-energy". The bands' coverage is measured only for the defaults.

    Parameters
    ----------
    kernel : str or sequence of str, optional
        The long part's kernel, or several that are equally probable: rbf, chy, m32, m52, m72, m92.
    amplitude : float or (low, high), optional
        The long part's σ. Its density in ln A falls as A⁻⁴.
    length : float or (low, high), optional
        The long part's length, uniform in the logarithm.
    short_amplitude : float or (low, high), optional
        The σ of the short part, a Matérn 3/2. Its density in ln A falls as 1/A. 0 leaves it out.
    short_length : float or (low, high), optional
        The short part's length. It rises to twice that at z = 0.

    Examples
    --------
    >>> smooth = ShapePrior(kernel="rbf", length=(0.5, 2), short_amplitude=0)
    """

    kernel: str | Sequence[str] | None = None
    amplitude: Span | None = None
    length: Span | None = None
    short_amplitude: Span | None = None
    short_length: Span | None = None

    def __post_init__(self) -> None:
        if self.kernel is not None:
            object.__setattr__(self, "kernel", names := kernel_names(self.kernel))
            if odd := [name for name in names if expression(name).parameters != _FORM]:
                raise DataError(
                    f"The prior's kernel is one name, with only A and l, unlike {odd[0]}."
                )
        for name in _STEPS:
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, _checked(name, given))

    def over(self, default: "ShapePrior") -> "ShapePrior":
        """This prior, with the default's values for what it leaves out."""
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(default, **{name: v for name, v in given.items() if v is not None})

    @property
    def smoothness(self) -> float:
        """How many derivatives the function has."""
        short = [SHORT_KERNEL] if np.any(self.short_amplitude) else []
        return min(FAMILIES[name].smoothness for name in [*(self.kernel or ()), *short])

    def mixture(self, x: Array, trend: Array, power: float = LONG_POWER) -> tuple[Array, Array]:
        """The prior at `x` as a sum of Gaussians: roots of their covariances, and their shares.

        `trend` is a covariance that every term has, and the density in ln A falls as that `power`.
        The terms are the points of Gauss–Legendre rules in the hyperparameters' logarithms.
        """
        rules = [_rule(getattr(self, name), step) for name, step in _STEPS.items()]
        terms: list[Any] = list(product(self.kernel or (), *rules))
        if len(terms) > _MOST_TERMS:
            raise DataError("The prior's ranges are too wide to marginalise over. Narrow some.")
        eased = EDGE * np.logaddexp(0, x / EDGE)  # its slope is ½ today, and soon 1
        in_x, in_eased = (np.abs(each[:, None] - each) for each in (x, eased))
        covariances, shares = [], []
        for name, *points in terms:
            (amplitude, length, short, short_length), weights = np.transpose(points)
            long_part = Kernel.of(name, amplitude, length)(in_x)
            covariances.append(
                trend + long_part + Kernel.of(SHORT_KERNEL, short, short_length)(in_eased)
            )
            shares.append(weights.prod() * amplitude**-power * (short or 1) ** -SHORT_POWER)
        variances, axes = np.linalg.eigh(covariances)  # a smooth kernel's matrix is singular
        roots = axes * np.sqrt(variances.clip(0))[:, None] @ axes.mT
        return roots, np.array(shares) / sum(shares)

    def __str__(self) -> str:
        def span(ends: Any) -> str:
            return f"{ends[0]:g}" if ends[0] == ends[1] else f"{ends[0]:g} to {ends[1]:g}"

        parts = [(" or ".join(self.kernel or ()), self.amplitude, self.length)]
        if np.any(self.short_amplitude):
            parts.append((SHORT_KERNEL, self.short_amplitude, self.short_length))
        return ", plus ".join(
            f"{name or 'the default kernel'}"
            + (f" of amplitude {span(amplitude)}" if amplitude else "")
            + (f" and length {span(length)}" if length else "")
            for name, amplitude, length in parts
        )


def _checked(name: str, given: Any) -> tuple[float, float]:
    try:
        low, high = np.broadcast_to(np.array(given, dtype=float), 2).tolist()
    except (TypeError, ValueError):
        raise DataError(f"`{name}` is a number or a pair (low, high), not {given!r}.") from None
    if not (0 < low <= high < 100 or (name == "short_amplitude" and low == high == 0)):
        raise DataError(f"`{name}` needs 0 < low ≤ high < 100; got ({low:g}, {high:g}).")
    return low, high


def _rule(ends: tuple[float, float], step: float) -> list[tuple[float, float]]:
    """Values and weights that integrate over the logarithm between two ends."""
    low, high = ends
    if low == high:
        return [(low, 1.0)]
    points, weights = np.polynomial.legendre.leggauss(int(np.ceil(np.log(high / low) / step)))
    return list(zip(low * (high / low) ** ((points + 1) / 2), weights, strict=True))
