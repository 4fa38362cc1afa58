from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
import pytest

from analysis.reporting import genetic, scorecard
from analysis.selection.hybrid import Hybrid
from analysis.studies import measures
from analysis.studies.abc_ensemble import abc_ensemble
from analysis.studies.chance import share_of_runs
from analysis.studies.claims import CAVEAT, INCONCLUSIVE, NOT_REPRODUCED, NOT_RUN, REPRODUCED, judge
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


def judged(results, **changed):
    found = {
        f"{probe}_{name}": value
        for (probe, study), result in results.items()
        for name, value in STUDIES[study][1](result).items()
    }
    return judge(found | changed, {})


def verdicts(results, **changed):
    return {row.id: row.verdict for row in judged(results, **changed)}


def test_two_runs_cannot_tell_what_most_runs_give(results):
    found = verdicts(results)
    assert list(found) == list(range(1, 18))
    assert [found[i] for i in (3, 6, 7)] == [REPRODUCED] * 3
    assert [found[i] for i in (1, 2, 5)] == [CAVEAT] * 3
    assert found[4] == NOT_REPRODUCED
    assert {found[i] for i in range(8, 18) if i != 12} == {INCONCLUSIVE}  # 12 counts no runs


def test_every_verdict_has_a_reason_and_the_failed_come_first(results):
    rows = judged(results)
    starts = {NOT_REPRODUCED: "We do not find", INCONCLUSIVE: "Our runs cannot tell"}
    assert all(row.reason.startswith(starts.get(row.verdict, "We find")) for row in rows)
    page = scorecard.cards(rows)
    assert page.index('id="claim-4"') < page.index('id="claim-8"') < page.index('id="claim-1"')
    assert all(escape(row.reason) in page for row in rows)


ALWAYS, NEVER = share_of_runs([True] * 10), share_of_runs([False] * 10)


@pytest.mark.parametrize(
    ("changed", "claim", "verdict"),
    [
        ({"sn_gap": 0.9}, 1, REPRODUCED),
        ({"sn_joint_gap": 1.2}, 1, NOT_REPRODUCED),
        ({"sn_far_m72": 2.1, "sn_far_rq": 2.9, "sn_far_m52": 0.2}, 4, REPRODUCED),
        ({"cc_chi2_most": 35}, 5, NOT_REPRODUCED),
        ({"cc_rbf_lasts_two": ALWAYS, "cc_alone_after_eight": ALWAYS}, 8, CAVEAT),
        ({"cc_m52_losses": 1}, 8, NOT_REPRODUCED),
        ({"sn_m52_leads": NEVER}, 9, NOT_REPRODUCED),
        ({"sn_m52_leads": ALWAYS, "sn_m52_posterior": 0.99}, 9, REPRODUCED),
        ({"cc_as_wide": ALWAYS, "sn_as_wide": ALWAYS}, 10, REPRODUCED),
        ({"cc_as_wide": ALWAYS, "sn_as_wide": NEVER}, 10, NOT_REPRODUCED),
        ({"sn_narrower": NEVER}, 11, NOT_REPRODUCED),
        ({"sn_chy_near_two": NEVER}, 17, NOT_REPRODUCED),
    ],
)
def test_each_rule_answers_to_its_measures(results, changed, claim, verdict):
    assert verdicts(results, **changed)[claim] == verdict


def bred(results, lead=(0, 0), structure="rbf+m52", mixed=60, slope=-1, above=1):
    """The verdicts on 40 made-up runs of trial 4 and 20 of another, for both data sets."""
    altered, scatter = {}, np.tile([-0.5, 0.5], 30)
    for probe, published, ahead in zip(("cc", "sn"), (-141.8, 51.3), lead, strict=True):
        outcomes = {
            "trial": ["4"] * 40 + ["1"] * 20,
            "fitness": published + above + scatter - ahead * (np.arange(60) >= 40),
            "structure": np.where(np.arange(60) < mixed, structure, "m52"),
            "log_likelihood": np.arange(60),
            "chi2": slope * np.arange(60),
        }
        altered[probe, "ga"] = replace(results[probe, "ga"], outcomes=pd.DataFrame(outcomes))
    return verdicts(results | altered)


@pytest.mark.parametrize(
    ("runs", "claim", "verdict"),
    [
        ({"lead": (1, 1)}, 12, CAVEAT),
        ({"lead": (0.1, -0.1)}, 12, INCONCLUSIVE),
        ({"lead": (1, 0)}, 12, INCONCLUSIVE),
        ({"lead": (1, -1)}, 12, NOT_REPRODUCED),
        ({"above": 1}, 13, REPRODUCED),
        ({"above": 0}, 13, INCONCLUSIVE),
        ({"above": -1}, 13, NOT_REPRODUCED),
        ({"mixed": 60}, 14, CAVEAT),
        ({"mixed": 50}, 14, INCONCLUSIVE),
        ({"mixed": 35}, 14, NOT_REPRODUCED),
        ({"structure": "rbf+m52"}, 15, CAVEAT),
        ({"structure": "rbf+rq"}, 15, NOT_REPRODUCED),
        ({"slope": 1}, 16, REPRODUCED),
        ({"slope": np.where(np.arange(60) == 2, -0.4, -1)}, 16, NOT_REPRODUCED),  # one odd pair
    ],
)
def test_the_genetic_algorithm_is_judged_by_its_own_runs(results, runs, claim, verdict):
    assert bred(results, **runs)[claim] == verdict


def test_a_winner_that_hides_a_part_is_marked(results, sn):
    found = results["sn", "ga"]
    genes = np.array([0.03, 0.01, 1, 0, 1, 1, 1, 33, 24, 1])
    plain = Hybrid.from_genes(sn, genes * (np.arange(10) > 0), found.best.space)
    hiding = Hybrid.from_genes(sn, genes, found.best.space)
    assert (hiding.structure, hiding.hidden, plain.hidden) == ("m52", ("rbf",), ())
    assert hiding.chi2 < plain.chi2 - 5
    assert f"{plain.chi2:.2f}" in repr(hiding)
    table = genetic.winner_table(replace(found, winners={"1": plain, "3": hiding}))
    assert table.frame["label"].tolist() == ["M52", "M52 †"]
    assert f"χ² = {plain.chi2:.2f}" in table.caption


def swapped(mapping, a, b):
    return {**mapping, a: mapping[b], b: mapping[a]}


def test_altered_results_change_the_verdicts(results):
    plain, scores = results["cc", "vanilla"], results["sn", "vanilla"].scores
    race = results["cc", "abc"]
    names = {"m52": "chy", "chy": "m52"}
    lost = replace(race.runs[0], particles=race.runs[0].particles.replace({"kernel": names}))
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
        (("cc", "abc"), {"runs": (lost, *race.runs[1:])}, {8: NOT_REPRODUCED}),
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
def test_no_seed_reverses_a_verdict(cc, sn):
    cards = [measures.scorecard(cc, sn, Settings(seed=seed)) for seed in range(1, 6)]
    for rows in zip(*cards, strict=True):
        print(rows[0].id, *dict.fromkeys(f"{r.verdict}: {r.found}" for r in rows), sep="\n  ")
        decided = {row.verdict for row in rows} - {INCONCLUSIVE}
        assert len(decided) <= 1
        assert NOT_RUN not in decided
