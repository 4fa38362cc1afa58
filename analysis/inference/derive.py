"""A user's function of the posterior's draws, as a band or as one number."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.inference.draws import Estimate, SampledBand


def check_function(function: object) -> None:
    """Refuse the redshifts, or anything else, in the place of the function."""
    if not callable(function):
        raise DataError(
            f"`derive` takes a function first, such as lambda u: u.z, not {function!r}."
        )


def derived_band(
    function: Callable[[Any], Any], u: Any, weights: Array, extrapolated: Array
) -> SampledBand:
    """The band of `function(u)`, where `u` holds a draw for each weight at the redshifts `u.z`."""
    draws = _evaluated(function, u, len(weights), u.z)
    return SampledBand.from_draws(partial(_some, draws), weights, u.z, extrapolated)


def derived_number(function: Callable[[Any], Any], u: Any, weights: Array) -> Estimate:
    """The posterior of `function(u)`, which gives one number for each draw."""
    return Estimate(_evaluated(function, u, len(weights), None)[:, 0], weights)


def _some(draws: Array, part: slice) -> Array:
    return frozen(draws[:, part])


def _evaluated(function: Callable[[Any], Any], u: Any, count: int, z: Array | None) -> Array:
    check_function(function)
    with np.errstate(all="ignore"):  # what goes wrong is named below
        found = np.asarray(function(u))
    shape = count, 1 if z is None else len(z)
    if found.shape == (count,) and shape[1] == 1:
        found = found[:, None]
    if found.dtype.kind not in "biuf" or found.shape not in (shape, (count, 1), shape[1:], ()):
        raise DataError(
            f"The function must give real numbers, a row for each draw and a column for each "
            f"redshift: {shape}. It gave {found.dtype} of shape {found.shape}. For one number a "
            "draw, leave `z` out and take the redshifts from `u.at(z)`."
        )
    draws = np.array(np.broadcast_to(found, shape), dtype=float)
    if not (finite := np.isfinite(draws)).all():
        column = int(finite.all(axis=0).argmin())
        where = "" if z is None else f" at z = {z[column]:g}"
        raise DataError(
            f"The function is not finite for {count - finite[:, column].sum()} of {count} draws"
            f"{where}. Leaving them out would bias the result: derive what stands under the root "
            "or the logarithm, or the inverse of the ratio."
        )
    return draws
