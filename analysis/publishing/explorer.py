"""The numbers behind the interactive figure. Its script only draws them."""

import json

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.common.units import unit_label
from analysis.datasets import Dataset
from analysis.gp.families import FAMILIES
from analysis.inference.fit import Fit
from analysis.plotting.style import KERNEL_STYLES
from analysis.reporting.text import measured

_STEPS = 1000  # curves are kept in this many parts of the axis, which is finer than a pixel
_MANY_ROWS = 300  # beyond this the grid is coarse, and spares the short lengths, which cost most


def _ladder(scale: float, low: float, high: float, count: int) -> list[float]:
    """Values from `low` to `high` times `scale`, evenly spaced in the logarithm, of two digits."""
    return [float(f"{value:.2g}") for value in scale * np.geomspace(low, high, count)]


def explorer_grid(data: Dataset) -> dict:
    """The band, H0 and ln L for each kernel of two hyperparameters, on the sliders' grid.

    `fits[kernel][length][amplitude]` holds them, by index into `lengths` and `amplitudes`. It is
    None where the package refuses the hyperparameters, as it may for very precise data.
    """
    top = 1.15 * float(np.max(data.values + data.errors))
    z = np.linspace(0, 1.25 * data.z.max(), 41)
    many = len(data) > _MANY_ROWS
    lengths = _ladder(data.z.max(), 1 / 2 if many else 1 / 8, 16, 6 if many else 22)
    amplitudes = _ladder(float(np.sqrt(np.mean(data.values**2))), 1 / 8, 8, 4 if many else 13)

    def steps(values: Array) -> list[int]:
        return np.rint(values * _STEPS / top).astype(int).tolist()

    def point(kernel: str, length: float, amplitude: float) -> dict | None:
        try:
            fit = Fit.at(data, kernel, amplitude=amplitude, length=length)
            log_likelihood, band = fit.log_likelihood, fit.predict(z)
        except DataError:
            return None
        return {
            "mean": steps(band.mean),
            "std": steps(band.std),
            "H0": measured(band.mean[0], band.std[0]),
            "lnL": round(float(log_likelihood), 2),
        }

    with one_thread():
        fits = {
            kernel: [[point(kernel, length, a) for a in amplitudes] for length in lengths]
            for kernel, family in FAMILIES.items()
            if family.parameters == ("amplitude", "length")
        }
    return {
        "name": data.name,
        "unit": unit_label(data.unit),
        "data": np.column_stack([data.z, data.values, data.errors]).tolist(),
        "z": z.round(4).tolist(),
        "top": top,
        "step": top / _STEPS,
        "lengths": lengths,
        "amplitudes": amplitudes,
        "colours": {kernel: KERNEL_STYLES[kernel]["color"] for kernel in fits},
        "fits": fits,
    }


def explorer_script(data: Dataset) -> str:
    """The grid as a script, which a page can load from file:// where it could not fetch JSON."""
    return f"const HG_GRID = {json.dumps(explorer_grid(data), separators=(',', ':'))};\n"
