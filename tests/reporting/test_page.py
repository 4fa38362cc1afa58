import json
from html.parser import HTMLParser

import getdist
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table as AstropyTable
from markdown_it import MarkdownIt

from analysis.reporting import page as module
from analysis.reporting.items import Column, Sampled, Table
from analysis.reporting.page import Page
from analysis.reporting.posterior import write_chains
from analysis.reporting.text import measured, plain
from analysis.studies.posterior import marginalised

HOSTILE = r"<script>x</script> [a](b) *b* `c` $x$ {y} 50% _z_ \input{f} & #1.csv"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_RESULTS", str(tmp_path))
    shown = []
    monkeypatch.setattr(module, "display", lambda bundle, raw: shown.extend(bundle.values()))
    return lambda **parameters: (Page.open("chapter", parameters), shown)


def text_and_tags(markup):
    text, tags, parser = [], set(), HTMLParser()
    parser.handle_data, parser.handle_starttag = text.append, lambda tag, _: tags.add(tag)
    parser.feed(markup)
    return "".join(text), tags


def test_users_text_stays_text_in_markdown():
    text, tags = text_and_tags(MarkdownIt().render(plain(HOSTILE)))
    assert (text.strip(), tags) == (HOSTILE, {"p"})


def test_a_table_keeps_its_text_numbers_and_units_in_every_format(opened):
    page, shown = opened()
    frame = pd.DataFrame({"name": [HOSTILE], "H0": [-67.123456789]})
    columns = [Column("name", "χ²"), Column("H0", "H₀", "km / (Mpc s)", ".1f")]
    page.show(Table("t", "Table", HOSTILE, frame, columns))
    text, tags = text_and_tags(shown[0])
    assert text.count(HOSTILE) == 2
    assert "script" not in tags
    numbers = AstropyTable.read(page.folder / "t.ecsv")
    assert (numbers["name"][0], numbers["H0"][0]) == (HOSTILE, -67.123456789)
    assert numbers["H0"].unit == "km/(s Mpc)"
    latex = (page.folder / "t.tex").read_text().replace(r"\hskip0pt plus1pt{}", "")
    assert latex.isascii()
    assert r"\input" not in latex
    assert r"\$x\$ \{y\} 50\% \_z\_" in latex
    assert "?" not in latex


def test_getdist_reads_a_chain(opened):
    page, _ = opened()
    values = np.random.default_rng(0).normal(70, 2, 500)
    path = page.chain("chain", {"H0": Sampled(values, "H_0")})
    samples = getdist.loadMCSamples(str(path.with_suffix("")), no_cache=True)
    assert samples.mean("H0") == pytest.approx(values.mean())


def test_getdist_sees_a_posterior_that_its_prior_cuts_as_a_limit(opened, cc):
    page, _ = opened(kernels="m52")
    write_chains(page, marginalised(cc, page.settings))
    samples = getdist.loadMCSamples(str(page.folder / "cc-m52"), no_cache=True)
    assert (samples.ranges.getLower("length"), samples.ranges.getUpper("length")) == (0, 5)
    at_95 = samples.getMargeStats().parWithName("amplitude").limits[1]
    assert at_95.onetail_lower
    assert at_95.lower == pytest.approx(79, abs=4)


def test_a_rerun_drops_its_stale_files_and_keeps_the_users(opened):
    page, _ = opened()
    for name in ("kept", "stale", "edited"):
        page.write(name, "1")
    page.close()
    (page.folder / "edited").write_text("mine")
    (page.folder / "notes").write_text("mine")
    opened()[0].write("of a run that failed", "1")
    page, _ = opened()
    page.write("kept", "2")
    assert (page.folder / "stale").exists()  # until this run has succeeded
    page.close()
    assert {path.name for path in page.folder.glob("[!.]*")} == {
        *("kept", "edited", "notes", "record.json")
    }


def test_the_record_names_what_made_the_page(opened, cc):
    page, _ = opened(seed="7", cc_data="cc31", unrelated=1)
    page.data("cc")
    page.close()
    record = json.loads((page.folder / "record.json").read_text())
    assert record["parameters"] == {"seed": 7, "cc_data": "cc31"}
    assert record["data"]["cc"]["sha256"] == cc.checksum
    assert record["versions"]["numpy"] == np.__version__


def test_a_stand_in_is_announced_but_a_named_set_is_not(opened, monkeypatch, tmp_path):
    monkeypatch.delenv("HUBBLE_GP_DATA", raising=False)
    _, shown = opened(sn_data="union3")
    assert shown == []
    opened(sn_data=None)
    assert "union3" in shown[0]


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (67.43, 4.74, "67.4 ± 4.7"),
        (-0.4512, 0.123, "−0.45 ± 0.12"),
        (2.2e-18, 1.5e-19, "2.2e-18 ± 1.5e-19"),
    ],
)
def test_a_value_is_rounded_to_its_error(value, error, text):
    assert measured(value, error) == text
