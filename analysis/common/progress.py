"""Progress bars, shown only where a person is watching."""

import multiprocessing
import sys

from tqdm import tqdm


def watched() -> bool:
    """Whether this is a terminal or a live notebook, and not a pipe, a worker or papermill."""
    if multiprocessing.parent_process() is not None:
        return False
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        # JupyterLab offers to take keyboard input; batch runners do not.
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr.isatty()


def progress_bar(total: int, label: str) -> tqdm:
    """A bar of `total` steps that clears itself at the end."""
    return tqdm(total=total, desc=label, leave=False, disable=not watched())
