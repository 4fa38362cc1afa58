"""Models of the expansion history: each takes parameters to E(z) and its derivatives."""
