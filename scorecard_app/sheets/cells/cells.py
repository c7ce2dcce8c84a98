"""A column's cells. Each different cell is looked at once, however many rows hold it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scorecard_app.sheets.cells.spellings import Quantity, key_of, quantity, text_of, texts_of
from scorecard_app.sheets.cells.times import span_of
from scorecard_app.sheets.cells.units import is_unit
from scorecard_app.sheets.decisions import Mark
from solvers.arrays import Flags, Floats, Integers

Objects = NDArray[np.object_]
_MARKS: tuple[Mark, ...] = (".", ",")
_MANY = 1000
# Leaves 007 and 1.234, which need a second look, to the full parser.
_PLAIN = re.compile(
    r"-?(?:[1-9][0-9]{0,2}(?:[.,](?:[0-9]{1,2}|[0-9]{4,30}))?|(?:0|[1-9][0-9]{3,14})(?:[.,][0-9]{1,30})?)"
)


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `distinct[codes[i]]`."""

    codes: Integers
    distinct: Objects

    @staticmethod
    def of(values: Any) -> "Cells":
        """From an array of anything. None, NaN and their like are blank."""
        try:
            codes, found = pd.factorize(values)
        except TypeError:  # Lists and other cells that cannot be hashed.
            codes, found = pd.factorize(np.array([text_of(each) for each in values], dtype=object))
        distinct = np.asarray(found.astype(object))
        kinds = set(map(type, distinct)) if values.dtype == object else set()
        if any(issubclass(kind, np.generic) for kind in kinds):
            distinct = np.array([each.item() if isinstance(each, np.generic) else each for each in distinct], object)
        if kinds - {str}:
            distinct = _with_truth_apart(values, codes, distinct)
        if len(codes) and codes.min() < 0:
            codes[codes < 0] = len(distinct)
            distinct = np.append(distinct, np.array([""], dtype=object))
        return Cells(codes, distinct)

    @staticmethod
    def each(cells: "Sequence[object] | Objects") -> "Cells":
        """One row for each of these."""
        return Cells(np.arange(len(cells)), np.array(cells, dtype=object))

    def take(self, rows: Integers) -> "Cells":
        """The cells of those rows."""
        run = len(rows) > 1 and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
        codes = self.codes[rows[0] : rows[-1] + 1] if run else self.codes[rows]
        used = np.zeros(len(self.distinct), dtype=np.bool_)
        used[codes] = True
        # Mostly only the header goes, which the fast reader puts last.
        first = slice(np.count_nonzero(used))
        places, kept = (codes, first) if used[first].all() else ((np.cumsum(used) - 1)[codes], used)
        if stored := self._parsed:
            words = {int(np.count_nonzero(used[:index])): word for index, word in stored.words.items() if used[index]}
            return Parsed(stored.numbers[kept], words, stored.marks).cells(places)
        taken = Cells(places, self.distinct[kept])
        if "blank" in vars(self):
            vars(taken)["blank"] = self.blank[used]
        if "texts" in vars(self):
            vars(taken)["texts"] = list(compress(self.texts, used.tolist()))
        return taken

    def under(self, header: str) -> "Cells":
        """These cells with one more above them."""
        if stored := self._parsed:
            place = next((index for index, word in stored.words.items() if word == header), len(stored))
            numbers = np.append(stored.numbers, Cells.each([header]).numbers[: int(place == len(stored))])
            return Parsed(numbers, {**stored.words, place: header}, stored.marks).cells(np.append(place, self.codes))
        if (same := np.flatnonzero(self.distinct == header)).size:
            return Cells(np.append(same[0], self.codes), self.distinct)
        return Cells(np.append(len(self.distinct), self.codes), np.append(self.distinct, np.array([header], object)))

    def __getstate__(self) -> dict[str, object]:
        return {"codes": self.codes, "distinct": self.distinct}

    @property
    def _parsed(self) -> "Parsed | None":
        distinct: object = self.distinct
        return distinct if isinstance(distinct, Parsed) else None

    def spelt(self, among: Flags) -> list[str]:
        """Some of the different cells as text, the commonest first."""
        places = np.flatnonzero(among)
        return [text_of(cell) for cell in self.distinct[places[np.argsort(-self.counts[places], kind="stable")[:50]]]]

    def sample(self) -> "Cells":
        """A few hundred of the different cells, once each."""
        return Cells.each(self.distinct[:: max(len(self.distinct) // 200, 1)])

    @cached_property
    def is_prose(self) -> bool:
        """Whether there are very many different cells and hardly a number, so that no cell needs a closer look."""
        if len(self.distinct) <= _MANY or self._parsed:
            return False
        sample = self.sample()
        numbers = sum(not each.unit or is_unit(each.unit) for each in sample.quantities.values())
        return 10 * (len(sample.distinct) - len(sample.words) + numbers) < len(sample.distinct)

    @cached_property
    def counts(self) -> Integers:
        """How many rows hold each different cell."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def _texts(self) -> Flags:
        """Which different cells are stored as text."""
        if pd.api.types.infer_dtype(self.distinct, skipna=False) == "string":
            return np.ones(len(self.distinct), dtype=np.bool_)
        return np.fromiter(map(isinstance, self.distinct, repeat(str)), dtype=np.bool_, count=len(self.distinct))

    @cached_property
    def blank(self) -> Flags:
        """Which different cells are empty, or hold only white space."""
        blank = np.zeros(len(self.distinct), dtype=np.bool_)
        texts = list(self._parsed.words) if self._parsed else self._texts
        stripped = map(str.strip, self.distinct[texts], repeat(" \t\r\n\xa0\u200b\ufeff\u3000"))
        blank[texts] = ~np.fromiter(map(bool, stripped), dtype=np.bool_)
        return blank

    @cached_property
    def _plain(self) -> tuple[Floats, set[Mark]]:
        if self._parsed:
            return self._parsed.numbers, self._parsed.marks
        numbers = np.full(len(self.distinct), np.nan)
        stored, texts = ~self._texts, np.flatnonzero(self._texts)
        stored[stored] = np.fromiter(map({float, int}.__contains__, map(type, self.distinct[stored])), dtype=np.bool_)
        if len(texts) > _MANY:
            # Identifiers and prose mostly start with a letter, which settles them at once.
            first = self.distinct[texts].astype("U1")
            texts = texts[(first >= "-") & (first <= "9")]
        typed = texts[np.fromiter(map(bool, map(_PLAIN.fullmatch, self.distinct[texts])), dtype=np.bool_)]
        numbers[stored] = self.distinct[stored]
        joined = " ".join(self.distinct[typed])
        numbers[typed] = np.array(joined.replace(",", ".").split(), dtype=object)
        numbers[np.isinf(numbers)] = np.nan
        return numbers, {mark for mark in _MARKS if mark in joined}

    @property
    def numbers(self) -> Floats:
        """The different cells that are plainly numbers. The others are NaN."""
        return self._plain[0]

    @cached_property
    def texts(self) -> list[str]:
        """Every different cell as tidy text."""
        return texts_of(self.distinct[:].tolist())

    @cached_property
    def words(self) -> dict[int, str]:
        """The tidy text of every other different cell, by its place."""
        places = np.flatnonzero(np.isnan(self.numbers))
        return dict(zip(places.tolist(), texts_of(self.distinct[places]), strict=True))

    @cached_property
    def keys(self) -> dict[int, str]:
        """`words`, made the same for spellings of one category."""
        return dict(zip(self.words, map(key_of, self.words.values()), strict=True))

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The places of the `keys` that match in full."""
        if not self.is_prose:
            return [index for index, key in self.keys.items() if pattern.fullmatch(key)]
        lines = "\n".join(["", *self.texts, ""])
        letters = np.frombuffer(lines.encode(errors="replace"), dtype=np.uint8)
        ends = np.flatnonzero(letters == ord("\n"))[1:]
        # Identifiers such as P0001, which end in a digit and have no space, are passed over at once.
        wordy = (letters[ends - 1] < ord("0")) | (letters[ends - 1] > ord("9"))
        wordy[np.searchsorted(ends, np.flatnonzero(letters == ord(" ")))] = True
        places = np.flatnonzero(wordy)
        return [index for index in places.tolist() if pattern.fullmatch(key_of(self.texts[index]))]

    @cached_property
    def quantities(self) -> dict[int, Quantity]:
        """The `words` that hold a number."""
        return {index: found for index, text in self.words.items() if (found := quantity(text))}

    @cached_property
    def spans(self) -> dict[int, Quantity]:
        """The `words` that hold a duration or a gestation."""
        return {index: found for index, key in self.keys.items() if (found := span_of(key))}

    @cached_property
    def marks(self) -> set[Mark]:
        """The decimal marks that cells typed as text prove."""
        marks: set[Mark] = {each.shows for each in self.quantities.values() if each.shows}
        return marks | self._plain[1]


@dataclass(frozen=True, eq=False)
class Parsed:
    """Stands for `Cells.distinct` where a parser has found the numbers, and makes objects only of those asked for."""

    numbers: Floats
    words: dict[int, str]
    """The few cells that are text, by their place."""
    marks: set[Mark]

    def cells(self, codes: Integers) -> Cells:
        """The column whose rows hold these."""
        return Cells(codes, cast(Objects, self))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[object]:
        yield from self[:]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self.words.get(int(index) % len(self), float(self.numbers[index]))
        chosen = np.asarray(index) if not isinstance(index, slice) else np.arange(*index.indices(len(self)))
        places = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp)
        cells = self.numbers[places].astype(object)
        for place, word in self.words.items():
            cells[places == place] = word
        return cells


def _with_truth_apart(values: Objects, codes: Integers, distinct: Objects) -> Objects:
    """To Python, True equals 1. In a sheet they are different cells. Changes `codes` in place."""
    for index in np.flatnonzero((distinct == 0) | (distinct == 1)).tolist():
        rows = np.flatnonzero(codes == index)
        truth = np.fromiter(map(isinstance, values[rows], repeat(bool)), dtype=np.bool_)
        if (other := rows[truth != truth[0]]).size:
            codes[other] = len(distinct)
            distinct = np.append(distinct, values[other[:1]])
    return distinct


class Texts:
    """Many strings held as one, so that a million identifiers pass between processes in an instant."""

    def __init__(self, texts: Sequence[str] = ()) -> None:
        self._joined = "\0".join(texts)
        self._starts = np.cumsum(np.fromiter((0, *map(len, texts)), dtype=np.intp)) + np.arange(len(texts) + 1)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> str:
        return self._joined[self._starts[index] : self._starts[index + 1] - 1]

    def all(self) -> list[str]:
        """Every string. Tidy text holds no NUL."""
        return self._joined.split("\0") if len(self) else []

    def only(self, kept: Flags) -> "Texts":
        """Some of the strings."""
        return Texts(list(compress(self.all(), kept)))
