"""What columns are usually called."""

import re
import unicodedata
from functools import cache

from analysis.datasets.checks import quantity_of

PANTHEON = {"zcmb", "zhel", "mb", "dmb", "biascor"}

# Patterns for a name's `key`.
REDSHIFT = r"(?:effective|cmb)?(?:z|redshifts?z?)(?:cmb|hd|eff|spec|obs)?"
HELIOCENTRIC = r"(?:z|redshift)hel(?:io)?(?:centric)?|heliocentric(?:z|redshift)"
VALUES = {
    "hubble": r"(?:hubble(?:parameter|rate)?|expansionrate)(?:hz?)?|hz?(?:obs|data|cc)?|ez?|hz?h0",
    "supernova": r"(?:distancemodul(?:us|i)|distmod|modulus)(?:mu)?|muz?(?:obs|data|sh0es)?"
    r"|(?:apparent|corrected)?mag(?:nitude)?(?:mb?)?|mb?z?(?:corr|obs)?",
}
ANY_VALUE = r"values?(?:atz)?|measurement|mean|y"
DISTANCES = {
    "DL": r"dlz?|dlum|lum(?:inosity)?dist(?:ance)?(?:dl)?",
    "DA": r"daz?|dang|ang(?:ular)?(?:diam(?:eter)?)?dist(?:ance)?(?:da)?",
    "DM": r"dmz?|(?:transversecomoving|comovingtransverse)dist(?:ance)?(?:dm)?",
}
DISTANCE = "|".join([*DISTANCES.values(), "d|dist(?:ance)?"])
GROWTH = r"f?z?(?:sigma)?s8z?|fsig8|growth(?:rate)?|rsd|f"
CORRELATION = (
    r"(?:(?:pearson|cross|x)?(?:r|rho|corr?(?:el(?:ation)?)?)(?:coeff?(?:icient)?)?"
    r"|cc|cov(?:ar(?:iance)?)?)"
)

_R = r"(?:r(?:s|d|drag)(?:z(?:d|drag))?)"
_FIDUCIAL = rf"(?:{_R}|r)fid(?:ucial)?"
_BY = r"(?:over|times|x|by)?"
_RULER = rf"(?:z(?:eff)?)?(?:{_BY}{_R}(?:{_BY}{_FIDUCIAL})?|{_BY}{_FIDUCIAL}{_BY}{_R})?"
# The forms in which BAO are given. Each distance is over the sound horizon, and H is times it.
FORMS = {
    **{name: name.lower() + _RULER for name in ("DM", "DH", "DV", "DA", "H")},
    **{f"1/{name}": rf"{_R}{_BY}{name.lower()}z?" for name in ("DM", "DH", "DV", "DA")},
    "H/1000": "hzrs103",  # CosmoMC's
    "FAP": r"fapz?|dm(?:over)?dh",
    "1/FAP": r"dh(?:over)?dm",
    "theta": r"(?:theta|angle)z?",
}
QUANTITY = r"quantity|observable|type|label"
REFERENCE = r"refs?|references?|source|citation"

_ERROR = (
    r"(?:std|standard)?(?:err(?:o|ore?|ors|eur)?|sig(?:ma)?|unc(?:ert(?:ainty|ainties)?)?|dev(?:iation)?)"
    r"|std|sd"
)
_WHOLE = r"(?:tot(?:al)?|stat(?:istical)?|final|1|1sigma)?"
_ERROR_WORD = re.compile(rf"{_ERROR}|stat|syst?|(?:statistical|systematic)s?|var(?:iance)?")
_SIDES = {
    "+": r"(?:err|sigma|sig)?(?:up|upper|plus|hi|high|pos|positive)(?:err)?",
    "-": r"(?:err|sigma|sig)?(?:down|dn|minus|lo|low|lower|neg|negative)(?:err)?",
}
_COUNTED = re.compile(r"\.\d$")  # as pandas tells equal names apart
_BRACKETS = re.compile(r"\(([^()]*(?:\([^()]*\))?[^()]*)\)|\[([^\]]*)\]")
_UNIT = re.compile(
    r"km|[kmg]pc|gyr|\bs\b|\bm?mag|%|per ?cent|dimensionless|deg|°|arc|\brad", re.IGNORECASE
)
_GLUED_UNIT = re.compile(
    r"(?:(?<=.)[\s_/]+(?:in[\s_])?)(km[\W_]*s.*mpc.*|mag|[kmg]pc|deg|arcmin)$", re.IGNORECASE
)
# Symbols that change what a name means, so they count as words.
_SYMBOLS = {
    "σ": " sigma ",
    "μ": " mu ",
    "δ": " delta ",
    "θ": " theta ",
    "ρ": " rho ",
    "%": " percent ",
    "'": " prime ",
    "′": " prime ",
}


def unit_in(name: str) -> str:
    """The unit that a name states, as in "H (km/s/Mpc)"; empty if there is none."""
    bracketed = (first or second for first, second in _BRACKETS.findall(name))
    glued = _GLUED_UNIT.findall(name)
    return next((text.strip() for text in [*bracketed, *glued] if _UNIT.search(text)), "")


