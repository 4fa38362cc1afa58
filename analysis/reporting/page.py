"""A chapter's page: its parameters, its data, what it shows, and the record of its run."""

import json
import os
import platform
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from importlib.metadata import version
from inspect import cleandoc
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from IPython.display import display

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets import UnavailableError, book_supernovae, load
from analysis.datasets.catalogue import catalogue
from analysis.datasets.dataset import Dataset
from analysis.experiments.store import LIBRARIES, code_version
from analysis.plotting.style import use_style
from analysis.reporting import exports
from analysis.reporting.folder import ResultsFolder
from analysis.reporting.items import Plot, Sampled, Table
from analysis.reporting.text import listing, plain
from analysis.studies.settings import KINDS, SN_LISTS, Probe, Settings


def as_html(text: str) -> str:
    """Text for HTML. The class keeps MathJax from reading a user's dollar signs."""
    return f'<span class="tex2jax_ignore mathjax_ignore">{escape(text)}</span>'


class _Shown(dict[str, str]):
    """What a notebook shows, by its MIME type. Outside one, `display` prints this object."""

    def __init__(self, kind: str, content: str, printed: str) -> None:
        super().__init__({kind: content})
        self.printed = printed

    def __str__(self) -> str:
        return self.printed


@dataclass(frozen=True, repr=False)
class Page:
    """Shows things in a notebook, and writes the files behind them to `folder`."""

    chapter: str
    settings: Settings
    _results: ResultsFolder
    _data: dict[str, Dataset] = field(default_factory=dict)
    _chains: dict[str, list[Path]] = field(default_factory=dict)

    @classmethod
    def open(cls, chapter: str, namespace: dict[str, Any]) -> Self:
        """Check the parameters among a notebook's variables, and start its page.

        Papermill passes "7" or "[rbf, m52]" as text, so each variable is set to what it means.
        A list of supernova sets loses those whose files cannot be had.
        """
        given = {name: namespace[name] for name in Settings.model_fields if name in namespace}
        settings = Settings.checked(given)
        namespace |= {name: getattr(settings, name) for name in given}
        # The command names the notebook, so that a copy's results never replace the original's.
        name = os.environ.get("HUBBLE_GP_NOTEBOOK") or chapter
        folder = ResultsFolder(Path(os.environ.get("HUBBLE_GP_RESULTS") or "results") / name)
        use_style()
        page = cls(chapter, settings, folder)
        namespace |= {name: page._available(namespace[name]) for name in SN_LISTS if name in given}
        if "sn_sets" in given and not namespace["sn_sets"]:
            load(settings.sn_sets[0])  # whose error says which files to put where
        by_default = "sn_data" in given and settings.sn_data is None and "more_data" not in given
        if by_default and (name := page.data("sn").name) != "pantheon-binned":
            namespace["sn_data"] = name
            page.say(
                f"> **The supernovae on this page are `{name}`, not the paper's.** The Pantheon "
                "files could be neither found nor downloaded, so an embedded set stands in. "
                "`hubble-gp data pantheon-binned` says which files to put where."
            )
        return page

    @property
    def folder(self) -> Path:
        """Where this page's files are."""
        return self._results.path

    def data(self, probe: Probe) -> Dataset:
        """The data set that `cc_data`, `sn_data` or `bao_data` names."""
        source = getattr(self.settings, f"{probe}_data")
        if source is None and probe != "sn":
            raise DataError(f"This chapter needs data, so {probe}_data cannot be None.")
        if probe not in self._data:
            found = book_supernovae() if source is None else load(source, kind=KINDS[probe])
            self._data[probe] = found
        return self._data[probe]

    def _available(self, sources: Iterable[str]) -> list[str]:
        """Those of some data sets whose files can be had. The page says which cannot."""
        found, missing = [], []
        for source in sources:
            try:
                if source in catalogue():
                    catalogue()[source].fetch()
                found.append(source)
            except UnavailableError:
                missing.append(f"`{source}`")
        if missing:
            self.say(
                f"> **This page does without {listing(missing)}**, whose files could be neither "
                "found nor downloaded. `hubble-gp data NAME` says which files to put where."
            )
        return found

    def say(self, *paragraphs: str) -> None:
        """Show Markdown. Pass whatever a user wrote through `plain` first."""
        if text := "\n\n".join(map(cleandoc, filter(None, paragraphs))):
            display(_Shown("text/markdown", text, text), raw=True)

    def note(self, notes: Iterable[str]) -> None:
        """Show a result's cautions."""
        self.say(*(f"> **Note.** {plain(note)}" for note in notes))

    def html(self, markup: str, printed: str = "") -> None:
        """Show HTML; a script prints `printed`. Pass what a user wrote through `as_html` first."""
        display(_Shown("text/html", markup, printed or f"[See {self.folder}]"), raw=True)

    def export(self, item: Table) -> str:
        """Write the files of a figure or a table, and return HTML links to them."""
        files = {"numbers": exports.write_ecsv(item, self.folder)}
        if isinstance(item, Plot):
            files["PDF"] = exports.write_figure(item, self.folder)
            self._results.record(files["PDF"].with_suffix(".svg"))
        else:
            files["LaTeX"] = exports.write_latex(item, self.folder)
        self._results.record(*files.values())
        links = (f'<a href="{self.link(path)}">{text}</a>' for text, path in files.items())
        return f'<span class="hg-files">{" · ".join(links)}</span>'

    def show(self, item: Table) -> None:
        """Show a figure or a table, with its caption and links to its files."""
        caption = f"<strong>{as_html(item.title)}.</strong> {as_html(item.caption)} "
        caption += self.export(item)
        if isinstance(item, Plot):
            printed = f"{item.title}: {self.folder / item.name}.pdf"
            svg = b64encode((self.folder / f"{item.name}.svg").read_bytes()).decode()
            kind = "figure"
            body = f'<img src="data:image/svg+xml;base64,{svg}" alt="{escape(item.alt)}">'
        else:
            printed = f"{item.title}\n{exports.cells(item).to_string(index=False)}"
            kind, body = "table", f'<div class="hg-scroll">{_table_html(item)}</div>'
        body += f"<figcaption>{caption}</figcaption>"
        self.html(f'<figure class="hg-{kind}" id="{item.name}">{body}</figure>', printed)

    def link(self, path: Path) -> str:
        """The address of one of this page's files."""
        return quote(f"results/{self.folder.name}/{path.name}")

    def write(self, name: str, text: str) -> Path:
        """Write a text file among this page's files."""
        (path := self.folder / name).write_text(text, encoding="utf-8")
        self._results.record(path)
        return path

    def chain(
        self, name: str, columns: Mapping[str, Sampled], weights: Array | None = None
    ) -> Path:
        """Write draws as a GetDist chain. `close` links to it."""
        self._chains[name] = files = exports.write_chain(self.folder / name, columns, weights)
        self._results.record(*files)
        return files[0]

    def close(self, **data: Dataset | Mapping[str, Dataset]) -> None:
        """Record the parameters, the seed, the data's checksums and the packages' versions.

        `data` are the sets that the notebook loaded by itself: each one set, or several by label.
        """
        for key, sets in data.items():
            if isinstance(sets, Dataset):
                self._data[key] = sets
            else:
                self._data.update({f"{key}[{label}]": one for label, one in sets.items()})
        record = {
            "chapter": self.chapter,
            "parameters": self.settings.model_dump(mode="json", exclude_unset=True),
            "seed": self.settings.seed,
            "data": {k: {"name": d.name, "sha256": d.checksum} for k, d in self._data.items()},
            "code": code_version(),
            "versions": {"python": platform.python_version()}
            | {name: version(name) for name in ("hubble-gp", "matplotlib", *LIBRARIES)},
        }
        path = self.write("record.json", json.dumps(record, indent=2))
        self._results.drop_stale()
        text = f'<a href="{self.link(path)}">The record of this run</a> holds its parameters, '
        text += "seed, data checksums and package versions."
        chains = [
            f'<a href="{self.link(chain)}">{name}</a> (<a href="{self.link(names)}">names</a>, '
            f'<a href="{self.link(ranges)}">ranges</a>)'
            for name, (chain, names, ranges) in sorted(self._chains.items())
        ]
        text += f" GetDist chains: {', '.join(chains)}." if chains else ""
        self.html(f'<p class="hg-record">{text}</p>')


def _table_html(table: Table) -> str:
    shown = exports.cells(table)
    aligns = ["right" if column.format else "left" for column in table.columns if column.label]

    def row(tag: str, texts: Any) -> str:
        unbroken = (text.replace(" ", "\N{NBSP}") if len(text) < 18 else text for text in texts)
        pairs = zip(aligns, map(escape, unbroken if tag == "td" else texts), strict=True)
        return "".join(f'<{tag} style="text-align: {a}">{text}</{tag}>' for a, text in pairs)

    body = "".join(f"<tr>{row('td', texts)}</tr>" for texts in shown.itertuples(index=False))
    head = f"<thead><tr>{row('th', shown.columns)}</tr></thead>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{body}</tbody></table>'
