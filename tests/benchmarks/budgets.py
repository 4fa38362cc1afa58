"""Whole jobs against their budgets of time and memory, each in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

COMMAND = str(Path(sys.executable).with_name("hubble-gp"))
ROOT = Path(__file__).parents[2]


def run(*command, **environment):
    """Wall seconds, the peak memory of the largest process in GB, and what was printed."""
    started = time.perf_counter()
    options = {"cwd": Path(__file__).parent, "env": os.environ | environment, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{printed}")
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - started, memory, printed


def after(setup, work, repeats=1):
    """The seconds of `work` alone, and the whole process's memory."""
    code = f"import statistics, timeit, analysis as hg\n{setup}\n"
    code += f"print(statistics.median(timeit.repeat(lambda: {work}, number=1, repeat={repeats})))"
    _, memory, printed = run(sys.executable, "-c", code)
    return float(printed), memory


def start_up():
    yield "`import analysis`", run(sys.executable, "-c", "import analysis")[0], None, 1
    yield "`hubble-gp --help`", run(COMMAND, "--help")[0], None, 1
    first = "import analysis as hg; hg.fit(hg.load('cc31'))"
    yield (
        "a first `load` and `fit`, with all imports",
        run(sys.executable, "-c", first)[0],
        None,
        None,
    )


def full_sample():
    for method in ("fit", "evidence", "abc_smc", "evolve"):
        code = f"import analysis as hg; repr(hg.{method}(hg.load('pantheon-plus')))"
        yield (
            f"`{method}` on `pantheon-plus`, whole script",
            *run(sys.executable, "-c", code)[:2],
            60,
        )


def kernel_search():
    for name, budget in (("cc31", 10), ("pantheon-plus", 120)):
        code = f"import analysis as hg; repr(hg.search(hg.load({name!r})))"
        yield f"`search` on `{name}`, whole script", *run(sys.executable, "-c", code)[:2], budget
    setup = "import numpy as np; found = hg.evidence(hg.load('cc31'))"
    fine = after(setup, "found.predict(np.linspace(0, 2.5, 100_000))", 3)
    yield "`evidence.predict` at 100,000 redshifts", *fine, 2.3


def reconstruction():
    for names, budget in ((["cc31"], 0.1), (["cc31", "pantheon-plus", "desi-dr2"], 2)):
        seconds, _ = after(f"sets = list(map(hg.load, {names}))", "hg.reconstruct(*sets)", 7)
        yield (
            f"`reconstruct`, {' + '.join(f'`{n}`' for n in names)}, once loaded",
            seconds,
            None,
            budget,
        )


def dark_energy():
    setup = "sets = list(map(hg.load, ['desi-dr2', 'planck-early', 'des-dovekie']))"
    for label, work in {
        "the model `dark-energy`": "reconstruct",
        "`lcdm_test`": "lcdm_test",
    }.items():
        found = after(setup, f"hg.{work}(*sets)", 5)
        yield f"{label}, `desi-dr2` + `planck-early` + `des-dovekie`, once loaded", *found, 2


def ten_thousand_rows():
    setup = (
        "import numpy as np, scipy.linalg\n"
        "rng = np.random.default_rng(0); z = rng.uniform(0.05, 2, 10_000)\n"
        "C = np.outer(z, z); C[np.diag_indices(len(z))] += 100\n"
        "H = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + 10 * rng.standard_normal(len(z)) + z"
    )
    data = "hg.Dataset(z, H, C, kind='hubble')"
    jobs = {
        "one SciPy Cholesky, for comparison": "scipy.linalg.cholesky(C)",
        "`Dataset` and `fit`": f"hg.fit({data}, 'm52').predict(0)",
        "`Dataset` and `evidence`": f"hg.evidence({data})",
        "`Dataset` and `reconstruct`": f"hg.reconstruct({data})",
    }
    for label, work in jobs.items():
        yield f"10,000 rows: {label}", *after(setup, work), None


def commands():
    with TemporaryDirectory() as folder:
        cache = {"HUBBLE_GP_CACHE": f"{folder}/cache"}
        book = (COMMAND, "book", "--out", f"{folder}/book")
        yield "the whole book, cold", run(*book, **cache)[0], None, 240
        yield "the book again, from the store", run(*book, **cache)[0], None, None
        chapter = (COMMAND, "run", "04", "-p", "seed", "7", "--out", f"{folder}/one")
        yield "`hubble-gp run 04 -p seed 7`", run(*chapter, **cache)[0], None, None


def report():
    """The command that reconstructs, against the least script that prints a reconstruction."""
    names = ("cc31", "pantheon-plus", "desi-dr2")
    script = f"import analysis as hg; print(hg.reconstruct(*map(hg.load, {names})))"
    command = (COMMAND, "reconstruct", *names)
    with TemporaryDirectory() as folder:
        jobs = (
            (sys.executable, "-c", script),
            (*command, "--no-report"),
            (*command, "--out", folder),
        )
        rounds = [[run(*job)[0] for job in jobs] for _ in range(5)]
        bare, numbers, whole = map(median, zip(*rounds, strict=True))
    yield f"a script that reconstructs {' + '.join(f'`{n}`' for n in names)}", bare, None, None
    yield "`hubble-gp reconstruct` of those, until the numbers", numbers, None, round(2 * bare, 1)
    yield "the same, until the report is written", whole, None, 10


def tests():
    yield "`make test`", run("make", "-C", str(ROOT), "test", "ARGS=")[0], None, 180


BUDGETS = (
    start_up,
    full_sample,
    kernel_search,
    reconstruction,
    dark_energy,
    ten_thousand_rows,
    report,
    commands,
    tests,
)
