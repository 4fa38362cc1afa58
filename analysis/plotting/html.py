"""Results as tables in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(
    caption: str,
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    notes: Iterable[str] = (),
) -> str:
    """A table with its cautions below it. Everything given is plain text, and stays so."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>'
        f"<table><thead>{row('th', headings)}</thead>"
        f"<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
        f"{''.join(f'<p><b>Note.</b> {escape(note)}</p>' for note in notes)}</div>"
    )
