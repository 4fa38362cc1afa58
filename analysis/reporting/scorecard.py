"""Chapter 8: the verdicts, and their summary for the front page."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from html import escape

import pandas as pd

from analysis.reporting.items import Column, Table
from analysis.reporting.page import Page, as_html
from analysis.reporting.text import listing
from analysis.studies.claims import NOT_RUN, VERDICTS, Judgement


def summary(rows: Sequence[Judgement]) -> str:
    """How many claims got each verdict, and the chief caveats."""
    counts = Counter(row.verdict for row in rows)
    parts = [
        f"**{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {verdict}**"
        for verdict in VERDICTS
        if counts[verdict]
    ]
    headlines = [row.headline for row in rows if row.headline]
    if counts[NOT_RUN]:
        headlines.insert(0, "Those need the paper's own data and settings, which this run lacks.")
    return " ".join([f"Of the paper's {len(rows)} claims, {listing(parts)}.", *headlines])


def _card(row: Judgement) -> str:
    chapter, anchor = row.figure.split("#")
    label = anchor.replace("-", " ").capitalize() if "-" in anchor else "Figure"
    caveat = f" <em>{as_html(row.caveat)}</em>" if row.caveat else ""
    return (
        f'<li class="hg-claim hg-verdict-{VERDICTS.index(row.verdict)}" id="claim-{row.id}">'
        f"<p><strong>{row.id}. {as_html(row.claim)}</strong></p>"
        f'<p><span class="hg-verdict">{escape(row.verdict)}</span>{caveat}</p>'
        f"<p>Published: {as_html(row.published)}.<br>Found: {as_html(row.found)} "
        f'<a href="{chapter}.html#{anchor}">{label}</a></p></li>'
    )


def cards(rows: Sequence[Judgement]) -> str:
    """The claims and their verdicts, as HTML."""
    return f'<ul class="hg-claims">{"".join(map(_card, rows))}</ul>'


def write(page: Page, rows: Sequence[Judgement]) -> str:
    """Write the verdicts as JSON, as a table and as the front page's summary; return HTML links."""
    records = [asdict(row) for row in rows]
    text = json.dumps(records, indent=2, ensure_ascii=False)
    (page.folder.parent / "scorecard.json").write_text(text, encoding="utf-8")
    page.write("summary.md", summary(rows))
    columns = [
        Column("id", "No.", format="d"),
        Column("claim", "Claim"),
        Column("verdict", "Verdict"),
    ]
    table = Table("scorecard", "Scorecard", "The paper's claims.", pd.DataFrame(records), columns)
    return f'<p>The scorecard: <a href="results/scorecard.json">JSON</a> · {page.export(table)}</p>'
