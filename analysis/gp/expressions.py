"""Kernels as users write them, such as "linear*m52 + rbf", and the names of their hyperparameters.

An expression is kept in one standard form, so that equivalent ones are equal. Sums and products
are sorted, and what adds no new kernel is dropped: a constant factor, a second RBF factor, and a
second copy of a term that has only an amplitude.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from operator import add, mul
from typing import Any, TypeVar

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.families import FAMILIES, HIGHEST_NU, family_name
from analysis.gp.kernels import Kernel

T = TypeVar("T")

MOST_PARTS = 8  # some twenty hyperparameters, past which no search can be trusted to find the best
_LONGEST = 200  # characters, which hold that many parts with room to spare
_RANKS = {name: rank for rank, name in enumerate(FAMILIES)}


@dataclass(frozen=True)
class Part:
    """One family in an expression, with a free power if it is `powered`.

    `tag` plays no role here. It lets a caller follow a part through the sorting.
    """

    name: str
    powered: bool = False
    tag: int = field(default=0, compare=False)

    @property
    def form(self) -> tuple[str, ...]:
        """Its hyperparameters, but for the amplitude."""
        return FAMILIES[self.name].parameters[1:] + ("power",) * self.powered

    def __str__(self) -> str:
        return self.name + "^n" * self.powered


@dataclass(frozen=True)
class Expression:
    """A sum of products. A factor is a part, or a sum in brackets."""

    terms: tuple[tuple[Part | Expression, ...], ...]

    def __add__(self, other: Expression) -> Expression:
        terms: list[tuple[Part | Expression, ...]] = []
        for term in self.terms + other.terms:
            if term not in terms or not _formless(term):
                terms.append(term)
        return Expression(tuple(sorted(terms, key=lambda term: list(map(_rank, term)))))

    def __mul__(self, other: Expression) -> Expression:
        factors: list[Part | Expression] = []
        for each in (self, other):
            for factor in each.terms[0] if len(each.terms) == 1 else [each]:
                if factor != Part("constant") and not (factor == Part("rbf") and factor in factors):
                    factors.append(factor)
        first, *rest = sorted(factors, key=lambda f: (isinstance(f, Part), _rank(f))) or self.parts
        bare = [factor for factor in rest if _formless([factor])]
        if isinstance(first, Expression) and (bare or not rest):  # they go into the bracket
            inside = reduce(add, [_product([*term, *bare]) for term in first.terms])
            others = [factor for factor in rest if factor not in bare]
            return inside * _product(others) if others else inside
        return Expression(((first, *rest),))

    def __str__(self) -> str:
        return " + ".join(
            "*".join(str(f) if isinstance(f, Part) else f"({f})" for f in term)
            for term in self.terms
        )

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """Its parts, as they are written."""
        factors = [factor for term in self.terms for factor in term]
        return tuple(p for f in factors for p in ([f] if isinstance(f, Part) else f.parts))

    def tagged(self, tags: Iterator[int]) -> Expression:
        """The same expression, whose parts have these tags in turn."""

        def tag(factor: Part | Expression) -> Part | Expression:
            if isinstance(factor, Part):
                return Part(factor.name, factor.powered, next(tags))
            return factor.tagged(tags)

        return Expression(tuple(tuple(map(tag, term)) for term in self.terms))

    def _scales(self, scale: str, leading: str | None) -> Iterator[str | None]:
        """What each part's amplitude is called, or None if it has none.

        A product has one amplitude, which its first factor carries. The terms of a later bracket
        have only their ratios to that bracket's first.
        """
        for index, term in enumerate(self.terms):
            for place, factor in enumerate(term):
                own = None if place else scale if index else leading
                if isinstance(factor, Part):
                    yield own
                else:
                    yield from factor._scales("ratio" if place else scale, own)

    @cached_property
    def _kinds_by_part(self) -> tuple[tuple[str, ...], ...]:
        scales = zip(self.parts, self._scales("amplitude", "amplitude"), strict=True)
        return tuple((scale, *part.form) if scale else part.form for part, scale in scales)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """What each hyperparameter is: an amplitude, length, alpha, nu, power or ratio."""
        return sum(self._kinds_by_part, ())

    def _slopes(self) -> list[int]:
        """For each part, how many `linear` factors its amplitude or ratio multiplies."""
        slopes = []
        for term in self.terms:
            factors = [
                [int(f.name == "linear")] if isinstance(f, Part) else f._slopes() for f in term
            ]
            first, *later = factors
            slopes += [own + sum(factor[0] for factor in later) for own in first]
            slopes += [own - factor[0] for factor in later for own in factor]
        return slopes

    @cached_property
    def slope_powers(self) -> Array:
        """For each hyperparameter, the power of 1/x that `linear` factors give to its unit."""
        scales = np.isin(self.kinds, ["amplitude", "ratio"])
        return scales * np.array(self._slopes())[list(self.owners)]

    @cached_property
    def owners(self) -> tuple[int, ...]:
        """For each hyperparameter, the index of its part."""
        return tuple(index for index, kinds in enumerate(self._kinds_by_part) for _ in kinds)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The hyperparameters' names: `length` alone, else `m52_length`, or `m52_2_length`."""
        if len(self.parts) == 1:
            return self.kinds
        names = [part.name for part in self.parts]
        counts = Counter(names)
        labels = [
            name if counts[name] == 1 else f"{name}_{names[: index + 1].count(name)}"
            for index, name in enumerate(names)
        ]
        return tuple(f"{labels[i]}_{kind}" for i, kind in zip(self.owners, self.kinds, strict=True))

    def kernel(self, values: Iterable[Any]) -> Kernel:
        """The kernel at these hyperparameters, in order. Arrays give a batch."""
        remaining, kernels = iter(values), []
        for part, kinds in zip(self.parts, self._kinds_by_part, strict=True):
            own = [next(remaining) for _ in kinds]
            amplitude = own.pop(0) if len(kinds) > len(part.form) else 1.0
            power = own.pop() if part.powered else None
            kernels.append(Kernel.of(part.name, amplitude, *own, power=power))
        return self._joined(iter(kernels))

    def _joined(self, parts: Iterator[Kernel]) -> Kernel:
        products = [
            reduce(mul, [next(parts) if isinstance(f, Part) else f._joined(parts) for f in term])
            for term in self.terms
        ]
        return reduce(add, products)

    def from_logs(self, points: Array) -> Kernel:
        """A flat batch, from points whose last axis holds the hyperparameters' logarithms."""
        return self.kernel(np.exp(points.reshape(-1, points.shape[-1]).T))


