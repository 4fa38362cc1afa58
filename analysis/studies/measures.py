"""The numbers that the claims are judged on, taken from the studies that the chapters show."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.priors import PAPER_BOXES, PAPER_KERNELS, Prior, paper_name
from analysis.selection.abc_smc import paper_settings
from analysis.studies.abc_ensemble import AbcEnsemble, abc_ensemble, alone_after, lifetimes
from analysis.studies.claims import Judgement, judge, published_fitness
from analysis.studies.ga_trials import PAPER_TRIAL, GaEnsemble, ga_ensemble, gene_tops, trials
from analysis.studies.settings import Settings
from analysis.studies.vanilla import (
    VANILLA_KERNELS,
    Comparison,
    compare_kernels,
    discordant_pairs,
    gap,
)


def _far_gap(bands: Mapping[str, Band], kernel: str, kind: str) -> float:
    """The largest distance from RBF, in RBF's σ, where the paper looks: z = 3 or ln z < −5."""
    z = bands["rbf"].z
    far = z == z.max() if kind == "hubble" else z < np.exp(-5)
    return float(np.abs(gap(bands[kernel], bands["rbf"]))[far].max())


def _joint_gap(a: Band, b: Band) -> np.ndarray:
    return np.abs(a.mean - b.mean) / np.hypot(a.std, b.std)


def vanilla_measures(found: Comparison) -> dict[str, Any]:
    bands, scores = found.bands, found.scores.set_index("kernel")
    inside = ~bands["rbf"].extrapolated
    discordant, pairs = discordant_pairs(scores["log_likelihood"], scores["chi2"])
    second = found.second_rbf or found.fits["rbf"]
    beside = {**bands, "rbf": second.predict(bands["rbf"].z)}
    return {
        "second_drop": found.fits["rbf"].log_likelihood - second.log_likelihood,
        **{f"second_{kernel}": _far_gap(beside, kernel, found.data.kind) for kernel in bands},
        "gap": found.largest_gap(extrapolated=False),
        "joint_gap": max(
            _joint_gap(a, b)[inside].max() for a in bands.values() for b in bands.values()
        ),
        "h0_gap": abs(gap(bands["rq"], bands["rbf"])[0]),
        "h0_joint_gap": _joint_gap(bands["rq"], bands["rbf"])[0],
        **{f"far_{kernel}": _far_gap(bands, kernel, found.data.kind) for kernel in bands},
        "chi2_most": scores["chi2"].max(),
        "chi2_m52": scores["chi2"]["m52"],
        "chi2_others": scores["chi2"].drop("m52").min(),
        "chi2_lcdm": found.lcdm_chi2,
        "discordant": discordant,
        "pairs": pairs,
    }


def abc_measures(found: AbcEnsemble) -> dict[str, Any]:
    limit, ratios = found.limit.probabilities, found.band_ratios().values()
    by_run = pd.DataFrame(
        {
            "rbf_width": bands["rbf"].std[0]
            / min(b.std[0] for k, b in bands.items() if k != "rbf"),
            **{f"abc_{kernel}": _far_gap(bands, kernel, found.data.kind) for kernel in bands},
        }
        for bands in found.bands
    )
    return {
        "abc_runs": len(found.runs),
        "rbf_lifetime": lifetimes(limit)["rbf"],
        "m52_alone": alone_after(limit, "m52"),
        "m52_wins": np.isfinite([alone_after(r.probabilities, "m52") for r in found.runs]).mean(),
        "m52_share": np.mean([run.probabilities["m52"].iloc[-1] for run in found.runs]),
        "m52_posterior": found.evidence.probabilities["m52"],
        "width_ratio": found.width_ratio(),
        "band_least": min(ratios),
        "band_most": max(ratios),
        **by_run.median(),
    }


def ga_measures(found: GaEnsemble) -> dict[str, Any]:
    runs, (gain, error) = found.diverse, found.mutation_gain
    best = pd.Series({name: hybrid.fitness for name, hybrid in found.best.structures.items()})
    mixed, paper = best.index.str.contains("+", regex=False), best["rbf+m52"]
    discordant, pairs = discordant_pairs(runs["log_likelihood"], runs["chi2"])
    return {
        "mutation_gain": gain,
        "mutation_error": error,
        "mutation_score": gain / error,
        "best_trial": runs["trial"][runs["fitness"].idxmax()],
        "published": published_fitness(found.data),
        "rbf_m52": paper,
        "above_published": paper - published_fitness(found.data),
        "median_above_published": runs["fitness"].median() - published_fitness(found.data),
        "trial_best": found.winners[PAPER_TRIAL].fitness,
        "mixed": runs["structure"].str.contains("+", regex=False).mean(),
        "best": best.idxmax().upper(),
        "best_fitness": best.max(),
        "best_parts": best.idxmax().count("+") + 1,
        "mixture_lead": paper - best[mixed].drop("rbf+m52").max(),
        "single_lead": paper - best[~mixed].max(),
        "ga_discordant": discordant,
        "ga_pairs": pairs,
    }


def _like_the_paper(data: Dataset, settings: Settings) -> dict[str, bool]:
    """Whether each study has the paper's settings, and as many runs as the rules were set for."""
    default, sampler = Settings(), paper_settings(data)
    given = {name: getattr(settings, f"abc_{name}") or value for name, value in sampler.items()}
    repeats = {name: getattr(default, name) for name in ("ga_runs", "ga_other_runs")}
    return {
        "vanilla": set(settings.kernels or VANILLA_KERNELS) == set(VANILLA_KERNELS),
        "abc": set(settings.kernels or PAPER_KERNELS) == set(PAPER_KERNELS)
        and settings.prior(data.kind).completed(data) == Prior().completed(data)
        and given == sampler
        and settings.abc_runs >= default.abc_runs,
        "ga": trials(settings.model_copy(update=repeats)) == trials(default)
        and gene_tops(data, settings) == gene_tops(data, default)
        and all(getattr(settings, name) >= least for name, least in repeats.items()),
    }


def gather(cc: Dataset, sn: Dataset, settings: Settings) -> tuple[dict[str, Any], dict[str, str]]:
    """The measures of each study run as the paper ran it, and the reason for each that was not."""
    studies = {
        "vanilla": lambda d: vanilla_measures(compare_kernels(d, settings)),
        "abc": lambda d: abc_measures(abc_ensemble(d, settings)),
        "ga": lambda d: ga_measures(ga_ensemble(d, settings)),
    }
    measures: dict[str, Any] = {}
    skipped = {}
    for probe, data, paper in zip(("cc", "sn"), (cc, sn), PAPER_BOXES, strict=True):
        for study, measure in studies.items():
            if paper_name(data) != paper:
                skipped[f"{probe}_{study}"] = f"This needs {paper}; this run has {data.name}."
            elif not _like_the_paper(data, settings)[study]:
                skipped[f"{probe}_{study}"] = (
                    "This run's settings are not the paper's, or it has too few runs."
                )
            else:
                measures |= {f"{probe}_{name}": value for name, value in measure(data).items()}
    return measures, skipped


def scorecard(cc: Dataset, sn: Dataset, settings: Settings) -> list[Judgement]:
    """The verdict on each of the paper's claims."""
    return judge(*gather(cc, sn, settings))
