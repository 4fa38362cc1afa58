from dataclasses import replace

import numpy as np
import pytest

from analysis.studies import measures
from analysis.studies.abc_ensemble import abc_ensemble
from analysis.studies.claims import CAVEAT, NOT_REPRODUCED, NOT_RUN, REPRODUCED, judge
from analysis.studies.ga_trials import ga_ensemble
from analysis.studies.settings import Settings
from analysis.studies.vanilla import compare_kernels

QUICK = Settings(abc_runs=2, ga_runs=2, ga_other_runs=1, ga_population=100, ga_generations=10)
STUDIES = {
    "vanilla": (compare_kernels, measures.vanilla_measures),
    "abc": (abc_ensemble, measures.abc_measures),
    "ga": (ga_ensemble, measures.ga_measures),
}


@pytest.fixture(scope="module")
def results(cc, sn):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUBBLE_GP_WORKERS", "1")
        probes = {"cc": cc, "sn": sn}.items()
        return {
            (p, name): study(d, QUICK) for p, d in probes for name, (study, _) in STUDIES.items()
        }


def verdicts(results, **changed):
    found = {
        f"{probe}_{name}": value
        for (probe, study), result in results.items()
        for name, value in STUDIES[study][1](result).items()
    }
    return {row.id: row.verdict for row in judge(found | changed, {})}


def test_verdicts_that_need_no_large_ensemble(results):
    found = verdicts(results)
    assert list(found) == list(range(1, 18))
    assert [found[i] for i in (3, 6, 7)] == [REPRODUCED] * 3
    assert [found[i] for i in (1, 2, 5, 8, 9, 13, 14, 15)] == [CAVEAT] * 8
    assert [found[i] for i in (4, 10)] == [NOT_REPRODUCED] * 2


@pytest.mark.parametrize(
    ("changed", "claim", "verdict"),
    [
        ({"sn_gap": 0.9}, 1, REPRODUCED),
        ({"sn_joint_gap": 1.2}, 1, NOT_REPRODUCED),
        ({"sn_far_m72": 2.1, "sn_far_rq": 2.9, "sn_far_m52": 0.2}, 4, REPRODUCED),
        ({"sn_m52_share": 0.6}, 9, NOT_REPRODUCED),
        ({"sn_m52_posterior": 0.99}, 9, REPRODUCED),
        ({"cc_width_ratio": 1, "sn_width_ratio": 1}, 10, REPRODUCED),
        ({"sn_band_most": 1.1}, 11, NOT_REPRODUCED),
        ({"cc_mutation_score": -3}, 12, NOT_REPRODUCED),
        ({"cc_mutation_score": 1}, 12, CAVEAT),
        ({"cc_mixed": 0.5}, 14, NOT_REPRODUCED),
        ({"sn_ga_discordant": 0}, 16, NOT_REPRODUCED),
        ({"sn_abc_chy": 0.3}, 17, NOT_REPRODUCED),
    ],
)
def test_each_rule_answers_to_its_measures(results, changed, claim, verdict):
    assert verdicts(results, **changed)[claim] == verdict


def swapped(mapping, a, b):
    return {**mapping, a: mapping[b], b: mapping[a]}


def test_altered_results_change_the_verdicts(results):
    plain, race, bred = results["cc", "vanilla"], results["cc", "abc"], results["sn", "ga"]
    scores = results["sn", "vanilla"].scores
    limit = replace(
        race.limit,
        probabilities=race.limit.probabilities.rename(columns={"m52": "chy", "chy": "m52"}),
    )
    best = replace(bred.best, structures=swapped(bred.best.structures, "rbf+m52", "rq+m52"))
    alterations = [
        (("cc", "vanilla"), {"lcdm_chi2": 40.0}, {5: REPRODUCED}),
        (
            ("cc", "vanilla"),
            {"bands": swapped(plain.bands, "rq", "m72")},
            {2: NOT_REPRODUCED, 3: NOT_REPRODUCED},
        ),
        (
            ("sn", "vanilla"),
            {"scores": scores.assign(chi2=80 - scores["chi2"])},
            {6: NOT_REPRODUCED, 7: NOT_REPRODUCED},
        ),
        (("cc", "abc"), {"limit": limit}, {8: NOT_REPRODUCED}),
        (("sn", "ga"), {"best": best}, {13: NOT_REPRODUCED, 15: NOT_REPRODUCED}),
    ]
    before = verdicts(results)
    for key, change, expected in alterations:
        after = verdicts(results | {key: replace(results[key], **change)})
        assert {i: verdict for i, verdict in after.items() if verdict != before[i]} == expected


def test_other_data_or_settings_are_not_judged(cc, catalogue_set):
    rows = {row.id: row for row in measures.scorecard(cc, catalogue_set("union3"), QUICK)}
    assert [i for i, row in rows.items() if row.verdict != NOT_RUN] == [2, 3, 5]
    assert "union3" in rows[6].found
    assert "settings" in rows[8].found


@pytest.mark.validation
def test_no_verdict_depends_on_the_books_seed(cc, sn):
    cards = [measures.scorecard(cc, sn, Settings(seed=seed)) for seed in range(1, 6)]
    for rows in zip(*cards, strict=True):
        print(rows[0].id, rows[0].verdict, *dict.fromkeys(row.found for row in rows), sep="\n  ")
        assert {row.verdict for row in rows} == {rows[0].verdict} != {NOT_RUN}

    # One book's runs can only fail to contradict claim 12. The five together must show the gain.
    gains, errors = np.transpose(
        [ga_ensemble(cc, Settings(seed=s)).mutation_gain for s in range(1, 6)]
    )
    print(f"Mutation gain on H(z): {gains.mean():.2f} ± {np.linalg.norm(errors) / 5:.2f}")
    assert gains.sum() > 2 * np.linalg.norm(errors)
