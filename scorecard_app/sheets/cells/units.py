"""Units of measurement: telling them from other words, and converting where the factor is exact."""

import re
from functools import lru_cache

from scorecard_app.words import significant

_PREFIXES = {"k": 1e3, "": 1.0, "d": 1e-1, "c": 1e-2, "m": 1e-3, "u": 1e-6, "mc": 1e-6, "n": 1e-9, "p": 1e-12}
_SCALES = {
    prefix + base: (base, scale)
    for base in ("g", "l", "mol", "m", "u", "iu", "eq", "pa")
    for prefix, scale in _PREFIXES.items()
    if prefix + base not in ("pm", "nm", "cu", "du", "nu", "pu", "uu", "cpa", "npa", "ppa", "dpa", "upa", "dg", "cg")
} | {
    "lb": ("g", 453.59237),
    "in": ("m", 0.0254),
    "mmhg": ("pa", 133.322387415),
    "s": ("s", 1.0),
    "ms": ("s", 1e-3),
    "min": ("s", 60.0),
    "h": ("s", 3600.0),
    "day": ("s", 86400.0),
    "week": ("s", 604800.0),
    "month": ("s", 2629800.0),
    "year": ("s", 31557600.0),
}
_SYNONYMS = {
    synonym: unit
    for unit, synonyms in {
        "year": "y yr yo jahr jahre an ans año años anni",
        "month": "mo mth mois monate meses mesi",
        "week": "wk wochen semaines semanas",
        "day": "d j tag tage jour jours días giorni",
        "h": "hr hour",
        "min": "minute",
        "s": "sec second",
        "/min": "bpm beats/min breaths/min 1/min",
        "°c": "c ℃ degc celsius",
        "°f": "f ℉ degf fahrenheit",
        "in": "inch inches",
        "%": "percent",
    }.items()
    for synonym in synonyms.split()
}
_OTHERS = {*_SYNONYMS.values(), "fl", "cmh2o", "m2", "cm2", "mm2", "cm3", "mm3", "°", "‰", "kcal", "gy", "hz", "mv"}
_OTHERS |= {"point", "unit", "cell", "copie", "mosm", "pack-year", "cc", "$", "€", "£"}
_POWER = re.compile(r"[x×*]?10[\^e*]?\d+|1\.73m2")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,24})[)\]]\s*$|(?:, | in )(\S{1,16})$")


@lru_cache(maxsize=4096)
def unit_key(unit: str) -> str:
    """The same for every spelling of a unit."""
    if unit == "J":  # Jahre, where the French j is days.
        return "year"
    key = unit.casefold().translate(str.maketrans("μµ²³⁹", "uu239", " ^")).removesuffix(".")
    if len(key) > 2 and key.endswith("s") and key not in _SYNONYMS:
        key = key[:-1]
    return _SYNONYMS.get(key, key)


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    """Whether the text is a unit that clinical sheets use."""
    parts = [unit_key(part) for part in unit_key(text).split("/")]
    # Without its caret, 10^4 is spelt as the number 104.
    return (
        any(parts)
        and not text.replace("/", "").strip().isdigit()
        and all(part in _SCALES or part in _OTHERS or not part or _POWER.fullmatch(part) for part in parts)
    )


def unit_in_header(header: str) -> str:
    """The unit of a header such as "Lactate (mmol/L)", if it has one."""
    found = _BRACKETS.search(header)
    unit = (found[1] or found[2]).strip() if found else ""
    return unit if is_unit(unit) else ""


def converted(value: float, source: str, target: str) -> float | None:
    """The value in another unit, where `conversion` has a factor or the units are temperatures."""
    match unit_key(source), unit_key(target):
        case "°f", "°c":
            value = (value - 32) / 1.8
        case "°c", "°f":
            value = value * 1.8 + 32
        case _:
            if (factor := conversion(source, target)) is None:
                return None
            value *= factor
    return significant(value)


def conversion(source: str, target: str) -> float | None:
    """What to multiply by, where that holds for any substance: from mg/dL to mg/L, but not to mmol/L."""
    if unit_key(source) == unit_key(target):
        return 1.0
    sides = [[_SCALES.get(unit_key(part)) for part in unit_key(unit).split("/")] for unit in (source, target)]
    if len(sides[0]) != len(sides[1]):
        return None
    factor = 1.0
    for place, (old, new) in enumerate(zip(*sides, strict=True)):
        if old is None or new is None or old[0] != new[0]:
            return None
        factor *= new[1] / old[1] if place else old[1] / new[1]
    return significant(factor, 15)
