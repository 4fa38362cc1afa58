"""The Jupyter kernel that runs one chapter."""

import asyncio
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from analysis.common import garbage
from analysis.common.orphans import end_with_us

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Kernel:
    """A kernel in this Python and this working folder, on one BLAS thread.

    The user's own kernel specifications, IPython profile and modules (an `analysis.py` in the
    working folder, say) are all kept out. `folder` takes the kernel's sockets and its log.
    `environment` adds to the variables that it inherits.
    """

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.folder, self.log = folder, folder / "kernel.log"
        self._started: AsyncKernelManager | None = None
        self._environment = {
            **os.environ,
            **dict.fromkeys(_THREAD_LIMITS, "1"),
            **environment,
            "IPYTHONDIR": str(folder),
            "PYTHONSAFEPATH": "1",
        }

    def manager_class(self) -> type[AsyncKernelManager]:
        """What papermill starts this kernel with. It cleans up only after managers that it made."""
        kernel = self

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                # Kernels that start together race for TCP ports. A socket's path must be short.
                if sys.platform != "win32" and len(bytes(kernel.folder)) < 90:
                    self.transport, self.ip = "ipc", str(kernel.folder / "socket")
                options["extra_arguments"] += [
                    "--InteractiveShellApp.ignore_cwd=True",
                    # ipykernel's own watch can miss an owner that dies while the kernel starts.
                    f"--InteractiveShellApp.exec_lines={end_with_us()}",
                    f"--InteractiveShellApp.exec_lines={garbage.LINE}",
                ]
                with kernel.log.open("wb") as log:
                    options.update(env=kernel._environment, stdout=log, stderr=log)
                    await super().start_kernel(**options)
                kernel._started = self

        return Manager

    def terminate(self) -> None:
        """End the process, if it is running, and its workers with it. Any thread may call this."""
        if self._started and self._started.provisioner:
            asyncio.run(self._started.provisioner.terminate())
