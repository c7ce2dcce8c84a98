"""Cells read as categories: spellings, yes and no, missing values, merges and blanks."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from scorecard_app.errors import InputError
from scorecard_app.sheets.cells.cells import Cells, Texts
from scorecard_app.sheets.cells.spellings import (
    DASHES,
    MISSING,
    NO,
    REDCAP_CODES,
    YES,
    is_missing,
    key_of,
    name_key,
    text_of,
    yes_or_no,
)
from scorecard_app.sheets.columns.column import Column, with_changes
from scorecard_app.sheets.columns.ranges import range_order
from scorecard_app.sheets.decisions import ColumnReading, Kind
from scorecard_app.sheets.notes import Answer, Change, Note, quote
from scorecard_app.words import count
from solvers.arrays import Floats

MAX_CATEGORIES = 50
_PLUS = re.compile(r"\++|\d\+|\+/?-|±|\(\+\)")
_SEXES = dict.fromkeys(("m", "male", "man"), "Male") | dict.fromkeys(("f", "female", "w", "woman"), "Female")
_GENOTYPE = re.compile(r"([a-z])\1")
_DIGITS = re.compile(r"([0-9]{1,18})")


def yes_no_words(keys: Collection[str]) -> dict[str, bool]:
    """The keys that mean yes or no in a column with these values. Beside M, an F is no "false"."""
    found = {key: answer for key in keys if (answer := yes_or_no(key)) is not None}
    if len(found) == len(keys):
        return found
    if len({answer for key, answer in found.items() if len(key) > 1}) < 2:
        return {}
    graded = any(key.isdigit() and key not in found for key in keys)
    return {key: answer for key, answer in found.items() if key not in "tfj" and not (graded and key.isdigit())}


def labels_by_code(reading: ColumnReading) -> dict[str, str]:
    """Each code's label, by the code's key. A label that is itself another code gets its own code beside it."""
    labels = {key_of(text_of(code)): text_of(label) for code, label in reading.value_labels.items() if text_of(label)}
    clash = any(key_of(label) in labels and key_of(label) != code for code, label in labels.items())
    return {code: f"{label} (code {code})" for code, label in labels.items()} if clash else labels


def _labelled(text: str, by_code: dict[str, str]) -> str:
    key = key_of(text)
    return by_code.get(key) or by_code.get(key.lstrip("0") or "0" if key.isdigit() else key, text)


def missing_keys(reading: ColumnReading) -> set[str]:
    """The keys of the missing codes, and of their labels."""
    by_code, keys = labels_by_code(reading), {key_of(text_of(text)) for text in reading.missing}
    labels = {key_of(label) for code, label in by_code.items() if code in keys}
    return keys | labels | {code for code, label in by_code.items() if key_of(label) in keys}


def read_categories(cells: Cells, reading: ColumnReading, labels: Sequence[str]) -> tuple[Floats, NDArray[np.uint8]]:
    """Each different cell's place among known labels, by itself and the decisions, and what was done to it."""
    fold = (lambda text: text) if reading.match_case else key_of
    places = {fold(text_of(label)): index for index, label in reversed(list(enumerate(labels)))}
    merged = {fold(text_of(old)): fold(text_of(new)) for old, new in reading.merged.items()}
    places |= {old: places[new] for old, new in merged.items() if new in places}
    answers = {
        answer: places[key] for key, answer in yes_no_words([key_of(key) for key in places]).items() if key in places
    }
    if not reading.match_case and places.keys() <= _SEXES.keys():
        sexes = {_SEXES[key]: index for key, index in places.items()}
        places = {key: sexes[sex] for key, sex in _SEXES.items() if sex in sexes} | places
    exact = {label: index for index, label in enumerate(labels)}
    missing, by_code = missing_keys(reading), labels_by_code(reading)
    values, changes = np.full(len(cells.distinct), np.nan), np.zeros(len(cells.distinct), dtype=np.uint8)
    for index, cell in enumerate(cells.distinct):
        text = text_of(cell) if text_of(cell) in exact else _labelled(text_of(cell), by_code)
        key = key_of(text)
        # Where 1 is no and 2 is yes, a 0 shows another coding, and is no answer.
        answer = None if by_code and key.isdigit() else yes_or_no(key)
        if key in missing:
            changes[index] = Change.MISSING
        elif (place := exact.get(text, places.get(fold(text)))) is not None:
            values[index] = place
        elif reading.blank_is_no and (not key or key in DASHES):
            values[index], changes[index] = answers.get(False, places.get(fold(NO), np.nan)), Change.FILLED
        elif answer is not None and answer in answers:
            values[index], changes[index] = answers[answer], Change.RESPELT
        elif key:
            changes[index] = Change.MISSING if is_missing(key) or key in REDCAP_CODES else Change.UNREADABLE
    return values, changes


