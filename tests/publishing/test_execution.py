import json
import os
import signal
import sys

import psutil
import pytest

from analysis.publishing.chapters import read_notebook
from analysis.publishing.errors import BuildError
from analysis.publishing.execution import run_chapters
from analysis.publishing.request import Request

WAIT = "import os, time\nopen('pid', 'w').write(str(os.getpid()))\n{}\ntime.sleep(600)"


def run(project, chapters, workers=2):
    lines = []
    run_chapters(Request.checked(chapters, {}), project.home, workers, lines.append)
    return lines


def test_the_kernel_is_this_python_on_one_thread_whatever_the_user_has(project, monkeypatch):
    spec = project.home / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "x", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(project.home))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (project.home / "analysis.py").write_text("raise SystemError('a script of the user')")
    code = (
        "import os, sys, analysis, numpy, threadpoolctl\n"
        "print(sys.executable, os.getcwd(), threadpoolctl.threadpool_info()[0]['num_threads'])"
    )
    run(project, [project.chapter("01-a", code)])
    executed = project.home / "notebooks/01-a.ipynb"
    assert read_notebook(executed).cells[-1].outputs[0].text == (
        f"{sys.executable} {project.home} 1\n"
    )
    assert project.notebooks.name not in executed.read_text()


def test_long_chapters_start_first_and_the_scorecard_last(project):
    chapters = [project.chapter(name) for name in ("01-a", "06-b", "08-c", "10-d")]
    order = [line.split()[1] for line in run(project, chapters, workers=1)]
    assert order == ["06-b", "01-a", "10-d", "08-c"]


def test_a_failure_names_its_cell_and_ends_the_other_kernels(project):
    fail = (
        "import os, time\nwhile not os.path.exists('pid'): time.sleep(0.05)",
        "from analysis import DataError\nraise DataError('row 3 is NaN')",
    )
    chapters = [project.chapter("01-a", *fail), project.chapter("02-b", WAIT.format(""))]
    with pytest.raises(BuildError) as failure:
        run(project, chapters)
    assert str(failure.value) == (
        "01-a.ipynb, cell 4 (from analysis import DataError) failed:\nrow 3 is NaN"
    )
    assert not psutil.pid_exists(int((project.home / "pid").read_text()))


@pytest.mark.parametrize(
    ("code", "message"),
    [("1 / 0", "(?s)Traceback.*ZeroDivisionError"), ("import os; os._exit(1)", "Kernel died")],
)
def test_other_failures_are_told_in_full(project, code, message):
    with pytest.raises(BuildError, match=message) as failure:
        run(project, [project.chapter("01-a", code)])
    assert str(failure.value).startswith(f"01-a.ipynb, cell 3 ({code})")
    assert "\x1b" not in str(failure.value)


def test_an_interruption_names_its_cell_and_ends_the_kernel(project, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    press_ctrl_c = f"os.kill({os.getpid()}, {signal.SIGINT.value})"
    with pytest.raises(KeyboardInterrupt, match=r"01-a\.ipynb, cell 3"):
        run(project, [project.chapter("01-a", WAIT.format(press_ctrl_c))])
    assert not psutil.pid_exists(int((project.home / "pid").read_text()))
