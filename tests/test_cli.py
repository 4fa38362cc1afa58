import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import analysis as hg
from analysis.cli import main
from analysis.datasets import describe


def test_help_imports_nothing_heavy():
    code = "import sys, analysis.cli as c; c._parser().format_help(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "analysis.cli" in modules
    assert not {"numpy", "pandas", "papermill", "pydantic", "sphinx"} & set(modules)


def test_data_lists_the_catalogue(capsys):
    assert main(["data"]) == 0
    listing = capsys.readouterr().out
    assert "cc31" in listing
    assert "des-dovekie" in listing


def test_a_misspelt_file_name_gets_a_suggestion(tmp_path, capsys):
    (tmp_path / "rates.csv").touch()
    assert main(["data", str(tmp_path / "rates.cvs")]) == 2
    assert "Did you mean 'rates.csv'?" in capsys.readouterr().err


def test_data_passes_its_options_on(tmp_path, capsys):
    path = tmp_path / "table.csv"
    path.write_text("a,H,b\n0.1,70,5\n0.3,80,5\n0.5,90,6\n1.0,120,9\n1.2,130,9\n1.5,160,15\n")
    options = ["--kind", "hubble", "--columns", "z=a", "error=b", "--z-max", "1.3"]
    assert main(["data", str(path), *options]) == 0
    expected = describe(str(path), kind="hubble", columns={"z": "a", "error": "b"}, z_max=1.3)
    assert capsys.readouterr().out == expected + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "unoin3"], "Did you mean 'union3'?"),
        (["data", "--z-max", "1"], "name a data set"),
        (["reconstruct", "cc31", "-p", "sn_data", "union3"], "as DATA"),
        (["reconstruct", "cc31", "--model", "w0-wa"], "Did you mean 'w0wa'?"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "COMMAND"),
        (["book", "--workers", "0"], "whole number from 1"),
        (["reconstruct", "cc31", "--coverage", "--no-report"], "not allowed with"),
        (["data", "x", "--columns", "z"], "ROLE=NAME"),
    ],
)
def test_bad_usage_gets_a_message(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "words", "stored"),
    [
        (
            "e-of-z.txt",
            "--correlation e-of-z-correlation.txt",
            'correlation = "e-of-z-correlation.txt"',
        ),
        (
            "bao-type-codes.txt",
            "--quantity 3=DV/rd 7=rd/DV",
            'quantity = {3 = "DV/rd", 7 = "rd/DV"}',
        ),
        ("h-asymmetric.csv", "--asymmetric larger", 'asymmetric = "larger"'),
        ("h-sheet.xlsx", "--sheet S", 'sheet = "S"'),
        (
            "bao-fiducial.dat",
            "--fiducial-rd 147.5 --covariance bao-fiducial-cov.txt",
            'fiducial_rd = 147.5\ncovariance = "bao-fiducial-cov.txt"',
        ),
        (
            "sirens-gpc.dat",
            "--kind distance --quantity DL --unit Gpc",
            'kind = "distance"\nquantity = "DL"\nunit = "Gpc"',
        ),
    ],
)
def test_the_command_and_toml_take_the_same_options(
    name, words, stored, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parent / "datasets/inputs/field", tmp_path / "f")
    )
    Path("options.toml").write_text(f'source = "{name}"\n{stored}')
    assert main(["data", name, *words.split()]) == 0
    assert capsys.readouterr().out == describe("options.toml") + "\n"


def test_reconstruct_prints_the_numbers_and_the_significance(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = ["desi-dr2", "planck-early", "union3"]
    assert main(["reconstruct", *names, "--model", "lcdm", "--curvature", "--no-report"]) == 0
    printed, sets = capsys.readouterr().out, [hg.load(name) for name in names]
    assert f"omega_k = {hg.reconstruct(*sets, model='lcdm', curvature=True).omega_k}" in printed
    assert hg.lcdm_test(*sets, curvature=True).summary in printed
    assert "compression is weaker" in printed
    assert list(tmp_path.iterdir()) == []


def test_a_prior_on_matter_reaches_a_model_that_fits_it(capsys):
    options = ["--model", "lcdm", "-p", "omega_m_prior", "[0.35, 0.001]", "--no-report"]
    assert main(["reconstruct", "cc31", *options]) == 0
    found = hg.reconstruct(hg.load("cc31"), model="lcdm", omega_m_prior=(0.35, 0.001))
    assert f"omega_m = {found.omega_m}" in capsys.readouterr().out
