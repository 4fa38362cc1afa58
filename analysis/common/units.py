"""The unit of H, for astropy and for people."""

HUBBLE_UNIT = "km / (Mpc s)"


def unit_label(unit: str) -> str:
    """An astropy unit as cosmologists write it."""
    return "km/s/Mpc" if unit == HUBBLE_UNIT else unit
