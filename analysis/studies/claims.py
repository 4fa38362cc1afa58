"""The paper's claims, and the verdict on each from the measures of this run."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from analysis.common.paths import DATA
from analysis.datasets.dataset import Dataset
from analysis.gp.priors import paper_name

REPRODUCED, CAVEAT = "reproduced", "reproduced with a caveat"
NOT_REPRODUCED, NOT_RUN = "not reproduced", "not run"
VERDICTS = (REPRODUCED, CAVEAT, NOT_REPRODUCED, NOT_RUN)


@cache
def _paper() -> dict[str, Any]:
    return tomllib.loads((DATA / "claims.toml").read_text(encoding="utf-8"))


def published_fitness(data: Dataset) -> float | None:
    """The fitness of the paper's best kernel, if these are the paper's data."""
    return _paper()["fitness"].get(paper_name(data))


@dataclass(frozen=True)
class Judgement:
    """One row of the scorecard. `figure` is a chapter and an anchor on its page."""

    id: int
    claim: str
    published: str
    found: str
    verdict: str
    caveat: str
    headline: str
    figure: str


def judge(measures: Mapping[str, Any], skipped: Mapping[str, str]) -> list[Judgement]:
    """Every claim's verdict. `skipped` gives the reason for each study that was not run."""

    def within(ranges: Mapping[str, list[float]]) -> bool:
        return all(low <= measures[name] <= high for name, (low, high) in ranges.items())

    def filled(template: str) -> str:
        return re.sub(r"-(?=\d)", "−", template.format_map(measures))

    rows = []
    for claim in _paper()["claim"]:
        reasons = dict.fromkeys(skipped[study] for study in claim["needs"] if study in skipped)
        if reasons:
            verdict = NOT_RUN
        elif not within(claim["holds"]):
            verdict = NOT_REPRODUCED
        elif "caveat" in claim and not ("unless" in claim and within(claim["unless"])):
            verdict = CAVEAT
        else:
            verdict = REPRODUCED
        found = " ".join(reasons) or filled(claim["found"])
        caveat, headline = (
            filled(claim.get(key, "")) if verdict == CAVEAT else ""
            for key in ("caveat", "headline")
        )
        stated = claim["id"], claim["claim"], claim["published"]
        rows.append(Judgement(*stated, found, verdict, caveat, headline, claim["figure"]))
    return rows
