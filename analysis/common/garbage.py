"""Garbage collection in the processes that are ours: the command, its kernels and its renderer."""

import atexit
import gc

_RARELY = 1000  # collections of recent objects for each of all objects; Python's default is 10

LINE = f"from {__name__} import collect_less; collect_less(); del collect_less"


def collect_less() -> None:
    """Seldom search the imported libraries for cycles, and not at exit: a tenth of a report."""
    gc.set_threshold(*gc.get_threshold()[:2], _RARELY)
    atexit.register(gc.freeze)
