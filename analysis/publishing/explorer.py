"""The numbers behind the interactive figure. Its script only draws them."""

import json
from contextlib import suppress

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.common.units import unit_label
from analysis.datasets import Dataset
from analysis.inference.fit import Fit, fit
from analysis.plotting.style import KERNEL_STYLES
from analysis.reporting.text import measured

_KERNELS = ("rbf", "rq", "chy", "m32", "m52", "m72")
_STEPS = 1000  # curves are kept in this many parts of the axis, which is finer than a pixel
_MANY_ROWS = 300  # beyond this the grid is coarse, and spares the short lengths, which cost most


def _ladder(scale: float, low: float, high: float, count: int) -> Array:
    """Values from `low` to `high` times `scale`, evenly spaced in the logarithm, of two digits."""
    return np.array([float(f"{value:.2g}") for value in scale * np.geomspace(low, high, count)])


def _through(ladder: Array, value: float) -> list[float]:
    """The ladder, with its nearest rung moved to that value."""
    nearest = np.abs(np.log(ladder / value)).argmin()
    return np.where(np.arange(len(ladder)) == nearest, value, ladder).tolist()


def explorer_grid(data: Dataset) -> dict:
    """The band, H0 and ln L of each kernel, on a grid that passes through its optimum.

    A kernel's `fits[length][amplitude]` holds them, by index into its `lengths` and `amplitudes`.
    It is None where the package refuses the hyperparameters, as it may for very precise data.
    RQ's `alpha` stays at its optimum.
    """
    top = 1.15 * float(np.max(data.values + data.errors))
    z = np.linspace(0, 1.25 * data.z.max(), 41)
    many = len(data) > _MANY_ROWS
    lengths = _ladder(data.z.max(), 1 / 2 if many else 1 / 8, 16, 6 if many else 22)
    amplitudes = _ladder(float(np.sqrt(np.mean(data.values**2))), 1 / 8, 8, 4 if many else 13)

    def steps(values: Array) -> list[int]:
        return np.rint(values * _STEPS / top).astype(int).tolist()

    def point(kernel: str, parameters: dict[str, float]) -> dict | None:
        try:
            one = Fit.at(data, kernel, **parameters)
            log_likelihood, band = one.log_likelihood, one.predict(z)
        except DataError:
            return None
        return {
            "mean": steps(band.mean),
            "std": steps(band.std),
            "H0": measured(band.mean[0], band.std[0]),
            "lnL": round(float(log_likelihood), 6),
        }

    def grid(kernel: str) -> dict:
        best = fit(data, kernel).parameters
        ls, As = _through(lengths, best["length"]), _through(amplitudes, best["amplitude"])
        return {
            "lengths": ls,
            "amplitudes": As,
            "alpha": best.get("alpha"),
            "colour": KERNEL_STYLES[kernel]["color"],
            "fits": [[point(kernel, best | {"length": x, "amplitude": a}) for a in As] for x in ls],
        }

    kernels = {}
    for kernel in _KERNELS:
        with one_thread(), suppress(DataError):  # one that cannot be fitted is not offered
            kernels[kernel] = grid(kernel)
    return {
        "name": data.name,
        "unit": unit_label(data.unit),
        "data": np.column_stack([data.z, data.values, data.errors]).tolist(),
        "z": z.round(4).tolist(),
        "top": top,
        "step": top / _STEPS,
        "kernels": kernels,
    }


def explorer_script(data: Dataset) -> str:
    """The grid as a script, which a page can load from file:// where it could not fetch JSON."""
    return f"const HG_GRID = {json.dumps(explorer_grid(data), separators=(',', ':'))};\n"
