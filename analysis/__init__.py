"""Gaussian-process reconstructions of the expansion history, and the choice of their kernel."""

import time

import lazy_loader

IMPORTED_AT = time.time()  # the results store distrusts source files that changed after this

# The public names stand in __init__.pyi. They load on first use, which keeps the import quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
