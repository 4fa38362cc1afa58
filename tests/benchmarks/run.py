"""The benchmark. With no arguments it runs everything, and rewrites the guide's tables.

Name parts, such as `likelihood` or `start_up`, to run and print only those.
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


def table(headings, parts, row, wanted):
    lines = ["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|"]
    for part in parts:
        if not wanted or part.__name__ in wanted:
            for result in part():
                lines.append("| " + " | ".join(row(*result)) + " |")
                print(lines[-1], flush=True)
    return "\n".join(lines)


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
    if unknown := set(wanted) - {part.__name__ for part in (*RACES, *BUDGETS)}:
        sys.exit(f"No such part: {', '.join(unknown)}")
    warnings.simplefilter("ignore")  # the peers'
    # The budgets come first: a child process inherits its parent's peak memory.
    budgets = table(("work", "time", "memory", "budget"), BUDGETS, budget_row, wanted)
    races = table(("work", "ours", "peer", "gain", "target"), RACES, race_row, wanted)
    if not wanted:
        text = PAGE.read_text(encoding="utf-8")
        for name, content in {"machine": machine(), "races": races, "budgets": budgets}.items():
            marked = f"<!-- {name} -->\n\n{content}\n\n<!-- end -->"
            text = re.sub(f"<!-- {name} -->.*?<!-- end -->", marked, text, count=1, flags=re.DOTALL)
        PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
