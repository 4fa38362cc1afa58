"""The real notebooks, cell by cell in this process, on other data and settings than the paper's."""

import json
import re

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from IPython.display import display

import analysis as hg
from analysis.common.paths import NOTEBOOKS
from analysis.publishing.pages import is_folded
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
    "rough_mocks": 10,
    "sn_data": "union3",
    "sn_sets": ["union3"],
}
CASES = {
    "cc33": {"cc_data": "cc33"},
    "a table of E(z)": {"cc_data": "my_e$z.csv", "kernels": "m52", "prior_scale": "log-uniform"},
}
# Where both sides are random: three times the scatter of their difference. Else, the last digit.
SCATTER = {"04": 0.07, "05": 0.09, "09": 0.21, "13": 0.04}


def cells(number):
    (path,) = NOTEBOOKS.glob(f"{number}-*.ipynb")
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run some cells with these parameters, and return the prose."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    monkeypatch.delenv("HUBBLE_GP_DATA")
    z = np.linspace(0.1, 1.5, 12)
    values = np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + np.random.default_rng(0).normal(0, 0.05, 12)
    np.savetxt("my_e$z.csv", np.c_[z, values, 0 * z + 0.05], "%g", ",", header="z,E,sigma")
    said = []
    monkeypatch.setattr(page_module, "display", lambda bundle, raw: said.append(bundle))
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", plt.close)

    def draw(plot, folder):  # writing the PDF too would double the time
        plot.figure.savefig(path := folder / f"{plot.name}.svg")
        return path

    monkeypatch.setattr(exports, "write_figure", draw)

    def run(cells, **parameters):
        namespace = {}
        for cell in cells:
            exec(cell.source, namespace)
            if "parameters" in cell.metadata.get("tags", []):
                namespace |= {k: v for k, v in (QUICK | parameters).items() if k in namespace}
        return " ".join(" ".join(one.get("text/markdown", "") for one in said).split())

    return run


def assert_both_ways_agree(printed, number):
    lines = (re.search(f"{way}:(.*)", printed)[1] for way in ("By hand", "Library"))
    ours, theirs = (re.findall(r"-?\d+\.\d*", line) for line in lines)
    assert ours
    for a, b in zip(ours, theirs, strict=True):
        last_digit = 1.01 * 10.0 ** -max(len(text.partition(".")[2]) for text in (a, b))
        assert float(a) == pytest.approx(float(b), abs=SCATTER.get(number, last_digit))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("number", [f"0{n}" for n in range(1, 9)])
def test_a_chapter_runs_on_other_data(number, case, run, tmp_path):
    prose = run(cells(number), **CASES[case])
    assert prose
    assert not re.search(r"\b(nan|inf|cc31|pantheon)\b", prose)
    assert list(tmp_path.glob(f"results/{number}-*/record.json"))
    if case != "cc33":
        assert "km/s" not in prose.replace("\\", "")


def test_a_whole_notebook_as_a_script_prints_sentences_and_tables(run, monkeypatch, capsys):
    monkeypatch.setattr(page_module, "display", display)
    run(cells("03"))
    printed = capsys.readouterr().out
    assert "Table 2\n" in printed
    assert "has the highest" in printed
    assert "text/" not in printed


def test_a_kernel_that_pins_the_origin_keeps_its_name(run):
    prose = run(cells("02"), kernels=["linear*m52", "rbf"], sn_data="union3")
    assert "LINEAR\\*M52 pins" in prose
    assert not re.search(r"\b(nan|inf)\b", prose)


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05", "06", "07", "09", "10", "12"])
def test_the_open_cells_are_a_script_in_which_numpy_and_the_library_agree(number, run, capsys):
    assert run([cell for cell in cells(number) if not is_folded(cell)], ladder_sets=[]) == ""
    assert_both_ways_agree(capsys.readouterr().out, number)


