"""The guide's generated parts: the table of parameters and the API reference."""

import re
from collections import defaultdict
from collections.abc import Iterable
from inspect import getmembers, getmodule, isclass, isfunction
from typing import Any

import analysis
from analysis.publishing.chapters import Chapter

# The classes that users make themselves, each with the members that are meant for them.
_INPUTS = {
    "Dataset": "errors, calibrators, checksum, whiten, with_values, cut",
    "Prior": "completed, box, describe",
    "ShapePrior": "",
    "Probe": "",
    "DataError": "",
}
_MEMBERS = "   :members:\n   :exclude-members: from_draws, given\n"  # those two are not for users


def parameter_table(chapters: Iterable[Chapter]) -> str:
    """Every parameter of the notebooks, as Markdown, with the chapters that have each default."""
    meanings: dict[str, str] = {}
    users: dict[str, dict[str, list[Chapter]]] = defaultdict(lambda: defaultdict(list))
    for chapter in chapters:
        for name, parameter in chapter.parameters.items():
            meanings.setdefault(name, parameter.meaning)
            users[name][parameter.default].append(chapter)
    rows = ["| parameter | meaning | default (chapters) |", "|---|---|---|"]
    for name, defaults in users.items():
        uses = "<br>".join(
            f"`{' '.join(default.split())}` ({', '.join(map(_link, group))})"
            for default, group in defaults.items()
        )
        cells = (f"`{name}`", meanings[name], uses)
        rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(rows) + "\n"


def _link(chapter: Chapter) -> str:
    return f"{{doc}}`{chapter.number} </{chapter.name}>`"


def api_reference() -> str:
    """Autodoc directives for the public names, and for the results that their functions return."""
    public = {name: getattr(analysis, name) for name in dir(analysis)}
    lines = ["## Functions"]
    lines += [_directive(f"autofunction:: analysis.{n}") for n in public if isfunction(public[n])]
    lines.append("## Inputs")
    for name, members in _INPUTS.items():
        options = f":members: {members}" if members else ""
        lines.append(_directive(f"autoclass:: analysis.{name}\n   {options}"))
    paths = {item: f"analysis.{name}" for name, item in public.items() if isclass(item)}
    results = [item for item in paths if item.__name__ not in _INPUTS]
    results = _with_shared_bases(_with_returned([*results, *filter(isfunction, public.values())]))
    results = [item for item in results if item.__name__ not in _INPUTS]
    paths = {item: f"{item.__module__}.{item.__name__}" for item in results} | paths
    lines.append("## Results")
    for item in sorted(results, key=lambda item: item.__name__):
        base = next((base for base in item.__mro__[1:] if base in results), None)
        rest = f"\n   Has all of :class:`~{paths[base]}`." if base else "   :inherited-members:"
        lines.append(_directive(f"autoclass:: {paths[item]}()\n{_MEMBERS}{rest}"))
    return "\n\n".join(lines) + "\n"


def _with_returned(items: list[Any]) -> list[type]:
    """Those of the items that are classes, and all of ours that they or their methods return."""
    for item in items:
        methods = [m for name, m in getmembers(item, isfunction) if not name.startswith("_")]
        for function in [item] if isfunction(item) else methods:
            names = re.findall(r"\w+", str(function.__annotations__.get("return")))
            for found in (getattr(getmodule(function), name, None) for name in names):
                if isclass(found) and found.__module__.startswith("analysis."):
                    items += [found] * (found not in items)
    return list(filter(isclass, items))


def _with_shared_bases(classes: list[type]) -> list[type]:
    """The classes, and the bases from which they inherit `predict`, so that it stands once."""
    bases = [base for item in classes for base in item.__mro__ if "predict" in vars(base)]
    return list(dict.fromkeys([*classes, *bases]))


def _directive(text: str) -> str:
    return f"```{{eval-rst}}\n.. {text}\n```"