def _without_unit(name: str) -> str:
    name = _BRACKETS.sub(lambda found: " " if _UNIT.search(found[0]) else found[0], name)
    return _GLUED_UNIT.sub("", name).strip()


@cache
def words(name: str) -> list[str]:
    """The words of a name in lower case, without its unit."""
    name = unicodedata.normalize("NFKC", _without_unit(name))
    name = re.sub(r"^(?:±|\+/-)", "error ", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().translate(str.maketrans(_SYMBOLS))
    return re.findall(r"[^\W_]+", re.sub(r"sigma[\W_]*8", "s8", name))  # σ8 is not an error


def key(name: str) -> str:
    """A name without case, punctuation or unit, so that "$H(z)$ [km/s/Mpc]" is "hz"."""
    return "".join(words(name))


def matches(pattern: str, name: str) -> bool:
    """Whether the name's key fits one of this module's patterns."""
    return re.fullmatch(pattern, key(name)) is not None


def kind_of(name: str) -> str | None:
    """The kind of data that a column of this name holds, if the name tells."""
    if quantity_of(name) and len(key(name)) > 3:  # a bare "dm" is the error of m
        return "bao"
    return next((kind for kind, pattern in VALUES.items() if matches(pattern, name)), None)


@cache
def form_of(name: str) -> str | None:
    """Which of the BAO `FORMS` a column's name or a row's label speaks of."""
    bare = re.sub(r"^bao|(?:bao|obs|value|mean|data)$", "", key(name))
    form = next((form for form, pattern in FORMS.items() if re.fullmatch(pattern, bare)), None)
    times = re.search(r"[*×]|times", name) and "fid" not in bare
    return None if times and form != "H" else form


def distance_of(name: str) -> str | None:
    """Which of the `DISTANCES` a column's name or a row's label speaks of."""
    return next((label for label, pattern in DISTANCES.items() if matches(pattern, name)), None)


def side_of(name: str) -> str | None:
    """ "+" or "-", if the name is that of one side of an error."""
    bare = _without_unit(name)
    for side, pattern in _SIDES.items():
        signed = re.search(
            rf"[^\W\d][ _^(]*[{side}]\)?$|^[{side}] ?[^\W\d]", bare.replace("−", "-")
        )
        if signed or any(re.fullmatch(pattern, word) for word in words(name)):
            return side
    return None


def unsided(name: str) -> str:
    """The name of an error without what marks it as one side."""
    if not side_of(name):
        return name
    sides = "|".join(_SIDES.values())
    rest = [word for word in words(name) if not re.fullmatch(sides, word)]
    return " ".join(rest + ["error"] * (is_error(name) and not is_error(" ".join(rest))))


def is_error_of(name: str, value: str) -> bool:
    """Whether `name` plainly means the whole 1σ error of the column `value`."""
    name = _COUNTED.sub("", name)
    ratio = "/" in re.sub(r"^\+/|/\s*r", "", _without_unit(name))
    if side_of(name) or (ratio and "/" not in _without_unit(value)):
        return False  # one side of an error, or a relative one
    form, distance = form_of(value), distance_of(value)
    spellings = [VALUES.get(kind_of(value) or "", ANY_VALUE), key(value)]
    spellings += [FORMS[form], form.lower().removeprefix("d")] if form else [key(value)[:2]]
    spellings += [DISTANCES[distance], "d|dist(?:ance)?"] if distance else []
    subject = f"(?:{'|'.join(spellings)})"
    before = rf"{_WHOLE}(?:{_ERROR})(?:(?:on|of|in)?{subject})?|(?:d|e|s|delta){subject}"
    return matches(rf"(?:{before}|{subject}{_WHOLE}(?:{_ERROR})){_WHOLE}", name)


def is_error(name: str) -> bool:
    """Whether the name speaks of any error: whole or part, of whatever column."""
    glued = re.search(r"^(?:err|sigma)|(?:err|error|sigma)$", key(name))
    return bool(glued) or any(_ERROR_WORD.fullmatch(word) for word in words(name))


def subject_of(name: str) -> str:
    """The key of what an error's name speaks of: "z" for "z_err"."""
    rest = "".join(
        word for word in words(unsided(_COUNTED.sub("", name))) if not _ERROR_WORD.fullmatch(word)
    )
    return re.sub(r"^(?:err(?:or)?|sigma|on|of)|(?:err(?:or)?|sigma)$", "", rest)


def is_measure(name: str) -> bool:
    """Whether the name is that of a redshift, a value or an error."""
    return (
        matches(f"{REDSHIFT}|{ANY_VALUE}|{DISTANCES['DL']}|dist(?:ance)?", name)
        or bool(kind_of(name))
        or is_error(name)
    )


def is_known(name: str) -> bool:
    """Whether the name would mark a line as a header."""
    return is_measure(name) or bool(form_of(name)) or matches(f"{HELIOCENTRIC}|{QUANTITY}", name)