def test_the_chapter_on_coverage(run):
    prose = run(cells("09"), cc_data="cc33", kernels="m72")
    assert "the optimised `m72`" in prose
    assert not re.search(r"\b(nan|inf)\b", prose)


def test_the_report_quotes_its_fit_and_records_its_data(run, tmp_path):
    prose = run(cells("10"), sn_data=None, more_data=["union3"], check_coverage=False)
    sets = [hg.load(name) for name in ("cc33", "desi-dr2", "union3")]
    h0 = hg.reconstruct(*sets).h0
    assert f"{(73.04 - h0.mean) / np.hypot(1.04, h0.std):.1f}σ from SH0ES" in prose
    assert "22 spline nodes" in prose
    record = json.loads((tmp_path / "results/10-expansion-history/record.json").read_bytes())
    checksums = {key: one["sha256"] for key, one in record["data"].items()}
    assert checksums == dict(
        zip(("cc", "bao", "more_data[0]"), (s.checksum for s in sets), strict=True)
    )


def test_the_report_takes_a_prior_on_matter_if_its_model_can(run):
    given = {"omega_m_prior": [0.25, 0.002], "sn_data": None, "check_coverage": False}
    sets = hg.load("cc33"), hg.load("desi-dr2")
    q0 = hg.reconstruct(*sets, model="lcdm", omega_m_prior=(0.25, 0.002)).q0
    assert f"q_0 = {q0.latex()}" in run(cells("10"), model="lcdm", **given)


def test_the_report_gives_no_h0_without_a_scale(run):
    prose = run(cells("10"), cc_data=None, bao_data=None, check_coverage=False)
    assert "H_0 =" not in prose
    assert "q_0 =" in prose


def test_the_report_compares_no_other_units_with_planck(run):
    prose = run(cells("10"), cc_data="my_e$z.csv", sn_data=None, bao_data=None)
    assert "cannot be compared" in prose
    assert "At its worst in this table" in prose
    assert "my_e$z" not in prose  # the name is not read as maths


def test_the_chapter_on_geometry_does_without_what_cannot_be_had(run, tmp_path):
    prose = run(cells("12"), sn_sets=["union3", "des-dovekie"])
    assert "does without `des-dovekie`" in prose
    assert "the value that SH0ES publishes" in prose
    (record,) = tmp_path.glob("results/12-*/record.json")
    assert list(json.loads(record.read_bytes())["data"]) == ["cc", "bao", "cmb", "sn_sets[union3]"]


def test_a_chapter_with_none_of_its_supernovae_says_where_to_put_them(run):
    with pytest.raises(hg.DataError, match=r"Pantheon.+\.dat"):
        run(cells("12"), sn_sets=["pantheon-plus"])


def test_the_open_cells_follow_the_kernels(run, capsys):
    run([cell for cell in cells("07") if not is_folded(cell)], kernels=["rq", "m32", "m92"])
    printed = capsys.readouterr().out
    assert "Kernels: m32 m92" in printed
    assert_both_ways_agree(printed, "07")


def test_the_open_cells_on_dark_energy_are_a_script(run, capsys):
    assert run([cell for cell in cells("11") if not is_folded(cell)]) == ""
    (p, log_b), (their_p, their_log_b) = re.findall(
        r"p = (\S+), ln B = (\S+)", capsys.readouterr().out
    )
    scatter = (float(p) / 10_000) ** 0.5  # of a count among that many mocks
    assert float(p) == pytest.approx(float(their_p), abs=4 * scatter)
    assert float(log_b) == pytest.approx(float(their_log_b), abs=0.11)


def test_the_chapter_on_the_search(run, capsys):
    prose = run(cells("13"), cc_data="cc33", search_kernels="linear, m52", max_parts=1)
    assert "all 2 structures" in prose
    assert not re.search(r"\b(nan|inf|cc31|pantheon)\b", prose)
    assert_both_ways_agree(capsys.readouterr().out, "13")
