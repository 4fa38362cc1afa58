"""The bands of `reconstruct` hold the truth. A whole run rewrites the guide's coverage table."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import analysis as hg
from analysis.cosmology.probes import probes_of
from analysis.cosmology.survey import Survey
from analysis.experiments.coverage import COSMOLOGIES
from analysis.experiments.simulate import Mocks, over_mocks
from analysis.experiments.truths import truth_of
from analysis.studies import rough

pytestmark = pytest.mark.validation

PAGE = Path(__file__).parents[2] / "book/guide/coverage.md"
MOCKS, SEED = 400, 2106
JOINT = "cc33 union3 desi-dr2"
QUANTITIES = {"H": None, "q": None, "Om": None, "w": None, "mean q": rough.mean_deceleration}

# Drawn at random after the prior was fixed, so that it cannot have been tuned to them.
random = np.random.default_rng(2027)
UNSEEN = random.uniform((0.2, -1.4, -1.2), (0.45, -0.6, 0.5), (3, 3)).round(2)
UNSEEN = (UNSEEN + 0.0).tolist()  # no negative zero


def unseen_rough(form, limits):
    a, b, c = random.uniform(*np.transpose(limits)).round(2)
    name, w = {
        "wave": (f"w = −1 + {a} sin({b} ln(1+z) + {c})", lambda z: a * np.sin(b * np.log1p(z) + c)),
        "bump": (
            f"w rises by {a} at z = {b} ± {c}",
            lambda z: a * np.exp(-(((z - b) / c) ** 2) / 2),
        ),
        "step": (f"w drops by {a} at z = {b}, over {c}", lambda z: -a / 2 * np.tanh((z - b) / c)),
    }[form]
    truth = partial(rough.with_w, lambda z: w(z) - 1)
    truth.__name__ = name
    return truth


UNSEEN_ROUGH = [
    unseen_rough(form, limits)
    for form, limits in [
        ("wave", [(0.1, 0.4), (6, 20), (0, 6.28)]),
        ("bump", [(0.2, 0.5), (0.1, 1), (0.05, 0.2)]),
        ("step", [(0.2, 0.5), (0.1, 1), (0.02, 0.15)]),
    ]
    for _ in range(2)
]
SMOOTH, ROUGH, ANY_Q = (0.60, 0.60, 0.90), (0.60, 0.45, 0.90), (0.60, 0, 0.90)
MISSED_Q = [ANY_Q, SMOOTH, SMOOTH]  # the first misses 60% at z = 0, as the guide says
DEFEATED = [(0.60, 0, 0), (0, 0, 0)]  # these show where the bands fail
STUDIES = [  # the data, the truths, and the least coverage of H, and of q's two bands
    ("cc31", COSMOLOGIES, SMOOTH),
    (JOINT, COSMOLOGIES, SMOOTH),
    ("cc31 pantheon-plus desi-dr2", COSMOLOGIES, SMOOTH),
    ("cc31", UNSEEN, SMOOTH),
    (JOINT, UNSEEN, MISSED_Q),
    (JOINT, [rough.oscillation, rough.step], ROUGH),
    (JOINT, [rough.late_rise, rough.sign_change], DEFEATED),
    (JOINT, UNSEEN_ROUGH, ANY_Q),
]


@pytest.fixture(scope="module")
def table():
    yield (rows := {})
    if len(rows) == len(STUDIES):
        head = ["| data | truth | " + " | ".join(QUANTITIES) + " |", "|---|---|" + "--:|" * 5]
        lines = "\n".join(head + [line for study in sorted(rows) for line in rows[study]])
        marked = f"<!-- coverage -->\n\n{lines}\n\n<!-- end -->"
        text = re.sub("(?s)<!-- coverage -->.*?<!-- end -->", marked, PAGE.read_text("utf-8"))
        PAGE.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("study", range(len(STUDIES)))
def test_the_bands_cover(study, table, catalogue_set):
    names, truths, least = STUDIES[study]
    options = {"z": np.linspace(0, 1.9, 20), "mocks": MOCKS, "seed": SEED, "h0": 70}
    sets = map(catalogue_set, names.split())
    report = hg.coverage(*sets, cosmologies=truths, quantities=QUANTITIES, **options)
    lowest = np.array([report.share(sigmas).min(axis=2) for sigmas in (1, 2)])
    mark = " †" if truths is UNSEEN or truths is UNSEEN_ROUGH else ""
    table[study] = [
        f"| {'' if row else ', '.join(f'`{name}`' for name in names.split())} | {truth}{mark} | "
        + " | ".join(f"{100 * a:.0f}, {100 * b:.0f}" for a, b in lowest[:, row].T)
        + " |"
        for row, truth in enumerate(report.cosmologies)
    ]
    print(
        *table[study], f"refused: {report.refused}", report.share(1).mean(axis=2).round(2), sep="\n"
    )
    assert report.refused < 0.01 * MOCKS
    assert np.all(np.c_[lowest[0, :, :2], lowest[1, :, 1]] >= least)


def require(datasets, **options):
    report = hg.coverage(*datasets, cosmologies=COSMOLOGIES[1], mocks=MOCKS, seed=SEED, **options)
    print(*datasets, np.nanmin(report.share(1)), np.nanmin(report.share(2)))
    assert np.nanmin(report.share(1)) >= 0.60
    assert np.nanmin(report.share(2)) >= 0.90


@pytest.mark.parametrize(("name", "priors"), [("union3", {}), ("desi-dr2", {"rd_prior": (147, 1)})])
def test_one_probe_alone(name, priors, catalogue_set):
    require([catalogue_set(name)], **priors)


@pytest.mark.parametrize("last", [0.3, 10])
def test_surveys_of_other_depths(last):
    z = np.geomspace(1.02, 1 + last, 30) - 1
    hubble = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    require([hg.Dataset(z, hubble, np.diag(0.05 * hubble) ** 2, "hubble")])


@pytest.mark.parametrize("cosmology", COSMOLOGIES[:2])
def test_the_derived_numbers(cosmology, catalogue_set):
    survey = Survey(probes_of([catalogue_set(n) for n in ("cc31", "pantheon-binned", "desi-dr2")]))
    mocks = Mocks(
        survey, u := truth_of(cosmology, survey).seen_by(survey).at(np.linspace(0, 2, 2001))
    )
    truth = {
        "z_t": u.z[np.abs(u.q).argmin()],
        "r_d": u.r_d.item(),
        "M_B (pantheon-binned (mock))": survey.magnitudes[0].absolute_magnitude(u).item(),
    }

    def held(seed):
        found = hg.reconstruct(*mocks.draw(seed)[0]).estimates
        edges = np.array([[found[name].interval(n) for name in truth] for n in (1, 2)])
        return (edges[..., 0] <= [*truth.values()]) & (edges[..., 1] >= [*truth.values()])

    shares = np.mean(over_mocks(held, range(MOCKS))[0], axis=0)
    print(*truth, shares)
    assert np.all(shares >= [[0.60], [0.90]])
