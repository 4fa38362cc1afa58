"""What columns are usually called."""

import re
import unicodedata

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
DISTANCE = r"dl|dlum|(?:luminosity)?dist(?:ance)?"
QUANTITY = r"quantity|observable|type|label"
REFERENCE = r"refs?|references?|source|citation"

_ERROR = (
    r"(?:std|standard)?(?:err(?:ors?)?|sig(?:ma)?|unc(?:ert(?:ainty|ainties)?)?|dev(?:iation)?)"
    r"|std|sd"
)
_WHOLE = r"(?:tot(?:al)?|stat(?:istical)?|final|1|1sigma)?"
_ERROR_WORD = re.compile(rf"{_ERROR}|stat|syst?|(?:statistical|systematic)s?|var(?:iance)?")
_BRACKETS = re.compile(r"\(([^()]*(?:\([^()]*\))?[^()]*)\)|\[([^\]]*)\]")
_UNIT = re.compile(r"km|[mg]pc|gyr|\bs\b|\bm?mag|%|per ?cent|dimensionless", re.IGNORECASE)
_GLUED_UNIT = re.compile(r"(?:(?<=.)[\s_/]+(?:in[\s_])?)(km[\W_]*s.*mpc.*|mag)$", re.IGNORECASE)
# Symbols that change what a name means, so they count as words.
_SYMBOLS = {
    "σ": " sigma ",
    "μ": " mu ",
    "δ": " delta ",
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


def words(name: str) -> list[str]:
    """The words of a name in lower case, without its unit."""
    name = unicodedata.normalize("NFKC", _without_unit(name))
    name = re.sub(r"^(?:±|\+/-)", "error ", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().translate(str.maketrans(_SYMBOLS))
    return re.findall(r"[^\W_]+", name)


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


def is_error_of(name: str, value: str) -> bool:
    """Whether `name` plainly means the whole 1σ error of the column `value`."""
    bare = _without_unit(name)
    if re.search(r"[a-z_][-+]$|^[-+][a-z]", bare) or (
        "/" in bare.removeprefix("+/") and "/" not in _without_unit(value)
    ):
        return False  # one side of an error, or a relative one
    subject = rf"(?:{VALUES.get(kind_of(value) or '', ANY_VALUE)}|{key(value)}|{key(value)[:2]})"
    before = rf"{_WHOLE}(?:{_ERROR})(?:(?:on|of|in)?{subject})?|(?:d|e|s|delta){subject}"
    return matches(rf"(?:{before}|{subject}{_WHOLE}(?:{_ERROR})){_WHOLE}", name)


def is_error(name: str) -> bool:
    """Whether the name speaks of any error: whole or part, of whatever column."""
    glued = re.search(r"^(?:err|sigma)|(?:err|error|sigma)$", key(name))
    return bool(glued) or any(_ERROR_WORD.fullmatch(word) for word in words(name))


def subject_of(name: str) -> str:
    """The key of what an error's name speaks of: "z" for "z_err"."""
    rest = "".join(word for word in words(name) if not _ERROR_WORD.fullmatch(word))
    return re.sub(r"^(?:err(?:or)?|sigma|on|of)|(?:err(?:or)?|sigma)$", "", rest)


def is_measure(name: str) -> bool:
    """Whether the name is that of a redshift, a value or an error."""
    return (
        matches(f"{REDSHIFT}|{ANY_VALUE}|{DISTANCE}", name) or bool(kind_of(name)) or is_error(name)
    )


def is_known(name: str) -> bool:
    """Whether the name would mark a line as a header."""
    return is_measure(name) or matches(f"{HELIOCENTRIC}|{QUANTITY}", name)
