"""The numbers that the claims are judged on, taken from the studies that the chapters show."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.inference.priors import PAPER_BOXES, PAPER_KERNELS, Prior, paper_name
from analysis.selection.abc_smc import paper_settings
from analysis.studies.abc_ensemble import AbcEnsemble, abc_ensemble, alone_after, lifetimes
from analysis.studies.chance import difference_of_means, share_of_runs, share_of_sets
from analysis.studies.claims import Judgement, judge, published_fitness
from analysis.studies.ga_trials import PAPER_TRIAL, GaEnsemble, ga_ensemble, gene_tops, trials
from analysis.studies.settings import Settings
from analysis.studies.vanilla import (
    VANILLA_KERNELS,
    Comparison,
    compare_kernels,
    discordant,
    discordant_pairs,
    gap,
)

_WINNERS = 4  # in each of the paper's Tables 5 and 7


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
    breaking, pairs = discordant_pairs(scores["log_likelihood"], scores["chi2"])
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
        "discordant": breaking,
        "pairs": pairs,
    }


def abc_measures(found: AbcEnsemble) -> dict[str, Any]:
    limit, races = found.limit.probabilities, [run.probabilities for run in found.runs]
    alone = np.array([alone_after(race, "m52") for race in races])
    last_shares = np.array([race["m52"].iloc[-1] for race in races])
    widths, ratios = found.width_ratios(), found.band_ratios()
    gaps = pd.DataFrame(
        {kernel: _far_gap(bands, kernel, found.data.kind) for kernel in bands}
        for bands in found.bands
    )
    spreads = pd.DataFrame({k: band.std[0] for k, band in bands.items()} for bands in found.bands)
    return {
        "rbf_lifetime": lifetimes(limit)["rbf"],
        "m52_alone": alone_after(limit, "m52"),
        "rbf_lasts_two": share_of_runs(lifetimes(race)["rbf"] == 2 for race in races),
        "alone_after_eight": share_of_runs(alone <= 8),
        "m52_wins": share_of_runs(np.isfinite(alone)),
        "m52_losses": np.isnan(alone).sum(),
        "m52_leads": share_of_runs(last_shares >= 0.95),
        "m52_share": last_shares.mean(),
        "m52_posterior": found.evidence.probabilities["m52"],
        "width_ratio": widths.median(),
        "as_wide": share_of_runs(widths.between(0.8, 1.25)),
        "narrower": share_of_runs((ratios < 1).all(axis=1)),
        "band_least": ratios.median().min(),
        "band_most": ratios.median().max(),
        "rbf_narrowest": share_of_runs(spreads.idxmin(axis=1) == "rbf"),
        **{f"abc_{kernel}": gaps[kernel].median() for kernel in gaps},
        **{f"{kernel}_near_two": share_of_runs(gaps[kernel].between(1.5, 2.5)) for kernel in gaps},
    }


def ga_measures(found: GaEnsemble) -> dict[str, Any]:
    runs, published = found.diverse, published_fitness(found.data)
    as_paper = runs["trial"] == PAPER_TRIAL
    own, others = runs[as_paper], runs[~as_paper]
    best = pd.Series({name: hybrid.fitness for name, hybrid in found.best.structures.items()})
    mixtures, paper = best.index.str.contains("+", regex=False), best["rbf+m52"]
    mixed = runs["structure"].str.contains("+", regex=False).to_numpy()
    discord = discordant(runs["log_likelihood"], runs["chi2"])
    return {
        "mutation_gain": difference_of_means(own["fitness"], others["fitness"]),
        "best_trial": runs["trial"][runs["fitness"].idxmax()],
        "published": published,
        "as_fit": share_of_runs(own["fitness"].round(1) >= published),
        "trial_best": own["fitness"].max(),
        "ends_rbf_m52": share_of_runs(own["structure"] == "rbf+m52"),
        "mixed": share_of_runs(mixed),
        "all_mixed": share_of_sets(len(runs), _WINNERS, lambda sets: mixed[sets].all(axis=1)),
        "discordant_four": share_of_sets(
            len(runs), _WINNERS, lambda sets: discord[sets[:, None], sets[..., None]].any((1, 2))
        ),
        "rbf_m52": paper,
        "best": best.idxmax().upper(),
        "best_fitness": best.max(),
        "best_parts": best.idxmax().count("+") + 1,
        "mixture_lead": paper - best[mixtures].drop("rbf+m52").max(),
        "single_lead": paper - best[~mixtures].max(),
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
