"""The benchmark. With no arguments it runs everything, and rewrites the guide's tables.

Name parts, such as `likelihood` or `start_up`, to run only those and rewrite their rows.
"""

import os
import platform
import re
import sys
import warnings
from importlib.metadata import version

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from budgets import BUDGETS, ROOT
from cobaya_race import w0wa_posterior
from functions import functions
from races import RACES as PAPER_RACES

RACES = (*PAPER_RACES, w0wa_posterior)
PAGE = ROOT / "book/guide/performance.md"
LIBRARIES = (
    "numpy",
    "scipy",
    "george",
    "scikit-learn",
    "GPy",
    "pyabc",
    "pygad",
    "dynesty",
    "cobaya",
    "camb",
)


def duration(seconds):
    value, unit = (seconds * 1e3, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{float(f'{value:.3g}'):g}\N{NBSP}{unit}"


def race_row(work, ours, peer, theirs, target):
    verdict = (
        "–"
        if target is None
        else f"{target}×" + ("" if theirs / ours >= target else ", **missed**")
    )
    ratio = f"{theirs / ours:.1f}×" if theirs / ours < 20 else f"{theirs / ours:.0f}×"
    return work, duration(ours), f"{peer}: {duration(theirs)}", ratio, verdict


def budget_row(work, seconds, memory, budget):
    verdict = (
        "–" if budget is None else f"{budget:g} s" + ("" if seconds < budget else ", **missed**")
    )
    return work, duration(seconds), "–" if memory is None else f"{memory:.1f} GB", verdict


def function_row(work, *seconds):
    return work, *map(duration, seconds)


def measured(parts, row, wanted):
    """Each part's rows, by their work and their peer."""
    rows = {}
    for part in parts:
        if not wanted or part.__name__ in wanted:
            for result in part():
                line = "| " + " | ".join(row(*result)) + " |"
                rows[key(line)] = line
                print(line, flush=True)
    return rows


def key(line):
    work, _, peer, *_ = line.strip("| ").split(" | ")
    return work, peer.rpartition(":")[0]


def rewrite(name, lines):
    text = PAGE.read_text(encoding="utf-8")
    before, old, after = re.split(f"(?s)(?<=<!-- {name} -->)(.*?)(?=<!-- end -->)", text)
    new = "\n".join(lines(old.strip().splitlines()))
    PAGE.write_text(f"{before}\n\n{new}\n\n{after}", encoding="utf-8")


def update(name, rows, whole):
    """Put the rows in their table. The other rows stay, unless the run was `whole`."""

    def lines(old):
        kept = {} if whole else {key(line): line for line in old[2:]}
        return [*old[:2], *(kept | rows).values()]

    rewrite(name, lines)


def machine():
    processor = platform.processor() or platform.machine()
    if sys.platform == "linux":
        with open("/proc/cpuinfo") as info:  # noqa: PTH123
            processor = next(
                (s.split(":")[1].strip() for s in info if "model name" in s), processor
            )
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return f"{os.cpu_count()} cores of {processor}; Python {platform.python_version()}, {versions}."


def main(wanted):
    if unknown := set(wanted) - {part.__name__ for part in (*RACES, *BUDGETS, functions)}:
        sys.exit(f"No such part: {', '.join(unknown)}")
    warnings.simplefilter("ignore")  # the peers'
    # The budgets come first: a child process inherits its parent's peak memory.
    update("budgets", measured(BUDGETS, budget_row, wanted), whole=not wanted)
    update("races", measured(RACES, race_row, wanted), whole=not wanted)
    update("functions", measured([functions], function_row, wanted), whole=not wanted)
    rewrite("machine", lambda _: [machine()])


if __name__ == "__main__":
    main(sys.argv[1:])