def category_column(name: str, cells: Cells, reading: ColumnReading, kind: Kind) -> Column:
    """The column as labels, each under its commonest spelling, in an order that the rows have no say in."""
    texts = [cells.words[index] if index in cells.words else text_of(cell) for index, cell in enumerate(cells.distinct)]
    by_code = labels_by_code(reading)
    texts = [_labelled(text, by_code) for text in texts] if by_code else texts
    keys = list(map(key_of, texts))
    missing, real = missing_keys(reading), {key_of(_labelled(text_of(text), by_code)) for text in reading.real}
    present = set(keys)
    if present & DASHES and any(map(_PLUS.fullmatch, present)):
        real |= DASHES
    unknown = {key for key in present if not key or key in missing or (is_missing(key) and key not in real)}
    present -= unknown
    if reading.match_case is None and len(present) == 1 and len(texts) > 2 and _GENOTYPE.fullmatch(min(present)):
        reading = replace(reading, match_case=True)
    unlabelled = {key for key in present if by_code and key.isdigit()} - set(map(key_of, by_code.values()))
    words = {} if reading.match_case or unlabelled else yes_no_words(present)
    # Only a column with one word for yes and one for no keeps its own words.
    own = len(set(words.values())) == len(words) and not (words.keys() & {"true", "false"})
    own = own and (len(words) < 2 or len(words.keys() & {"0", "1"}) != 1)
    groups = texts if reading.match_case else keys
    spelling: dict[str, str] = {} if own else {key: YES if answer else NO for key, answer in words.items()}
    if (
        not reading.match_case
        and present <= _SEXES.keys()
        and any(len(key) > 1 for key in present)
        and len({_SEXES[key] for key in present}) < len(present)
    ):
        spelling = dict(_SEXES)
    totals: Counter[str] = Counter()
    for text, amount in zip(texts, cells.counts.tolist(), strict=True):
        totals[text] += amount
    if len(set(groups)) < len(totals):
        for index in sorted(
            range(len(texts)), key=lambda index: (-totals[texts[index]], not texts[index].istitle(), texts[index])
        ):
            spelling.setdefault(groups[index], texts[index])
    read = [
        None if key in unknown else spelling.get(group, text)
        for key, group, text in zip(keys, groups, texts, strict=True)
    ]
    changes = np.array(
        [
            (Change.MISSING if text else 0) if new is None else new != text
            for new, text in zip(read, texts, strict=True)
        ],
        dtype=np.uint8,
    )
    notes = [_spelling_note(name, cells, changes)] if (changes == Change.RESPELT).any() else []
    if unlabelled:
        among = np.array([key in unlabelled for key in keys])
        text = f"“{name}” has {count(int(cells.counts[among].sum()), 'cell')} with a code that has no label."
        answers = (Answer("Mark as missing", {"missing": (*reading.missing, *sorted(unlabelled))}),)
        notes.append(Note(text, name, f"The file has {quote(sorted(unlabelled))}.", answers, "labels", asks=True))
    if reading.blank_is_no:
        no = next((label for label in read if label and words.get(key_of(label)) is False), NO)
        for index, key in enumerate(keys):
            if read[index] is None and key not in missing and (not key or key in DASHES):
                read[index], changes[index] = no, Change.FILLED
    if reading.merged:
        pairs = {_labelled(old, by_code): _labelled(new, by_code) for old, new in reading.merged.items()}
        reading = replace(reading, merged=pairs)
        merged = _merges(name, reading, read)
        changes[[index for index, label in enumerate(read) if label in merged]] = Change.RESPELT
        read = [merged.get(label, label) if label else None for label in read]
    labels = sorted({label for label in read if label is not None})
    if len(labels) <= 20 * MAX_CATEGORIES:
        labels.sort(key=_natural)
        reading = replace(reading, order=_order(name, labels, reading, notes))
        labels = list(reading.order or labels)
    places = {label: index for index, label in enumerate(labels)}
    values = np.array([np.nan if label is None else places[label] for label in read], dtype=np.float64)
    column = Column(name, kind, values[cells.codes], Texts(labels), reading=reading, notes=tuple(notes))
    return with_changes(column, cells, changes)


