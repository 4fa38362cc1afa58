"""The `hubble-gp` command: arguments in, messages out."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.common.errors import DataError
from analysis.common.garbage import collect_less
from analysis.publishing.errors import BuildError

if TYPE_CHECKING:
    from analysis.datasets import Dataset
    from analysis.publishing.build import Build
    from analysis.publishing.chapters import Chapter

_DATA = "a catalogue name, the path of a table, or that of a TOML file of load's arguments"
_KINDS = "hubble, supernova, bao, distance or curve"
_RECONSTRUCTION = "10-expansion-history"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input, 1 for a run that failed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # results hold σ and χ², which few code pages have
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(arguments)
    collect_less()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.command(options)
    except (DataError, BuildError, OSError) as error:
        print(f"hubble-gp: {error}", file=sys.stderr)
        return 2 if isinstance(error, DataError) else 1
    except KeyboardInterrupt as interrupt:
        places = "".join(f"\n  in {place}" for place in interrupt.args)
        print(f"hubble-gp: interrupted. Earlier output is as it was.{places}", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, before)
    return 0


def _book(options: argparse.Namespace) -> None:
    from analysis.publishing.chapters import all_chapters

    _build(options, all_chapters(), "_build").book()


def _run(options: argparse.Namespace) -> None:
    from analysis.publishing.chapters import find_chapter

    chapter = find_chapter(options.notebook)
    _build(options, [chapter], f"_build/{chapter.name}").chapter()


def _reconstruct(options: argparse.Namespace) -> None:
    from analysis.cosmology.reconstruct import reconstruct
    from analysis.publishing.sources import PROBES, by_kind, load_as
    from analysis.studies.settings import Settings
    from analysis.studies.summary import assumptions, distance_from_lcdm, summary

    typed = dict(options.parameters)
    if clash := typed.keys() & {*PROBES, "more_data"}:
        raise DataError(f"List every data set as DATA, and not with -p {min(clash)}.")
    flags = {name: getattr(options, name) for name in ("model", "curvature", "duality")}
    typed |= {name: str(value) for name, value in flags.items() if value}
    wants_mocks = options.coverage or bool(typed.keys() & {"mocks", "cosmologies"})
    typed.setdefault("check_coverage", str(wants_mocks))
    settings = Settings.checked(typed)
    datasets = [load_as(source, options.kind) for source in options.data]
    fit = partial(reconstruct, *datasets, model=settings.model, **assumptions(settings))
    if (history := fit()).fits_matter and settings.omega_m_prior:
        history = fit(omega_m_prior=settings.omega_m_prior)
    print(summary(history, distance_from_lcdm(datasets, settings)), flush=True)
    if options.report:
        from analysis.publishing.chapters import find_chapter

        options.parameters = by_kind(options.data, datasets) | typed
        read = dict(zip(options.data, datasets, strict=True))
        _build(options, [find_chapter(_RECONSTRUCTION)], "_build/reconstruction", read).chapter()


def _data(options: argparse.Namespace) -> None:
    from analysis.datasets import describe

    given = {n: value for n, value in vars(options).items() if n not in ("command", "data")}
    given["columns"] = options.columns and dict(options.columns)
    given["quantity"] = options.quantity and " ".join(options.quantity)
    print(describe(options.data, **given))


def _build(
    options: argparse.Namespace,
    chapters: Sequence["Chapter"],
    default: str,
    read: "dict[str, Dataset] | None" = None,
) -> "Build":
    from loky import cpu_count

    from analysis.publishing.build import Build
    from analysis.publishing.request import Request

    request = Request.checked(chapters, dict(options.parameters), read)
    if options.workers:
        os.environ["HUBBLE_GP_WORKERS"] = str(options.workers)
    if options.scheduler:
        os.environ["HUBBLE_GP_SCHEDULER"] = options.scheduler
    out = Path(options.out or default).expanduser()
    workers = options.workers or cpu_count()
    return Build(request, out, workers, options.strict, partial(print, flush=True))


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _column(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if not role or not name:
        raise argparse.ArgumentTypeError(f"write ROLE=NAME, as in z=redshift, not {text!r}")
    return role, name


def _add_run_options(parser: argparse.ArgumentParser, out: str) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", help=f"the folder for html/, notebooks/ and results/ ({out})")
    add(
        "-p",
        "--parameter",
        dest="parameters",
        action="append",
        nargs=2,
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter, as in: -p seed 7 -p kernels '[rbf, m52]'",
    )
    add(
        "--workers",
        type=_count,
        default=os.environ.get("HUBBLE_GP_WORKERS") or None,
        metavar="N",
        help="how many chapters, and how many of a study's tasks, run at a time (all cores)",
    )
    add(
        "--scheduler",
        default=os.environ.get("HUBBLE_GP_SCHEDULER"),
        metavar="ADDRESS",
        help="send ensembles and mocks to this Dask scheduler",
    )
    add("--strict", action="store_true", help="fail if rendering gives a warning")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hubble-gp",
        description="Gaussian-process reconstructions of the cosmic expansion rate.",
    )
    parser.add_argument("--version", action="version", version=version("hubble-gp"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: object, purpose: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=purpose, description=purpose)
        subparser.set_defaults(command=action)
        return subparser

    _add_run_options(command("book", _book, "run every chapter and build the book"), "_build")

    run = command("run", _run, "run one chapter and render it")
    run.add_argument("notebook", metavar="NOTEBOOK", help="a chapter's name or number, or a path")
    _add_run_options(run, "_build/NOTEBOOK")

    joint = command("reconstruct", _reconstruct, "the expansion history from any mix of data sets")
    joint.add_argument("data", metavar="DATA", nargs="+", help=_DATA)
    joint.add_argument("--kind", help=f"{_KINDS}, for tables whose columns do not say")
    add = joint.add_argument
    add("--model", help="deceleration, dark-energy, lcdm or w0wa (the first that takes the data)")
    add("--curvature", action="store_true", help="let Ωk be free")
    add("--duality", action="store_true", help="let ε in D_L = (1+z)^(1+ε) D_M be free")
    add = joint.add_mutually_exclusive_group().add_argument
    add("--coverage", action="store_true", help="test the error bars on mocks, in the report")
    add("--no-report", dest="report", action="store_false", help="only print the numbers")
    _add_run_options(joint, "_build/reconstruction")
    joint.epilog = "A prior is a parameter, as in: -p h0_prior '[73.0, 1.0]'"

    add = command("data", _data, "list the catalogue, or show how one file is read").add_argument
    add("data", metavar="DATA", nargs="?", help=_DATA)
    add("--kind", help=_KINDS)
    add(
        "--columns",
        type=_column,
        action="extend",
        nargs="+",
        metavar="ROLE=NAME",
        help="which column plays which role, as in: --columns z=zHD error=sigma_total",
    )
    add("--covariance", metavar="FILE", help="the total covariance matrix")
    add("--systematics", metavar="FILE", help="a covariance matrix to add to the table's errors")
    add("--correlation", metavar="FILE", help="a correlation matrix, for the table's errors")
    add(
        "--quantity",
        action="extend",
        nargs="+",
        metavar="LABEL",
        help="what every row holds, as in DH or DL, or what type codes mean: 3=DV/rd 7=rd/DV",
    )
    add("--fiducial-rd", type=float, metavar="MPC", help="the fiducial r_d that BAO are scaled by")
    add("--asymmetric", choices=["mean", "larger"], help="the error to make of its two sides")
    add("--unit", help="the unit of the values, as in Gpc, where the file states none")
    add("--sheet", metavar="NAME", help="the worksheet, if several hold numbers")
    add("--z-min", type=float, metavar="Z", help="leave out the rows below this redshift")
    add("--z-max", type=float, metavar="Z", help="leave out the rows above this redshift")
    return parser
