"""The unit of H, for astropy and for people."""

HUBBLE_UNIT = "km / (Mpc s)"


def unit_label(unit: str) -> str:
    """An astropy unit as cosmologists write it."""
    return "km/s/Mpc" if unit == HUBBLE_UNIT else unit


def bracketed(unit: str) -> str:
    """What follows the name of an axis or a column: " [mag]", or nothing if there is no unit."""
    return f" [{unit_label(unit)}]" if unit else ""
