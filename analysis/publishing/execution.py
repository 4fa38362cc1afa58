"""Run chapters side by side with papermill, and stop them all when one fails."""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from click import unstyle
from jupyter_core.utils import ensure_event_loop

from analysis.publishing.chapters import Chapter, tagged
from analysis.publishing.errors import BuildError
from analysis.publishing.kernel import Kernel
from analysis.publishing.request import Request

# Long chapters start first. The scorecard is last, because it reuses the others' stored results.
_START_ORDER = {"06": -5, "05": -4, "07": -3, "13": -3, "09": -2, "11": -2, "04": -1, "08": 1}
_USER_ERRORS = ("DataError", "UnavailableError")  # told without a traceback


class _Run:
    """One chapter's run. `place` is the cell that it has reached, and `kernel` is set meanwhile."""

    def __init__(self, chapter: Chapter, values: Mapping[str, Any]) -> None:
        self.chapter, self.values, self.place = chapter, values, chapter.path.name
        self.kernel: Kernel | None = None
        self._cells, self._stopped = 0, False

    def execute(self, out: Path, offline: bool) -> float:
        """Write the executed notebook and its results under `out`; return the seconds taken."""
        started = time.monotonic()
        environment = {
            "HUBBLE_GP_RESULTS": str(out / "results"),
            "HUBBLE_GP_NOTEBOOK": self.chapter.name,
            **({"HUBBLE_GP_OFFLINE": "1"} if offline else {}),
        }
        with TemporaryDirectory(prefix="hg-") as folder, closing(ensure_event_loop()):
            self.kernel = Kernel(Path(folder), environment)
            notebook = self._papermill(self.kernel)
            self.kernel = None
        del notebook.metadata.papermill["input_path"]  # a published page names no local folder
        nbformat.write(notebook, out / "notebooks" / self.chapter.path.name)
        return time.monotonic() - started

    def stop(self) -> None:
        """End the run: now if its kernel has started, or else at its first cell."""
        self._stopped = True
        if kernel := self.kernel:
            kernel.terminate()

    def _papermill(self, kernel: Kernel) -> nbformat.NotebookNode:
        nbformat.write(self.chapter.read(), source := kernel.folder / "input.ipynb")
        try:
            return papermill.execute_notebook(
                source,
                None,
                dict(self.values),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                kernel_manager_class=kernel.manager_class(),
                on_cell_start=self._reach,
            )
        except papermill.PapermillExecutionError as error:
            trace = unstyle("\n".join(error.traceback))
            cause = error.evalue if error.ename in _USER_ERRORS else trace
        except RuntimeError as error:  # the kernel died
            cause = f"{error}\n{kernel.log.read_text(errors='replace')}"
        raise BuildError(f"{self.place} failed:\n{cause.strip()}")

    def _reach(self, cell: nbformat.NotebookNode, cell_index: int) -> None:
        if self._stopped:
            raise CancelledError
        if not tagged(cell, "injected-parameters"):
            self._cells += 1
            first_line = cell.source.strip().partition("\n")[0]
            self.place = f"{self.chapter.path.name}, cell {self._cells} ({first_line})"


def run_chapters(
    request: Request, out: Path, workers: int, report: Callable[[str], None], offline: bool = False
) -> None:
    """Fill `out`/notebooks and `out`/results, telling `report` of each chapter as it ends.

    `offline` forbids the chapters to download.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported here
    for folder in ("notebooks", "results"):
        (out / folder).mkdir()
    chapters = sorted(request.chapters, key=lambda chapter: _START_ORDER.get(chapter.number, 0))
    runs = [_Run(chapter, request.values_of(chapter)) for chapter in chapters]
    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = {pool.submit(run.execute, out, offline): run for run in runs}
            for done, future in enumerate(as_completed(futures), 1):
                name, seconds = futures[future].chapter.name, future.result()
                report(f"[{done}/{len(runs)}] {name} ({seconds:.0f} s)")
        except KeyboardInterrupt:
            raise KeyboardInterrupt(*(run.place for run in runs if run.kernel)) from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for run in runs:
                run.stop()