def _product(factors: Iterable[Part | Expression]) -> Expression:
    return reduce(mul, [Expression(((f,),)) if isinstance(f, Part) else f for f in factors])


def _rank(factor: Part | Expression) -> list[Any]:
    if isinstance(factor, Part):
        return [_RANKS[factor.name], factor.powered, ""]
    return [*_rank(factor.parts[0])[:2], str(factor)]


def _formless(factors: Iterable[Part | Expression]) -> bool:
    return all(isinstance(factor, Part) and not factor.form for factor in factors)


def expression(text: str) -> Expression:
    """What a user wrote, in any letter case, or an error that says what is wrong with it."""
    if not isinstance(text, str):
        raise DataError(f'A kernel is a name or an expression such as "rbf + m52", not {text!r}.')
    if len(text) > _LONGEST:
        raise DataError(f"A kernel's expression may have up to {_LONGEST} characters.")
    return _parsed(text)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Expression:
    advice = DataError(
        f"Cannot read the kernel {text!r}. Join names with + and *, and brackets if need be, as in "
        '"linear*m52 + rbf". Every term has a free amplitude, so it takes no numbers.'
    )

    def read(node: ast.expr) -> Expression:
        match node:
            case ast.Name(id=name):
                return Expression(((Part(family_name(name)),),))
            case ast.BinOp(left=ast.Name(id=name), op=ast.Pow(), right=ast.Name(id="n" | "N")):
                if not (part := Part(family_name(name))).form or "nu" in part.form:
                    raise DataError(f"The kernel {part} takes no power.")
                return Expression(((replace(part, powered=True),),))
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return read(left) + read(right)
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                return read(left) * read(right)
        raise advice

    source = " ".join(text.split()).replace("^", "**").replace("×", "*")
    if not all(each.isalnum() or each in "_+*() " for each in source):
        raise advice
    try:
        found = read(ast.parse(source, mode="eval").body)
    except SyntaxError:
        raise advice from None
    if len(found.parts) > MOST_PARTS:
        raise DataError(f"A kernel may have up to {MOST_PARTS} parts; {text!r} has more.")
    return found


def kernel_name(text: str) -> str:
    """A kernel's standard spelling, which all equivalent expressions share."""
    return str(expression(text))


def kernel_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """One or more distinct kernels, checked and in their standard spelling."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    chosen = tuple(map(kernel_name, names if several else [str(names)]))
    if not chosen or len(set(chosen)) < len(chosen):
        raise DataError(f"Name one or more kernels, each once; got {list(chosen)}.")
    return chosen


class ByKernel(dict[str, T]):
    """A dict by standard spelling, which finds any equivalent one too."""

    def __contains__(self, text: Any) -> bool:
        try:
            return super().__contains__(kernel_name(text))
        except DataError:
            return False

    def get(self, text: str, default: Any = None) -> Any:
        return self[text] if text in self else default  # noqa: SIM401

    def __missing__(self, text: str) -> T:
        if (name := kernel_name(text)) not in self:
            raise KeyError(text)
        return self[name]


def checked_kernel(text: str, parameters: Mapping[str, Any]) -> tuple[Kernel, tuple[int, ...]]:
    """A user's hyperparameters as a flat batch of kernels, and the shape that they broadcast to."""
    expected = (found := expression(text)).parameters
    if set(parameters) != set(expected):
        given = ", ".join(parameters) or "none"
        raise DataError(f"The {found} kernel takes {', '.join(expected)}; got {given}.")
    try:
        arrays = np.broadcast_arrays(*(np.asarray(parameters[key], float) for key in expected))
    except (TypeError, ValueError) as error:
        raise DataError(f"Hyperparameters are numbers or arrays that broadcast: {error}") from None
    for key, kind, values in zip(expected, found.kinds, arrays, strict=True):
        # Within these limits, the squares and their ratios stay inside double precision.
        allowed = (values >= 0 if kind == "amplitude" else values > 1e-100) & (values < 1e100)
        if not allowed.all():
            raise DataError(f"{key} must be positive and finite, not {values[~allowed][0]:g}.")
        if kind == "nu" and (values > HIGHEST_NU).any():
            raise DataError(f"{key} may be up to {HIGHEST_NU:g}. Beyond, the kernel is rbf.")
    return found.kernel(values.ravel() for values in arrays), arrays[0].shape