def _order(name: str, labels: list[str], reading: ColumnReading, notes: list[Note]) -> tuple[str, ...]:
    """The labels in the order that was given by code or label, or else in the order of their ranges."""
    if not reading.order:
        return range_order(labels)
    places = read_categories(Cells.each(reading.order), reading, labels)[0]
    order = tuple(dict.fromkeys(labels[int(place)] for place in places[~np.isnan(places)]))
    if rest := [label for label in labels if label not in order]:
        text = f"The order of “{name}” leaves out some of its categories, so it is not used."
        notes.append(Note(text, name, f"It lacks {quote(rest)}.", asks=True))
    return () if rest else order


def text_column(name: str, cells: Cells, reading: ColumnReading) -> Column:
    """Identifiers or free text in bulk. Spellings that differ only in case are one, under the first."""
    texts = np.array(cells.texts, dtype=object)
    joined, missing = "\0".join(cells.texts), set(map(name_key, reading.missing))
    unknown = np.zeros(len(texts), dtype=np.bool_)
    unknown[[*cells.matching(MISSING), *np.flatnonzero(cells.blank)]] = True
    if missing or joined not in (joined.upper(), joined.lower()) or cells.texts != cells.distinct[:].tolist():
        keys = np.array(joined.casefold().split("\0"), dtype=object)
        unknown |= np.fromiter(map(missing.__contains__, keys), dtype=np.bool_)
        codes = pd.factorize(keys[~unknown])[0]
    else:
        codes = np.arange(np.count_nonzero(~unknown))
    values = np.full(len(texts), np.nan)
    values[~unknown] = codes
    first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
    labels = Texts(texts[~unknown][first].tolist())
    changes = np.where(unknown & (texts != ""), Change.MISSING, Change.NONE).astype(np.uint8)
    return with_changes(Column(name, "text", values[cells.codes], labels, reading=reading), cells, changes)


def _merges(name: str, reading: ColumnReading, labels: list[str | None]) -> dict[str, str]:
    fold = text_of if reading.match_case else lambda text: key_of(text_of(text))
    wanted = {fold(old): text_of(new) for old, new in reading.merged.items() if text_of(new)}
    for new in list(wanted.values()):
        # A chain would move a value again each time that the column is read.
        if fold(wanted.setdefault(fold(new), new)) != fold(new):
            raise InputError(f"In “{name}”, “{new}” is both merged away and merged into. Give the group another name.")
    found = {label: wanted[fold(wanted[fold(label)])] for label in labels if label and fold(label) in wanted}
    return {old: new for old, new in found.items() if old != new}


def _spelling_note(name: str, cells: Cells, changes: NDArray[np.uint8]) -> Note:
    respelt = changes == Change.RESPELT
    text = f"“{name}” has {count(int(cells.counts[respelt].sum()), 'cell')} read as another spelling of the same value."
    answers = (Answer("Keep spellings apart", {"match_case": True}),)
    return Note(text, name, f"The file has {quote(cells.spelt(respelt))}.", answers, "match_case")


def _natural(label: str) -> list[str | int]:
    """Puts "stage 2" before "stage 10"."""
    return [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(label.casefold()))]
