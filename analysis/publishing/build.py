"""What the commands do: run the notebooks, render them, and publish the outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from analysis.datasets import book_supernovae, load
from analysis.publishing.execution import run_chapters
from analysis.publishing.output import Output
from analysis.publishing.reference import api_reference, parameter_table
from analysis.publishing.renderer import renderer
from analysis.publishing.request import Request
from analysis.publishing.site import Site
from analysis.studies.settings import Settings

_STAND_IN = (
    "Note: the paper's supernovae, pantheon-binned, were not on this machine and could not be\n"
    "downloaded, so the embedded union3 stands in for them. `hubble-gp data pantheon-binned`\n"
    "says which files to put where."
)


@dataclass(frozen=True)
class Build:
    """A request, the folder for its outcome, and how many chapters may run at a time.

    With `strict`, a warning of the renderer is an error. `report` takes the lines of progress.
    """

    request: Request
    out: Path
    workers: int
    strict: bool = False
    report: Callable[[str], None] = print

    def book(self) -> None:
        """The whole book."""
        self._publish(Output(self.out), self._render_book)

    def chapter(self) -> None:
        """The request's one chapter, as a report that stands alone."""
        (chapter,) = self.request.chapters
        self._publish(Output(self.out, chapter.name), Site.render_chapter)

    def _publish(self, output: Output, render: Callable[[Site], str]) -> None:
        notebooks = [f"notebooks/{chapter.path.name}" for chapter in self.request.chapters]
        with output.staging(["html/index.html", *notebooks]) as staged, renderer() as waiting:
            stand_in = self._supernovae_stand_in()
            self.report(f"Running {', '.join(c.number for c in self.request.chapters)}")
            # A download that worked for only some chapters would mix two sets in one book.
            run_chapters(self.request, staged, self.workers, self.report, offline=stand_in)
            self.report("Rendering")
            if warnings := render(Site(staged, self.request, self.strict, waiting)):
                self.report(warnings)
        self.report(f"Open {self.out / 'html' / 'index.html'}")
        if stand_in:
            self.report(_STAND_IN)

    def _supernovae_stand_in(self) -> bool:
        """Whether union3 replaces the default. Asking here downloads once for all the chapters."""
        declared = (chapter.parameters.get("sn_data") for chapter in self.request.chapters)
        defaults = {parameter.default for parameter in declared if parameter}
        by_default = not self.request.values.get("sn_data") and "None" in defaults
        return by_default and book_supernovae().name == "union3"

    def _render_book(self, site: Site) -> str:
        from analysis.publishing.explorer import explorer_script  # slow, and no report needs it

        chronometers = self.request.data.get("cc_data") or load(str(Settings().cc_data))
        site.write("_extra/explore-grid.js", explorer_script(chronometers))
        site.write("generated/parameters.md", parameter_table(self.request.chapters))
        site.write("generated/api.md", api_reference())
        return site.render_book()
