"""The process that runs Jupyter Book."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from analysis.common import garbage
from analysis.common.orphans import end_with_us

Render = Callable[[Sequence[str]], tuple[int, str]]
"""From the arguments of `jupyter-book` to its exit status and what it wrote to stderr."""

_PROGRAM = f"""
{garbage.LINE}
import json, sys
import jupyter_book.sphinx, myst_nb.sphinx_ext, sphinx.builders.html, sphinx_book_theme
import IPython.core.interactiveshell, analysis.publishing.extension
from jupyter_book.cli.main import main
main(json.load(sys.stdin))
"""


@contextmanager
def renderer() -> Iterator[Render]:
    """Jupyter Book, for one call. It starts now, and so does its imports while the chapters run."""
    command, pipe = [sys.executable, "-P", "-c", end_with_us() + _PROGRAM], subprocess.PIPE
    streams = {"stdin": pipe, "stdout": subprocess.DEVNULL, "stderr": pipe}
    with subprocess.Popen(command, text=True, errors="replace", **streams) as process:  # type: ignore[call-overload]

        def render(arguments: Sequence[str]) -> tuple[int, str]:
            warnings = process.communicate(json.dumps(arguments))[1]
            return process.returncode, warnings

        try:
            yield render
        finally:
            process.kill()
