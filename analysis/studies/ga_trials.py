"""The paper's Section 4: four trials of the genetic algorithm, each over several seeds."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.experiments.parallel import parallel_map, spawn_seeds
from analysis.experiments.store import stored
from analysis.gp.band import Band
from analysis.selection.hybrid import GENES, Evolution, GeneSpace, Hybrid
from analysis.selection.structures import BestHybrid, best_hybrid, loophole
from analysis.studies.settings import Settings
from analysis.studies.vanilla import plot_redshifts

PAPER_TRIAL, PURE = "4", "4, pure start"
Tops = tuple[float, float]


@dataclass(frozen=True)
class Trial:
    """The settings of `evolve`, and how many seeds to run."""

    population: int
    generations: int
    mutation: float
    runs: int
    start: Literal["diverse", "pure"] = "diverse"


def trials(settings: Settings) -> dict[str, Trial]:
    """Trial 4 is the paper's. The others mutate less, and breed as many offspring in all."""
    fourth = Trial(
        settings.ga_population, settings.ga_generations, settings.ga_mutation, settings.ga_runs
    )
    other = replace(fourth, runs=settings.ga_other_runs)
    larger = replace(other, population=2 * other.population, generations=-(-other.generations // 2))
    return {
        "1": replace(other, mutation=fourth.mutation / 10),
        "2": replace(larger, mutation=fourth.mutation / 5),
        "3": replace(larger, mutation=fourth.mutation / 2),
        PAPER_TRIAL: fourth,
        PURE: replace(other, start="pure"),
    }


@dataclass(frozen=True, eq=False)
class GaEnsemble:
    """`outcomes` has a row a run; `winners` and `bands` are of each trial's fittest run."""

    data: Dataset
    trials: Mapping[str, Trial]
    outcomes: pd.DataFrame
    histories: Mapping[str, np.ndarray]
    winners: Mapping[str, Evolution]
    bands: Mapping[str, Band]
    best: BestHybrid
    loophole: Hybrid

    @property
    def diverse(self) -> pd.DataFrame:
        """The outcomes of the four trials, without the pure start."""
        return self.outcomes[self.outcomes["trial"] != PURE]

    def summary(self) -> pd.DataFrame:
        """A row a trial: its settings, the spread of its fitness, and a run's time."""
        groups = self.outcomes.groupby("trial")
        frame = pd.DataFrame({name: asdict(trial) for name, trial in self.trials.items()}).T
        frame = frame.join(groups["fitness"].agg(best="max", median="median", worst="min"))
        frame["seconds"] = groups["seconds"].median()
        return frame.infer_objects().rename_axis("trial").reset_index()

    @property
    def mutation_gain(self) -> tuple[float, float]:
        """Trial 4's mean fitness less that of the runs that mutate less, and its standard error."""
        groups = self.diverse["fitness"].groupby(self.diverse["trial"] == PAPER_TRIAL)
        means = groups.mean()
        return float(means[True] - means[False]), float(np.linalg.norm(groups.sem()))


def describe(hybrid: Hybrid) -> dict[str, object]:
    """A hybrid kernel as a row of a table."""
    names = ("structure", "k_eff", "log_likelihood", "chi2", "penalty", "fitness")
    genes = dict(zip(GENES, hybrid.chromosome, strict=True))
    bare = hybrid.without_hidden() if hybrid.hidden else hybrid
    hidden = {
        "hidden": "+".join(hybrid.hidden) or "none",
        "log_likelihood_without": bare.log_likelihood,
        "chi2_without": bare.chi2,
    }
    return {name: getattr(hybrid, name) for name in names} | genes | hidden


def ga_ensemble(data: Dataset, settings: Settings) -> GaEnsemble:
    """Every trial's runs, under the notebook's settings."""
    return _ensemble(
        data, tuple(trials(settings).items()), gene_tops(data, settings), settings.seed
    )


def gene_tops(data: Dataset, settings: Settings) -> Tops:
    """The upper ends of the genes C and l."""
    given = settings.sn_genes if data.kind == "supernova" else settings.cc_genes
    amplitude, length, *_ = given or GeneSpace.for_data(data, None, None).high
    return amplitude, length


def _run(data: Dataset, tops: Tops, job: tuple[str, Trial, int]) -> tuple[Evolution, float]:
    from analysis.selection.genetic import evolve

    _, trial, seed = job
    options = {name: value for name, value in asdict(trial).items() if name != "runs"}
    started = time.thread_time()
    winner = evolve(data, seed=seed, max_amplitude=tops[0], max_length=tops[1], **options)
    return winner, time.thread_time() - started


@stored
def _ensemble(
    data: Dataset, plan: tuple[tuple[str, Trial], ...], tops: Tops, seed: int
) -> GaEnsemble:
    jobs = [
        (name, trial, own)
        for name, trial in plan
        for own in spawn_seeds(seed, trial.runs, f"ga {name}")
    ]
    rows, runs = [], {name: list[Evolution]() for name, _ in plan}
    results = parallel_map(partial(_run, data, tops), jobs, "Genetic algorithm runs")
    for (name, _, own), (found, seconds) in zip(jobs, results, strict=True):
        runs[name].append(winner := replace(found, data=data))  # one copy of the data for all
        rows.append({"trial": name, "seed": own, "seconds": seconds, **describe(winner)})
    winners = {name: max(each, key=lambda run: run.fitness) for name, each in runs.items()}
    best = best_hybrid(data, max_amplitude=tops[0], max_length=tops[1])
    return GaEnsemble(
        data,
        dict(plan),
        pd.DataFrame(rows),
        {name: np.array([run.history for run in each]) for name, each in runs.items()},
        winners,
        {name: winner.predict(plot_redshifts(data)) for name, winner in winners.items()},
        best,
        loophole(data, best.space),
    )
