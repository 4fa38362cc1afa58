"""The real notebooks, cell by cell in this process, on other data and settings than the paper's."""

import re

import nbformat
import numpy as np
import pytest

from analysis.common.paths import NOTEBOOKS
from analysis.reporting import exports
from analysis.reporting import page as page_module

QUICK = {
    "abc_runs": 1,
    "abc_population": 60,
    "abc_generations": 2,
    "ga_runs": 2,
    "ga_other_runs": 1,
    "ga_population": 30,
    "ga_generations": 3,
    "mocks": 10,
    "sn_data": "union3",
}
CASES = {
    "cc33": {"cc_data": "cc33"},
    "a table of E(z)": {"cc_data": "my_e$z.csv", "kernels": "m52", "prior_scale": "log-uniform"},
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("chapter", sorted(NOTEBOOKS.glob("0[1-8]*.ipynb")), ids=lambda p: p.stem)
def test_a_chapter_runs_on_other_data(chapter, case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    z = np.linspace(0.1, 1.5, 12)
    values = np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + np.random.default_rng(0).normal(0, 0.05, 12)
    np.savetxt("my_e$z.csv", np.c_[z, values, 0 * z + 0.05], "%g", ",", header="z,E,sigma")
    said = []
    monkeypatch.setattr(page_module, "display", lambda bundle, raw: said.append(bundle))

    def draw(plot, folder):  # writing the PDF too would double the time
        plot.figure.savefig(path := folder / f"{plot.name}.svg")
        return path

    monkeypatch.setattr(exports, "write_figure", draw)
    namespace = {}
    for cell in nbformat.read(chapter, as_version=4).cells:
        if cell.cell_type == "code":
            assert cell.outputs == []
            exec(cell.source, namespace)
            if "parameters" in cell.metadata.get("tags", []):
                namespace |= {k: v for k, v in (QUICK | CASES[case]).items() if k in namespace}

    prose = " ".join(bundle.get("text/markdown", "") for bundle in said)
    assert prose
    assert not re.search(r"\b(nan|inf|cc31|pantheon)\b", prose)
    assert (tmp_path / "results" / chapter.stem / "record.json").exists()
    if case != "cc33":
        assert "km/s" not in prose.replace("\\", "")
