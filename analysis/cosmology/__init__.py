"""The expansion history of a flat universe, from chronometers, supernovae and BAO together."""
