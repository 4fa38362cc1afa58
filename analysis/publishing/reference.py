"""The guide's generated parts: the table of parameters and the API reference."""

import inspect
from collections import defaultdict
from collections.abc import Iterable

import analysis
from analysis.publishing.chapters import Chapter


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
    functions = {name: item for name, item in public.items() if inspect.isfunction(item)}
    classes = {f"analysis.{name}": item for name, item in public.items() if inspect.isclass(item)}
    queue = list(functions.values())
    for function in queue:
        result = _returned_class(function)
        if result and result not in classes.values():
            classes[f"{result.__module__}.{result.__qualname__}"] = result
            methods = inspect.getmembers(result, inspect.isfunction)
            queue.extend(method for name, method in methods if not name.startswith("_"))
    lines = ["## Functions", *(_directive(f"autofunction:: analysis.{name}") for name in functions)]
    lines += ["## Inputs and results", *(_directive(f"autoclass:: {name}") for name in classes)]
    return "\n\n".join(lines) + "\n"


def _returned_class(function: object) -> type | None:
    """The package's own class that the function is annotated to return, if any."""
    result = getattr(function, "__annotations__", {}).get("return")
    if isinstance(result, str):
        result = getattr(inspect.getmodule(function), result, None)
    return result if inspect.isclass(result) and result.__module__.startswith("analysis.") else None


def _directive(text: str) -> str:
    return f"```{{eval-rst}}\n.. {text}\n```"
