"""Chapter 6: Tables 4 to 7, and Figures 4 and 5."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.plotting import style
from analysis.reporting.curves import PROBES, reconstruction
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import number
from analysis.studies.ga_trials import PAPER_TRIAL, PURE, GaEnsemble, describe

# Paul Tol's muted colours, since the kernels keep their own.
TRIAL_STYLES: dict[str, dict[str, Any]] = {
    "1": {"color": "#999933", "linestyle": ":"},
    "2": {"color": "#44AA99", "linestyle": "-."},
    "3": {"color": "#882255", "linestyle": "--"},
    PAPER_TRIAL: {"color": "#332288", "linestyle": "-"},
    PURE: {"color": style.GREY, "linestyle": (0, (6, 1.5))},
}
SCORES = [
    Column("fitness", "F", format=".2f"),
    Column("log_likelihood", "ln L", format=".2f"),
    Column("penalty", "Penalty", format=".2f"),
    Column("chi2", "χ²", format=".2f"),
]


def _numbered(found: GaEnsemble, kind: str, first: int, step: int) -> tuple[str, str]:
    index = first + step * (found.data.kind == "supernova")
    return f"{kind.lower()}-{index}", f"{kind} {index}"


def trial_table(found: GaEnsemble) -> Table:
    """Table 4 or 6: the trials' settings and fitness."""
    frame = found.summary()
    frame["size"] = frame["population"].astype(str) + " × " + frame["generations"].astype(str)
    columns = [
        Column("trial", "Trial"),
        Column("mutation", "Mutation", format=".2g"),
        Column("best", "Best F", format=".2f"),
        Column("median", "Median", format=".2f"),
        Column("worst", "Worst", format=".2f"),
        Column("runs", "Runs", format="d"),
        Column("size", "Size"),
        Column("seconds", "Time", "s", ".1f"),
    ]
    caption = (
        f"The trials on {found.data.name}, with population × generations and the processor time "
        f"of one run. The settings of trials 1 to 3 are this project's. Genes: {found.best.space}."
    )
    return Table(*_numbered(found, "Table", 4, 2), caption, frame[frame["trial"] != PURE], columns)


def winner_table(found: GaEnsemble) -> Table:
    """Table 5 or 7: each trial's fittest kernel."""
    rows = [{"trial": name, **describe(w)} for name, w in found.winners.items() if name != PURE]
    frame = pd.DataFrame(rows).assign(structure=lambda f: f["structure"].str.upper())
    hiding = frame[frame["hidden"] != "none"]
    frame["label"] = frame["structure"].mask(frame["hidden"] != "none", lambda text: text + " †")
    caption = (
        f"The fittest kernel of each trial on {found.data.name}, named by the sub-kernels that "
        "pay their penalty. Its genes are in the file."
    )
    if len(hiding):
        caption += " † The kernel also holds a part that is switched off, and so pays nothing."
    for row in hiding.to_dict("records"):
        caption += (
            f" Without its {row['hidden'].upper()}, trial {row['trial']} has ln L = "
            f"{number(row['log_likelihood_without'], '.2f')} and χ² = {row['chi2_without']:.2f}."
        )
    columns = [Column("trial", "Trial"), Column("label", "Sub-kernels"), *SCORES]
    return Table(*_numbered(found, "Table", 5, 2), caption, frame, columns)


def reconstructions(found: GaEnsemble) -> Plot:
    """Figure 4 or 5: the reconstruction by each trial's fittest kernel."""
    curves = {f"trial {n}": (found.bands[n], TRIAL_STYLES[n]) for n in found.bands if n != PURE}
    subject = f"{found.data.name} reconstructed with the fittest kernel of each trial."
    return reconstruction(*_numbered(found, "Figure", 4, 1), subject, found.data, curves)


def _histories(
    ensembles: tuple[GaEnsemble, ...], names: dict[str, str]
) -> tuple[Any, pd.DataFrame]:
    figure, panels = style.panels(*[2.2] * len(ensembles))
    frames = []
    for axes, found in zip(panels, ensembles, strict=True):
        for trial, label in names.items():
            for run, history in enumerate(found.histories[trial]):
                line = {"lw": 0.8, "zorder": 1} if trial == PAPER_TRIAL else {"lw": 1.4}
                look: dict[str, Any] = {
                    "label": None if run else label,
                    **line,
                    **TRIAL_STYLES[trial],
                }
                axes.plot(history, drawstyle="steps-post", **look)
                columns = {"generation": np.arange(len(history)), "fitness": history}
                frames.append(
                    pd.DataFrame({"kind": found.data.kind, "trial": trial, "run": run, **columns})
                )
        axes.set(ylabel="best fitness $F$", title=PROBES[found.data.kind].noun.capitalize())
    panels[-1].set_xlabel("generation")
    style.legend_above(figure, panels[0])
    return figure, pd.concat(frames, ignore_index=True)


def progress(*ensembles: GaEnsemble) -> Plot:
    """The best fitness against generation, for every run of the four trials."""
    figure, frame = _histories(ensembles, {n: f"trial {n}" for n in TRIAL_STYLES if n != PURE})
    caption = "Each line is one run. Switching a sub-kernel off gives a step of up to its penalty."
    alt = "Lines of the best fitness against generation, one for each run."
    return Plot("fitness", "Fitness against generation", caption, frame, [], figure, alt)


def starts(*ensembles: GaEnsemble) -> Plot:
    """Trial 4 from a diverse and from a pure population."""
    figure, frame = _histories(ensembles, {PAPER_TRIAL: "diverse start", PURE: "pure start"})
    caption = "Trial 4 from random hybrids and from single kernels. Each line is one run."
    alt = "Lines of the best fitness against generation, for the two kinds of first population."
    return Plot("starts", "The first population", caption, frame, [], figure, alt)
