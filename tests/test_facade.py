import subprocess
import sys


def test_importing_the_package_leaves_the_slow_libraries_alone():
    code = "import sys, analysis as hg; hg.fit, hg.evidence, hg.load; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "analysis.inference.fit" in loaded
    assert not {"pandas", "astropy", "matplotlib", "pyabc", "pygad", "GPy"} & set(loaded)
