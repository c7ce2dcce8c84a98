"""A variable's labels, codes, order and range as text, as people write them in a code book, a table or an option."""

import re
from collections.abc import Collection
from typing import Literal

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.spellings import text_of
from scorecard_app.sheets.decisions import ColumnReading

Property = Literal["label", "unit", "value_labels", "missing", "order", "range"]
CODE = r"-?\d+(?:\.\d+)?"
_PAIR = re.compile(
    rf"""["']?([^\s=:,"']{{1,20}})["']? ?(?:=|:|,|->|→) ?(.+)|({CODE})(?: ?[-–.)])? (?!- ?\d|to \d)(.+)"""
)
_REVERSED = re.compile(rf"(.*[^\d\s].*?) ?(?:= ?({CODE})|\(({CODE})\))")
_BEFORE_CODE = re.compile(rf"[,/]? (?=(?:{CODE}|[A-Z]{{1,2}}) ?=)|[,/](?={CODE} ?=)|, (?={CODE}(?::| [-–]) )")
_RANGE = re.compile(rf"\[?({CODE})? ?(?:\.\.|-|–|to|, ) ?({CODE})?\]?")


def value_labels_in(text: str) -> dict[str, str]:
    """The pairs in text such as "1 = Yes; 2 = No", "1, Yes | 2, No" or "Yes (1), No (2)". Otherwise nothing."""
    # SPSS shows {1, Male}{2, Female}, and its syntax has 1 'Male' 2 'Female'.
    if quoted := re.findall(rf"\{{({CODE}), ?([^{{}}]+)\}}", text) or re.findall(
        rf"({CODE}) ['\"]([^'\"]+)['\"](?!\w)", text
    ):
        return dict(quoted)
    separator = next((each for each in "|\n;" if each in text.strip(" |\n;")), None)
    for parts in [text.split(separator)] if separator else [_BEFORE_CODE.split(text), text.split(",")]:
        parts = [part for each in parts if (part := text_of(each).rstrip(",;"))]
        found = [_REVERSED.fullmatch(part) for part in parts]
        if all(found) and not any(re.match(rf"{CODE} ?[=,:]", part) for part in parts):
            pairs = {each[2] or each[3]: each[1] for each in found if each}
        else:
            matches = filter(None, map(_PAIR.fullmatch, parts))
            pairs = {each[1] or each[3]: (each[2] or each[4]).strip("\"'") for each in matches}
        if len(pairs) == len(parts) and (len(parts) > 1 or ("=" in text and text.count("=") == 1)):
            return pairs
    return {}


def range_in(text: str) -> tuple[float | None, float | None] | None:
    """The ends in text such as "18 to 110", "0-10" or "0..", if it is a range."""
    text = re.sub(r"^(?:up to|<=|≤)| ?or more$|\.\.\.|…", "..", text_of(text).replace("−", "-"))
    text = re.sub(r"^(?:>=|≥) ?(.+)", r"\1..", text)
    found = _RANGE.fullmatch(text)
    if not found or not any(found.groups()) or (not all(found.groups()) and not re.search(r"\.\.|to", text)):
        return None
    low, high = (None if each is None else float(each) for each in found.groups())
    return (low, high) if low is None or high is None or low < high else None


def property_text(variable: ColumnReading, part: Property) -> str:
    """The property as `property_changes` reads it."""
    match part:
        case "value_labels":
            return list_text([f"{code} = {label}" for code, label in variable.value_labels.items()])
        case "missing" | "order":
            return list_text(getattr(variable, part))
        case "range":
            low, high = ("" if end is None else text_of(float(end)) for end in (variable.minimum, variable.maximum))
            return f"{low} to {high}" if low and high else f"{low} or more" if low else high and f"up to {high}"
    return getattr(variable, part) or ""


def list_text(texts: Collection[str]) -> str:
    """The texts with semicolons between them, or with bars if one holds a semicolon."""
    return (" | " if any(";" in text for text in texts) else "; ").join(texts)


def property_changes(part: Property, text: str) -> dict[str, object]:
    """The fields of `ColumnReading` that the text sets. Empty text clears them."""
    separator = next((each for each in ("|", ";") if each in text), ", " if part == "missing" else " < ")
    entries = tuple(dict.fromkeys(filter(None, map(text_of, text.split(separator)))))
    match part:
        case "value_labels":
            given = [entry for entry in entries if not entry.endswith("=")] if separator in "|;" else [text.strip()]
            pairs = [[half.strip() for half in entry.split("=", 1)] for entry in given if entry]
            plain = (len(pairs) > 1 or text.count("=") == 1) and all(len(pair) == 2 and all(pair) for pair in pairs)
            labels = value_labels_in("|".join(given)) or (dict(pairs) if plain else {})
            if pairs and not labels:
                raise InputError("Give each code with its label, as in “1 = Yes; 2 = No”.")
            return {part: labels}
        case "missing" | "order":
            return {part: entries}
        case "range":
            ends = range_in(text) if entries else (None, None)
            if ends is None:
                raise InputError("Give the lowest and the highest possible value, as in “0 to 120” or “0 or more”.")
            return {"minimum": ends[0], "maximum": ends[1]}
    return {part: text_of(text)}
