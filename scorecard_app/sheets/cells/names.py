"""What a column's name suggests. A name is a hint, which the guards weigh with the values.

The names themselves are data, in `resources/column_names.toml`.
"""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache

from scorecard_app.bundled import resource

ADDED_BY_SCORING = (
    "Total points",
    "Risk",
    "Items not known",
    "Risk group by points",
    "Advice by points",
    "Lowest risk",
    "Highest risk",
    "To find",
)
"""The columns that applying a card adds to a sheet."""


def _plain(text: str) -> str:
    letters = (each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return unicodedata.normalize("NFC", "".join(letters))


@lru_cache(maxsize=8192)
def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z]{2})", " ", name[:200]).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", _plain(spaced)))


@cache
def _meanings() -> dict[str, dict[str, str]]:
    return tomllib.loads(_plain(resource("column_names.toml").read_text(encoding="utf-8")))


def _expression(meaning: str) -> str:
    joined = "|".join(_meanings()[meaning].values()).replace("\n", "")
    return "(?:" + re.sub(r"<(\w+)>", lambda found: _expression(found[1]), joined) + ")"


@cache
def _pattern(meaning: str) -> re.Pattern[str]:
    # Only Latin letters need a boundary: other scripts join their words, or inflect them.
    return re.compile(rf"(?:(?<![a-z0-9])|(?![a-z0-9])){_expression(meaning)}(?:(?![a-z0-9])|(?<![a-z0-9]))")


@lru_cache(maxsize=8192)
def _readings(name: str) -> frozenset[str]:
    return frozenset({_words(name), _words(re.sub(r"[(\[（].*", "", name))})


@lru_cache(maxsize=8192)
def means(meaning: str, *names: str) -> bool:
    """Whether any of the names, with or without what it has in brackets, suggests that section of the list."""
    return any(_pattern(meaning).search(text) for name in names for text in _readings(name))


def names_identifier(name: str) -> bool:
    """Such as "Visit no", or a patient's identifier."""
    return means("identifier", name)


def names_age(name: str) -> bool:
    """Such as "Age at admission"."""
    return means("age", name)


def names_outcome(name: str) -> int:
    """2 for such as "Died", 1 for such as "Readmitted", and otherwise 0."""
    return 0 if means("earlier", name) else 2 if means("outcome", name) else int(means("endpoint", name))


def names_person(name: str) -> bool:
    """Such as "Surname" or "Address"."""
    return means("personal", name)


def names_vital(name: str) -> bool:
    """A measurement that is never zero in a living patient."""
    return means("never_zero", name) and not means("difference", name)


@lru_cache(maxsize=8192)
def added_by_scoring(name: str) -> bool:
    """Also under the numbered name that a column gets when a sheet is scored twice."""
    bare = re.sub(r" \d+$", "", _words(name))
    return name.startswith("Risk: ") or bare in {each.casefold() for each in ADDED_BY_SCORING}
