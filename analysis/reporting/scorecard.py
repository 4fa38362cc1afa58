"""Chapter 8: the verdicts, as cards and as files."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from analysis.reporting.items import Column, Table
from analysis.reporting.page import Page, as_html
from analysis.studies.claims import NOT_RUN, VERDICTS, Judgement


def _card(row: Judgement) -> str:
    chapter, anchor = row.figure.split("#")
    label = anchor.replace("-", " ").capitalize() if "-" in anchor else "Figure"
    found = "" if row.verdict == NOT_RUN else f"<br>Found: {as_html(row.found)}"
    return (
        f'<li class="hg-claim" data-verdict="{row.verdict}" id="claim-{row.id}">'
        f"<p><strong>{row.id}. {as_html(row.claim)}</strong></p>"
        f'<p><span class="hg-verdict">{row.verdict}</span> {as_html(row.reason)}</p>'
        f"<p>Published: {as_html(row.published)}.{found} "
        f'<a href="{chapter}.html#{anchor}">{label}</a></p></li>'
    )


def cards(rows: Sequence[Judgement]) -> str:
    """The claims and their verdicts as HTML, the failed ones first."""
    ordered = sorted(rows, key=lambda row: VERDICTS.index(row.verdict))
    return f'<ul class="hg-claims">{"".join(map(_card, ordered))}</ul>'


def write(page: Page, rows: Sequence[Judgement]) -> str:
    """Write the verdicts as JSON and as a table; return HTML links."""
    records = [asdict(row) for row in rows]
    text = json.dumps(records, indent=2, ensure_ascii=False)
    (page.folder.parent / "scorecard.json").write_text(text, encoding="utf-8")
    link = page.link(page.write("scorecard.json", text))
    columns = [
        Column("id", "No.", format="d"),
        Column("claim", "Claim"),
        Column("verdict", "Verdict"),
    ]
    table = Table("scorecard", "Scorecard", "The paper's claims.", pd.DataFrame(records), columns)
    links = f'<a href="{link}">JSON</a> · {page.export(table)}'
    return f'<p class="hg-record">The scorecard: {links}</p>'
