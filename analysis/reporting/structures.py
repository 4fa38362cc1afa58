"""Chapter 7, on the genetic algorithm's lottery and the loophole in its penalty."""

import numpy as np
import pandas as pd

from analysis.plotting import style
from analysis.reporting.curves import PROBES
from analysis.reporting.genetic import SCORES, TRIAL_STYLES
from analysis.reporting.items import Column, Plot, Table
from analysis.studies.claims import published_fitness
from analysis.studies.ga_trials import PAPER_TRIAL, GaEnsemble, describe


def lottery(*ensembles: GaEnsemble) -> Plot:
    """Where trial 4's runs end, against the best that each structure can do."""
    figure, panels = style.panels(*[2.1] * len(ensembles), sharex=False)
    frames = []
    for axes, found in zip(panels, ensembles, strict=True):
        best = {name: hybrid.fitness for name, hybrid in found.best.structures.items()}
        runs = found.outcomes[found.outcomes["trial"] == PAPER_TRIAL]
        rows = list(dict.fromkeys([*best, *runs["structure"]]))
        place = runs["structure"].map(rows.index) + np.linspace(-0.25, 0.25, len(runs))
        axes.plot(
            list(best.values()),
            range(len(best)),
            "|",
            ms=13,
            mew=2,
            color=style.INK,
            label="best found",
        )
        colour = TRIAL_STYLES[PAPER_TRIAL]["color"]
        axes.plot(runs["fitness"], place, "o", mfc="none", color=colour, label="runs of trial 4")
        if (published := published_fitness(found.data)) is not None:
            axes.plot(
                published, rows.index("rbf+m52"), "*", ms=10, color="#CC6677", label="the paper"
            )
        axes.set_yticks(range(len(rows)), [name.upper() for name in rows], fontsize=10)
        axes.set(title=PROBES[found.data.kind].noun.capitalize(), ylim=(len(rows) - 0.4, -0.6))
        axes.margins(x=0.05)
        axes.grid(axis="y", color="#EEEEEE")
        frames.append(runs[["seed", "structure", "fitness"]].assign(kind=found.data.kind))
    panels[-1].set_xlabel("fitness $F$")
    style.legend_above(figure, max(panels, key=lambda axes: len(axes.lines)))
    return Plot(
        "lottery",
        "The lottery",
        "The winner of each run of trial 4, by the sub-kernels that pay their penalty, and the "
        "best that optimisation finds for each structure. Further right is fitter.",
        pd.concat(frames, ignore_index=True),
        [],
        figure,
        "The fitness of each run's winner, against the best of each of the seven structures.",
    )


def structure_table(found: GaEnsemble) -> Table:
    """The fittest kernel of each structure."""
    frame = pd.DataFrame(map(describe, found.best.structures.values()))
    return Table(
        f"{PROBES[found.data.kind].key}-structures",
        f"The best of each structure on {found.data.name}",
        "Each sub-kernel is absent or pays its penalty. Its power n is free, so M52 here can "
        "score a little higher than the plain kernel of Tables 2 and 3.",
        frame.assign(structure=frame["structure"].str.upper()).sort_values(
            "fitness", ascending=False
        ),
        [Column("structure", "Sub-kernels"), *SCORES],
    )
