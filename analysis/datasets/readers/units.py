"""Bringing stated units to the standard ones: km/s/Mpc, mag, Mpc, degrees and plain ratios."""

import re
import warnings
from pathlib import Path

from analysis.common.errors import DataError
from analysis.common.units import HUBBLE_UNIT
from analysis.datasets.readers.table import Column
from analysis.datasets.readers.text import shown

STANDARD = {"hubble": HUBBLE_UNIT, "supernova": "mag", "bao": "", "distance": "Mpc", "curve": ""}

# The many ways to write the standard units, or none, less punctuation and exponents of 1.
_USUAL = {
    "hubble": r"km(?:per)?s(?:ec)?(?:per)?mpc|kmmpcs|(?:dimensionless|none)?",
    "supernova": r"(?:ab)?mag(?:nitudes?)?(?:ab)?|(?:dimensionless|none)?",
    "bao": r"(?:dimensionless|none|mpc|kms(?:mpc)?|deg(?:rees?)?)?",  # as each form has it
    "distance": r"(?:mpc)?",
    "curve": r".*",
}


def scale_of(column: Column, kind: str, path: Path) -> float:
    """The factor that takes a column's numbers to the standard unit of its kind."""
    if re.fullmatch(_USUAL[kind], re.sub(r"[^a-z%02-9]", "", column.unit.lower())):
        return 1.0
    from astropy.units import Unit

    try:
        with warnings.catch_warnings(action="ignore"):  # about the style of a unit, not its sense
            if "%" not in column.unit:
                unit = Unit(column.unit)
                angle = kind == "bao" and unit.is_equivalent("deg")
                return float(unit.to("deg" if angle else STANDARD[kind]))
    except ValueError:
        pass
    wanted = STANDARD[kind] or "ratios to the sound horizon, without a unit"
    raise DataError(
        f"{path}: column {column} is in {shown(column.unit)}, which cannot be converted to "
        f"what {kind} data need: {wanted}."
    )
