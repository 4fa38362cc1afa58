"""Nothing that a run has started outlives it, even when it is killed outright."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can adopt orphans")

PATIENCE = 120  # seconds: only a failure waits this long

# Stands for a desktop's session manager, which adopts orphans (prctl 36) in the place of init.
SESSION = """
import ctypes, subprocess, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)
print(subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=sys.stderr).pid, flush=True)
sys.stdin.read()
"""
MAIN, RUN = "from analysis.cli import main; main()", ["run", "wait.ipynb", "--workers=2"]
COMMAND = ["-c", MAIN, *RUN]
BUSY_WORKERS = """
import pathlib, time
from analysis.experiments.parallel import parallel_map
parallel_map(lambda name: (pathlib.Path(name).touch(), time.sleep(600)), ["a", "b"], "")
"""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


def living(session, word=""):
    found = []
    for process in psutil.Process(session.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE and word in " ".join(process.cmdline()):
                found.append(process)
    return found


@pytest.fixture
def survivors(tmp_path):
    """A function that runs Python, kills it once `ready(session)`, and lists what lives on."""

    def run(arguments, ready):
        with subprocess.Popen(
            [sys.executable, "-c", SESSION, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=tmp_path,
            env=os.environ | {"HUBBLE_GP_WORKERS": "2", "HUBBLE_GP_SCHEDULER": ""},
        ) as session:
            owner = int(session.stdout.readline())
            try:
                assert eventually(lambda: ready(session))
                os.kill(owner, signal.SIGKILL)
                eventually(lambda: not living(session))
                return [process.cmdline() for process in living(session)]
            finally:
                for process in living(session):
                    process.kill()

    return run


def write_notebook(folder, code):
    parameters = new_code_cell("seed = 1  # the seed", metadata={"tags": ["parameters"]})
    cells = [new_markdown_cell("# Wait"), parameters, new_code_cell(code)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "wait.ipynb")


def test_a_script_that_measures_coverage_leaves_no_workers(survivors):
    script = "import analysis as hg; hg.coverage(hg.load('cc31'), mocks=2000)"
    assert survivors(["-c", script], lambda session: len(living(session, "LokyProcess")) == 2) == []


def test_the_command_leaves_no_kernel_and_none_of_its_workers(survivors, tmp_path):
    write_notebook(tmp_path, BUSY_WORKERS)
    assert survivors(COMMAND, lambda _: all((tmp_path / name).exists() for name in "ab")) == []


def test_the_command_leaves_no_kernel_that_was_only_starting(survivors, tmp_path):
    write_notebook(tmp_path, BUSY_WORKERS)
    assert survivors(COMMAND, lambda session: living(session, "ipykernel_launcher")) == []


def test_the_command_leaves_no_renderer(survivors, tmp_path):
    write_notebook(tmp_path, "pass")
    slow = "\nimport pathlib, time; input(); pathlib.Path('a').touch(); time.sleep(600)"
    script = f"from analysis.publishing import renderer; renderer._PROGRAM = {slow!r}; {MAIN}"
    assert survivors(["-c", script, *RUN], lambda _: (tmp_path / "a").exists()) == []
