import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import analysis as hg


def test_importing_the_package_leaves_the_slow_libraries_alone():
    code = "import sys, analysis as hg; hg.fit, hg.evidence, hg.load; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "analysis.inference.fit" in loaded
    assert not {"pandas", "astropy", "matplotlib", "pyabc", "pygad", "GPy"} & set(loaded)


def test_a_type_checker_knows_the_signatures(tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import analysis as hg\n"
        "history = hg.reconstruct(hg.load('cc31'), curvature=True)\n"
        "error: float = history.omega_k.std\n"
        "history.derive(lambda u: u.dH / u.H, [0, 1]).envelope(2)\n"
        "hg.fit(hg.load('cc31'), kernal='m52')\n"
    )
    options = ["--follow-imports=silent", "--ignore-missing-imports", "--no-error-summary"]
    found = subprocess.run([sys.executable, "-m", "mypy", *options, script], capture_output=True)
    (error,) = [line for line in found.stdout.decode().splitlines() if ": error:" in line]
    assert 'mine.py:5: error: Unexpected keyword argument "kernal"' in error
    assert (Path(hg.__file__).parent / "py.typed").exists()


@pytest.mark.parametrize("name", [n for n in hg.__all__ if inspect.isfunction(getattr(hg, n))])
def test_a_public_function_lists_its_parameters_and_has_an_example(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(function := getattr(hg, name))
    listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^([\\*\w, ]+) : ", text)))
    assert set(inspect.signature(function).parameters) <= set(listed)
    example = doctest.DocTestParser().get_doctest(text, dict(function.__globals__), name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
