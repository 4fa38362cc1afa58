"""The paper's claims, and the verdict on each from the measures of this run."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from analysis.common.paths import DATA
from analysis.datasets.dataset import Dataset
from analysis.inference.priors import paper_name
from analysis.studies.chance import Uncertain

REPRODUCED, CAVEAT = "reproduced", "reproduced with a caveat"
NOT_REPRODUCED, INCONCLUSIVE, NOT_RUN = "not reproduced", "inconclusive", "not run"
VERDICTS = (NOT_REPRODUCED, INCONCLUSIVE, CAVEAT, REPRODUCED, NOT_RUN)  # as readers meet them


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
    reason: str
    caveat: str
    headline: str
    figure: str


def judge(measures: Mapping[str, Any], skipped: Mapping[str, str]) -> list[Judgement]:
    """Every claim's verdict. `skipped` gives the reason for each study that was not run."""
    return [_judgement(claim, measures, skipped) for claim in _paper()["claim"]]


def _judgement(
    claim: Mapping[str, Any], measures: Mapping[str, Any], skipped: Mapping[str, str]
) -> Judgement:
    def filled(key: str) -> str:
        return re.sub(r"-(?=\d)", "−", claim.get(key, "").format_map(measures))

    stated = claim["id"], claim["claim"], claim["published"]
    if lacks := dict.fromkeys(skipped[study] for study in claim["needs"] if study in skipped):
        reason = " ".join(lacks)
        return Judgement(*stated, reason, NOT_RUN, reason, "", "", claim["figure"])

    outcomes = {words: _lies_in(measures[name], span) for words, name, span in claim["tests"]}
    passed, failed, undecided = (
        [words for words in outcomes if outcomes[words] is outcome]
        for outcome in (True, False, None)
    )
    excused = "unless" in claim and all(
        _lies_in(measures[name], span) for name, span in claim["unless"].items()
    )
    caveat, headline = ("" if excused else filled(key) for key in ("caveat", "headline"))
    verdict = CAVEAT if caveat else REPRODUCED
    if failed or undecided:
        verdict, caveat = NOT_REPRODUCED if failed else INCONCLUSIVE, ""
    sentences = [
        failed and f"We do not find that {', or that '.join(failed)}.",
        undecided and f"Our runs cannot tell whether {', or whether '.join(undecided)}.",
        passed and f"We find that {', and that '.join(passed)}.",
        filled("why") if failed or undecided else caveat,
    ]
    reason = " ".join(sentence for sentence in sentences if sentence)
    return Judgement(*stated, filled("found"), verdict, reason, caveat, headline, claim["figure"])


def _lies_in(measure: float | Uncertain, span: Sequence[float]) -> bool | None:
    """Whether a measure lies in a range; None if its interval leaves that open."""
    low, high = (measure.low, measure.high) if isinstance(measure, Uncertain) else (measure,) * 2
    if span[0] <= low and high <= span[1]:
        return True
    return False if high < span[0] or span[1] < low else None
