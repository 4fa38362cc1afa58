"""The built book's exports, and the README's account of them."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import analysis as hg
from analysis.plotting.latex import latex_table

pytestmark = pytest.mark.browser

DOCUMENT = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n%s\\end{document}"


def complaints(tables, folder):
    """What pdflatex says against these tables, each set on a page of the article class."""
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdflatex is not on the path.")
    pages = "".join(
        f"\\typeout{{Table: {name}}}{text}\\clearpage\n" for name, text in tables.items()
    )
    (folder / "all.tex").write_text(DOCUMENT % pages, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "all.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True).stdout.decode(errors="replace")
    parts = re.split(r"(?m)^Table: (.*)", log)
    assert parts[1::2] == list(tables)
    faults = (re.findall(r"(?m)^(?:!|Overfull|.*too large).*", part) for part in parts[2::2])
    return {name: found for name, found in zip(tables, faults, strict=True) if found}


def test_every_table_compiles_and_fits_the_page(site, tmp_path):
    files = sorted(site.glob("results/*/*.tex"))
    tables = {f"{f.parent.name}/{f.name}": f.read_text(encoding="utf-8") for f in files}
    assert len(tables) > 15
    assert complaints(tables, tmp_path) == {}


def test_a_users_long_and_odd_names_fit_too(tmp_path):
    name = r"[my]_very_long_file_NAME_of_CHRONOMETERS_with_50%_&_$x$_\input{f}_#1_é.csv"
    head, numbers = [f"χ², model {n}" for n in range(5)], ["−1402.9"] * 5
    cells = [[["Data", *head], [name, *numbers], ["*", *numbers]]]
    tables = {
        "odd": latex_table(cells, [False, *[True] * 5], f"The fit to {name}."),
        "too wide": r"\noindent\mbox{" + "wide " * 30 + "}",
    }
    assert list(complaints(tables, tmp_path)) == ["too wide"]


def test_a_comparison_fits_a_journals_column(cc, catalogue_set, tmp_path):
    sn, bao = catalogue_set("union3"), catalogue_set("desi-dr2")
    fits = {
        "Chronometers, Union3 & DESI": hg.reconstruct(cc, sn, bao),
        "the same, curved": hg.reconstruct(cc, sn, bao, model="w0wa", curvature=True),
        "50% of_it": hg.reconstruct(sn, bao),
        "chronometers": hg.reconstruct(cc),
    }
    table = r"\columnwidth=240pt\hsize=240pt " + hg.compare(fits).to_latex("Four fits.")
    assert complaints({"comparison": table}, tmp_path) == {}


def test_the_readme_quotes_the_scorecard(site):
    rows = json.loads((site / "results/scorecard.json").read_bytes())
    tally = Counter(row["verdict"] for row in rows)
    if tally["not run"]:
        pytest.skip("This book lacks the paper's data or settings.")
    readme = " ".join((Path(__file__).parents[2] / "README.md").read_text("utf-8").split())
    line = re.search(r"Of 17 claims\*\*, (.*?)\.", readme)[1]
    quoted = re.findall(r"(\d+) (?:is|are) (.+?)(?:,| and|$)", line)
    assert {verdict: int(count) for count, verdict in quoted} == tally
