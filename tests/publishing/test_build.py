"""The commands from end to end, on tiny notebooks."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from bs4 import BeautifulSoup

from analysis.cli import main
from analysis.datasets import load

CELL = 'seed = 1  # the seed\ncc_data = "cc31"  # chronometers\nsn_data = None  # supernovae'
JOINT = 'cc_data = "cc33"\nsn_data = "union3"\nbao_data = "desi-dr2"\nmore_data = []'
JOINT += "\ndistance_data = None\ncmb_data = None\ncheck_coverage = True"
EXPORT = """import os, pathlib
folder = pathlib.Path(os.environ["HUBBLE_GP_RESULTS"], {!r})
folder.mkdir()
_ = (folder / {!r}).write_text({})"""
FIGURE = """html = '<figure id="figure-1"><a href="02-b.html#table-1">b</a></figure>'
display({"text/html": html}, raw=True)"""
ODD_NAME = "it's <i id=odd> ``` {{ 1 }} $(x) é.csv"


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_the_book(project, monkeypatch, capsys):
    monkeypatch.delenv("HUBBLE_GP_DATA", raising=False)
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(project.home / "empty"))
    (project.home / ODD_NAME).write_text("z,H,sigma\n0.1,70,5\n0.5,90,6\n1,120,9\n1.5,160,15\n")
    export = EXPORT.format("01-a", "summary.md", "f'Seed {seed + 1}, {open(cc_data).read(3)}'")
    project.chapter("01-a", export, FIGURE, parameters=CELL, prose="See [it](#figure-1).")
    front = "# Front\n[There](01-a.html#figure-1)\n```{include} results/01-a/summary.md\n```"
    (project.book / "index.md").write_text(front)
    (project.book / "_toc.yml").write_text("format: jb-book\nroot: index\nchapters: [file: 01-a]")
    config = yaml.safe_load((project.book / "_config.yml").read_text())
    config["repository"]["url"] = "https://github.com/a/b"
    (project.book / "_config.yml").write_text(yaml.safe_dump(config))

    typed = ["-p", "seed", "7", "-p", "cc_data", ODD_NAME]
    assert main(["book", "--strict", "--out", "my {book}", *typed]) == 0, capsys.readouterr().err

    assert "union3 stands in" in "".join(capsys.readouterr().out.splitlines()[-3:])
    html = project.home / "my {book}/html"
    assert "Seed 8, z,H" in page(html / "index.html").article.text
    assert (html / "results/01-a/summary.md").is_file()
    chapter = page(html / "01-a.html").article
    assert page(html / "index.html").find("a", string="There")["href"] == "01-a.html#figure-1"
    assert chapter.find("a", string="it")["href"] == "#figure-1"
    assert chapter.text.count("seed = ") == 1
    assert chapter.find(id="odd") is None
    values, command = (block.text for block in chapter.select(".hg-run details pre"))
    assert values.splitlines()[:2] == [
        "seed = 7  # the seed",
        f"cc_data = {ODD_NAME!r}  # chronometers",
    ]
    assert shlex.split(command) == ["hubble-gp", "run", "01-a", *typed]
    notebook, source, _ = (link["href"] for link in chapter.select(".hg-buttons a"))
    assert (html / notebook).read_bytes() == (html.parent / "notebooks/01-a.ipynb").read_bytes()
    assert source == "https://github.com/a/b/blob/main/notebooks/01-a.ipynb"


def test_chapters_keep_to_the_stand_in_that_the_build_chose(project, monkeypatch):
    monkeypatch.delenv("HUBBLE_GP_OFFLINE")
    monkeypatch.setattr("analysis.publishing.build.book_supernovae", lambda: load("union3"))
    source = "from analysis.datasets.downloads import offline\nassert offline()"
    project.chapter("01-a", source, parameters="sn_data = None  # supernovae")
    assert main(["run", "01-a"]) == 0


def test_a_report_stands_alone_and_outlives_a_failed_run(project, capsys):
    name = "10-expansion-history"
    summary = "f'{cc_data} {sn_data} {more_data} {os.environ[\"HUBBLE_GP_WORKERS\"]}'"
    prose = (
        "See {doc}`09-other`, [that](02-other.ipynb), [x](03.html#y) and {cite:t}`bernardo2021`."
    )
    export = EXPORT.format(name, "summary.txt", summary)
    project.chapter(name, export, FIGURE, parameters=JOINT, prose=prose)
    command = [
        "reconstruct",
        "cc31",
        "desi-dr2",
        "more.csv",
        "--out",
        ".",
        "--workers",
        "3",
        "--strict",
    ]

    Path("more.csv").write_text("z,H,sigma\n0.5,90,10\n")
    assert main(command) == 0, capsys.readouterr().err

    printed = capsys.readouterr().out
    assert printed.index("H0 = ") < printed.index("Running")
    assert Path("results", name, "summary.txt").read_text() == "cc31 None ['more.csv'] 3"
    report = page(project.home / "html/index.html")
    assert "Bernardo" in report.select_one("#references").text
    assert "github.com" not in str(report.article)
    footer = report.select_one(".bd-footer-content").text
    assert f"hubble-gp {version('hubble-gp')}" in footer
    assert "developers" not in footer
    for link in report.select("article a[href]:not([download], [href^='http'])"):
        assert report.find(id=link["href"][1:]), link

    before = (project.home / "html/index.html").read_bytes()
    project.chapter(name, "1 / 0", parameters=JOINT)
    assert main(command) == 1
    assert f"{name}.ipynb, cell 3" in capsys.readouterr().err
    assert (project.home / "html/index.html").read_bytes() == before


PAGE = """from analysis.reporting.items import Column, Table
from analysis.reporting.page import Page
import pandas as pd
page = Page.open("03-tables", globals())
page.show(Table(f"table-{seed}", "Table", "σ(H₀)", pd.DataFrame({"a": ["χ²"]}), [Column("a", "a")]))
page.close()"""


def test_a_renamed_copy_has_results_of_its_own(project, capsys):
    shutil.copy(project.chapter("03-tables", PAGE).path, "tables.ipynb")
    for run in (["03"], ["tables.ipynb", "-p", "seed", "2"], ["tables.ipynb", "-p", "seed", "3"]):
        assert main(["run", *run, "--out", "shared"]) == 0, capsys.readouterr().err
    out = project.home / "shared"
    tables = {path.relative_to(out / "results").as_posix() for path in out.glob("results/*/*.tex")}
    assert tables == {"03-tables/table-1.tex", "tables/table-3.tex"}
    for name in ("03-tables", "tables"):
        links = page(out / f"html/{name}.html").select("article a[href]")
        assert len(links) > 3
        assert all((out / "html" / link["href"].partition("#")[0]).exists() for link in links)


def test_a_locale_without_greek_letters(project):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-c", "import sys, analysis.cli as c; sys.exit(c.main())"]
    options = {"env": os.environ | ascii_only, "check": True, "stdout": subprocess.PIPE}
    subprocess.run([*command, "run", project.chapter("03-tables", PAGE).path], **options)
    written = project.home / "_build/03-tables/results/03-tables/table-1.ecsv"
    assert "χ²" in written.read_text(encoding="utf-8")
    assert "²" in subprocess.run([*command, "data"], **options).stdout.decode()


@pytest.mark.parametrize(
    "arguments", [["book", "-p", "sead", "1"], ["run", "1", "-p", "seed", "x"], ["run", "99"]]
)
def test_a_refusal_leaves_no_trace(project, arguments, capsys):
    project.chapter("01-a", "open('ran', 'w')")
    assert main(arguments) == 2
    assert "Traceback" not in capsys.readouterr().err
    assert list(project.home.iterdir()) == []
