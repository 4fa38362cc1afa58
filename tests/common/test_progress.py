import os
import pty
import subprocess
import sys

import pytest
from jupyter_client.manager import run_kernel

SCRIPT = "import analysis as hg; hg.evolve(hg.load('cc31'), population=20, generations=3)"


def test_a_terminal_gets_a_bar():
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", SCRIPT],
        stderr=terminal,
        check=True,
        env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"},
    )
    os.write(terminal, b"\n")
    assert b"Genetic algorithm" in os.read(screen, 10_000)
    for descriptor in (screen, terminal):
        os.close(descriptor)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_live_notebook_gets_a_bar_and_a_batch_run_does_not():
    with run_kernel() as client:
        for live in (False, True):
            messages = []
            client.execute_interactive(
                SCRIPT, allow_stdin=live, output_hook=messages.append, timeout=120
            )
            text = "".join(message["content"].get("text", "") for message in messages)
            assert ("Genetic algorithm" in text) == live
