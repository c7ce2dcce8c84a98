"""Everything that the user decides about a build."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.groups import MAX_GROUPS, GroupRule, check_starts, group_rules, starts_of
from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.risks import Rule
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import (
    DEFAULT_METHOD,
    ENGINES,
    L2_ALGORITHM,
    LEVEL_PRESETS,
    METHODS,
    NORMS,
    describe_levels,
)
from scorecard_app.sheets.cells.spellings import name_key
from scorecard_app.sheets.decisions import Rows
from scorecard_app.words import count, listing, number, percent

MAX_LEVELS = 201
MAX_ITEMS = 30
MAX_CUTS = 8
_USUAL_TOPS = {1: 5, 6: 10, 8: 15, 13: 20}
"""From so many items on: the highest points of a bedside card whose levels the user leaves open."""
RESERVED = "“{}” is a score that the card is compared with, or splits the validation, so it cannot be an item."


@dataclass(frozen=True)
class Phrase:
    """Marks a setting with what `Settings.describe` says of a value other than its default."""

    words: Callable[[Any], str]


@dataclass(frozen=True)
class ByColumn:
    """Marks a setting that is a list of columns, or a choice for each of some columns."""

    label: str


class Settings(Struct, frozen=True, kw_only=True):
    """A build's settings. `methods.METHODS` says which of them apply to only some methods."""

    method: str = DEFAULT_METHOD
    levels: tuple[float, ...] | None = None
    """The allowed points, or None for the `usual_points`."""
    max_items: int = 5
    max_cuts: Annotated[int, Phrase(lambda most: f"At most {count(most, 'cut-off')} an item")] = 3
    checklist: Annotated[bool, Phrase(lambda _: "Checklist")] = False
    """Every item is one tick, worth one point."""
    norm: str = "l2"

    cost: Annotated[float, Phrase(lambda cost: f"C = {number(cost)}")] = 4.0
    """The SVM's C."""
    tune_cost: Annotated[bool, Phrase(lambda _: "C tuned")] = False
    miss_cost: Annotated[float | None, Phrase(lambda cost: f"A miss is worth {number(cost)} false alarms")] = None
    """How many false alarms one missed event is worth, or None to give both outcome groups equal weight."""
    as_published: Annotated[bool, Phrase(lambda _: "As published")] = False
    randomised: Annotated[bool, Phrase(lambda _: "Randomised rounding")] = False
    engine: Annotated[Literal["auto", "built-in", "cbc"], Phrase(lambda name: f"{ENGINES[name]} solver")] = "auto"
    """With "auto", a method as published uses CBC where it can, and any other the built-in solver."""
    quick: Annotated[bool, Phrase(lambda _: "Search alone")] = False
    """Take the plane that the neighbourhood search finds, without a proof."""

    prevalence: Annotated[float | None, Phrase(lambda rate: f"True event rate {percent(rate, 1)}")] = None
    """The true event rate, where the patients are a case-control sample."""
    rule: Annotated[Rule | None, Phrase(lambda rule: f"Acts at {rule.describe()}")] = None
    risk_groups: Annotated[
        tuple[Rule, ...], Phrase(lambda starts: f"Groups start at {listing(each.describe() for each in starts)}")
    ] = ()
    """The start of each group but the lowest. The action threshold is the one that is `rule`, or else the last."""
    time_limit: Annotated[
        float | None, Phrase(lambda limit: f"Time limit {number(limit)} s" if limit else "No time limit")
    ] = 30
    seed: Annotated[int, Phrase(lambda seed: f"Seed {seed}")] = 0

    patient: Annotated[str | None, Phrase(lambda name: f"Patients by {name}" if name else "Every row a patient")] = None
    """The column that identifies patients: None to find it, and empty if there is none."""
    rows: Annotated[Rows | None, Phrase(lambda rows: f"{rows.capitalize()} row of a patient")] = None
    """Which of a patient's rows count. By default the first if they share one outcome, and otherwise each."""
    test_where: Annotated[str | None, Phrase(lambda text: f"Tested where {text}")] = None
    """Such as "Year>=2020": the patients who are kept for a test, and have no part in the build."""
    compute: tuple[str, ...] = ()
    """Formulas such as "BMI=bmi(Weight, Height)", for columns that the table does not have yet."""

    require: Annotated[tuple[str, ...], ByColumn("Required")] = ()
    exclude: Annotated[tuple[str, ...], ByColumn("Left out")] = ()
    include: Annotated[tuple[str, ...], ByColumn("Put back")] = ()
    """Columns that a guard left out, and that the user puts back."""
    directions: Annotated[dict[str, Literal["rising", "falling"]], ByColumn("Direction fixed")] = {}
    """How an item's points must move as its value, or its place in `orders`, goes up."""
    cuts: Annotated[dict[str, tuple[float, ...]], ByColumn("Cut-offs given")] = {}
    orders: Annotated[dict[str, tuple[str, ...]], ByColumn("Order given")] = {}
    """The grades of a category, lowest first."""
    score_gaps: Annotated[tuple[str, ...], ByColumn("Gaps earn points")] = ()
    locked: Annotated[tuple[Item, ...], Phrase(lambda items: f"Locked: {listing(each.name for each in items)}")] = ()
    """Items that stay exactly as they are, while the build adds more. They count towards `max_items`."""

    @property
    def usual_points(self) -> tuple[float, ...]:
        """The levels where the user chooses none. A longer bedside card needs finer ones to weigh its weaker items."""
        method = METHODS[self.method]
        if self.checklist and "checklist" in method.options:
            return (0, 1)
        if method.banded:
            return tuple(range(1 + max(top for items, top in _USUAL_TOPS.items() if items <= max(self.max_items, 1))))
        return method.levels

    @property
    def allowed_points(self) -> tuple[float, ...]:
        """The levels in force, in rising order."""
        return self.usual_points if self.levels is None else tuple(sorted(set(self.levels)))

    @property
    def threshold_rule(self) -> Rule:
        """The rule in force for the action threshold."""
        if self.rule or self.risk_groups:
            return self.rule or self.risk_groups[-1]
        return Rule() if self.miss_cost is None else Rule("cost", self.miss_cost)

    @property
    def grouping(self) -> tuple[GroupRule, ...]:
        """The risk groups that are asked for, with their usual names."""
        return group_rules(self.risk_groups or [self.threshold_rule], self.threshold_rule)

    def grouped_by(self, rules: Iterable[GroupRule]) -> "Settings":
        """The settings that ask for these groups' starts."""
        starts = starts_of(rules)
        rule = next((start for start, action in starts if action), None)
        several = tuple(start for start, _ in starts) if 1 < len(starts) < MAX_GROUPS else ()
        return replace(self, rule=rule, risk_groups=several)

    @property
    def cbc_applies(self) -> bool:
        """Whether CBC can solve this method's problem."""
        return "engine" in METHODS[self.method].options and (
            self.method != "plane" or (self.norm == "linf" and not self.quick)
        )

    @property
    def solver(self) -> str:
        """The engine in force: "built-in" or "cbc"."""
        wanted = self.engine == "cbc" or (self.engine == "auto" and self.as_published)
        return "cbc" if wanted and self.cbc_applies else "built-in"

    @property
    def locked_columns(self) -> tuple[str, ...]:
        """The columns that the locked items use."""
        return tuple(dict.fromkeys(part.column for item in self.locked for part in item.parts))

    def in_force(self) -> "Settings":
        """These settings with what the method ignores at its default, so that equal builds have equal settings."""
        method = METHODS[self.method]
        ignored = frozenset().union(*(each.options for each in METHODS.values())) - method.options
        defaults = {name: getattr(Settings(), name) for name in ignored}
        if self.solver == replace(self, engine="auto").solver:
            defaults["engine"] = "auto"
        levels = None if self.allowed_points == self.usual_points else self.allowed_points
        return replace(self, levels=levels, **defaults)

    def describe(self) -> tuple[str, ...]:
        """The settings in short phrases: the method, the size, the points, and whatever differs from the default."""
        chosen = self.in_force()
        phrases = [
            mark.words(value) if isinstance(mark, Phrase) else f"{mark.label}: {listing(value)}"
            for name, mark in _marks().items()
            if (value := getattr(chosen, name)) != getattr(Settings(), name)
        ]
        return (
            self.method_name,
            f"At most {count(chosen.max_items, 'item')}, points {describe_levels(chosen.allowed_points)}",
            *phrases,
        )

    @property
    def method_name(self) -> str:
        """The method's title, with the norm where there is one."""
        method = METHODS[self.method]
        title = method.title.removesuffix(" (recommended)")
        if "norm" not in method.options:
            return title
        return f"{title}, {NORMS[self.norm]}" + f" ({L2_ALGORITHM})" * (self.norm == "l2" and not self.quick)

    def with_choices(self, column: str, **choices: object) -> "Settings":
        """The settings with these choices about one column, by field. A false value takes the choice back."""
        changes: dict[str, object] = {}
        for field, choice in choices.items():
            earlier = getattr(self, field)
            if isinstance(earlier, dict):
                changes[field] = {name: value for name, value in (earlier | {column: choice}).items() if value}
            else:
                names = dict.fromkeys(earlier, True) | {column: choice}
                changes[field] = tuple(name for name, chosen in names.items() if chosen)
        return replace(self, **changes)

    def without(self, column: str) -> "Settings":
        """The settings with this column left out, and every other choice about it taken back."""
        cleared = dict.fromkeys(column_settings(), False)
        locked = tuple(item for item in self.locked if all(part.column != column for part in item.parts))
        return replace(self.with_choices(column, **cleared | {"exclude": True}), locked=locked)

    def reserving(self, columns: Iterable[str]) -> "Settings":
        """The settings with these columns kept for the validation, and so left out."""
        keys = {name_key(name): name for name in columns}
        if needed := [name for name in (*self.require, *self.locked_columns) if name_key(name) in keys]:
            raise InputError(f"{RESERVED.format(needed[0])} Stop requiring or locking it, or choose another column.")
        include = tuple(name for name in self.include if name_key(name) not in keys)
        return replace(self, exclude=tuple(dict.fromkeys((*self.exclude, *keys.values()))), include=include)

    def for_guards(self) -> "Settings":
        """Only the choices that decide which columns are predictors."""
        wanted = [name for name in (*self.include, *self.require, *self.locked_columns) if name not in self.exclude]
        return Settings(
            exclude=self.exclude,
            include=tuple(wanted),
            patient=self.patient,
            rows=self.rows,
            test_where=self.test_where,
            orders=self.orders,
        )

    def by_name(self, labels: Mapping[str, str]) -> "Settings":
        """The choices with each column under its name, where its label was given. `labels` has each name's label."""
        names = {name_key(label): name for name, label in labels.items()} | {name_key(name): name for name in labels}
        given = [column for field in column_settings() for column in getattr(self, field)] + [self.patient or ""]
        return self.for_columns({each: each if each in labels else names.get(name_key(each), each) for each in given})

    def for_columns(self, names: dict[str, str]) -> "Settings":
        """The choices about columns under their new names. Those about columns not in `names` are dropped."""
        changes: dict[str, object] = {}
        for field in column_settings():
            earlier = getattr(self, field)
            kept = {names[old]: old for old in earlier if old in names}
            changes[field] = {new: earlier[old] for new, old in kept.items()} if isinstance(earlier, dict) else (*kept,)
        for old in sorted(names, key=len, reverse=True):
            if old and (found := re.fullmatch(rf"\s*{re.escape(old)}(\s*[<>=!].*)", self.test_where or "")):
                changes["test_where"] = names[old] + found[1]
                break
        return replace(self, **changes, patient=self.patient and names.get(self.patient))


@cache
def _marks() -> dict[str, Phrase | ByColumn]:
    hints = get_type_hints(Settings, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items() if hasattr(hint, "__metadata__")}


def column_settings() -> list[str]:
    """The settings that name columns."""
    return [name for name, mark in _marks().items() if isinstance(mark, ByColumn)]


def check_settings(settings: Settings) -> None:
    """Raise InputError for settings that make no sense for any table."""
    if settings.method not in METHODS:
        raise InputError(f"There is no method “{settings.method}”. Choose {listing(METHODS, 'or')}.")
    if settings.norm not in NORMS:
        raise InputError(f"There is no norm “{settings.norm}”. Choose {listing(NORMS, 'or')}.")
    _check_levels(settings.allowed_points)
    if not 1 <= settings.max_items <= MAX_ITEMS:
        raise InputError(f"A card has from 1 to {MAX_ITEMS} items, not {settings.max_items}.")
    if not 1 <= settings.max_cuts <= MAX_CUTS:
        raise InputError(f"An item has from 1 to {MAX_CUTS} cut-offs, not {settings.max_cuts}.")
    if settings.seed < 0:
        raise InputError(f"The seed must be zero or more, not {settings.seed}.")
    positive = {"time limit": settings.time_limit, "C": settings.cost, "cost of a missed event": settings.miss_cost}
    for name, value in positive.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"The {name} must be a number above zero, not {value}.")
    if settings.miss_cost is not None and not 1e-9 <= settings.miss_cost <= 1e9:
        raise InputError(f"The cost of a missed event must lie between 1e-9 and 1e9, not {settings.miss_cost}.")
    if settings.prevalence is not None and not 0 < settings.prevalence < 1:
        raise InputError(f"The true event rate must lie between 0 and 1 (0.05 is 5%), not {settings.prevalence}.")
    check_starts([settings.threshold_rule])
    check_starts(settings.risk_groups)
    if len(settings.risk_groups) >= MAX_GROUPS:
        raise InputError(f"A card has from 2 to {MAX_GROUPS} risk groups, so give at most {MAX_GROUPS - 1} starts.")
    if settings.risk_groups and settings.threshold_rule not in settings.risk_groups:
        raise InputError(
            f"The action threshold, at {settings.threshold_rule.describe()}, must be the start of a risk group. "
            "Add it to the groups' starts, or drop it to act from the highest group."
        )
    method = METHODS[settings.method]
    if settings.locked and "locked" not in method.options:
        raise InputError(f"“{method.title}” cannot add to locked items. Choose the bedside card, or unlock them.")
    if settings.method == "plane" and settings.engine == "cbc" and settings.norm != "linf" and not settings.quick:
        raise InputError("CBC solves the separating plane only under L∞. Choose that norm, or the built-in solver.")
    if settings.checklist:
        _check_checklist(settings)


def _check_checklist(settings: Settings) -> None:
    method = METHODS[settings.method]
    if "checklist" not in method.options:
        raise InputError(f"“{method.title}” cannot build a checklist. Choose the bedside card, or drop the checklist.")
    if settings.allowed_points != (0, 1):
        raise InputError("A checklist gives one point for each tick. Drop the checklist, or the list of points.")
    if others := [item.name for item in settings.locked if not item.possible_points() <= {0, 1}]:
        raise InputError(f"A checklist gives one point for each tick, but the locked item “{others[0]}” does not.")


def parse_numbers(text: str, what: str) -> tuple[float, ...]:
    """A typed list such as "-1, 0, 0.5, 2". `what` names the list in messages."""
    plain = text.replace("−", "-").replace("–", "-").replace("½", ".5").strip()
    # Where something else parts the numbers, the comma in "0 0,5 1" or "0, 0,5, 1" is hardly a separator.
    if re.search(r"\d,\d", plain) and re.search(r"[\s;]", plain):
        raise InputError(
            f"In the {what} “{text}”, a comma could be a decimal mark. "
            "Write halves as 0.5, and part all the numbers alike."
        )
    words = [word for word in re.split(r"[\s,;]+", plain) if word]
    for word in words:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", word):
            raise InputError(f"The {what} must be numbers, but “{word}” is not one. Type a list such as 0, 1, 2.5.")
    return tuple(float(word) for word in words)


def parse_levels(text: str) -> tuple[float, ...]:
    """The allowed points from a preset's name, a range of whole numbers such as "0 to 10", or a typed list."""
    if span := re.fullmatch(r"\s*(-?\d{1,4})\s+to\s+(-?\d{1,4})\s*", text.replace("−", "-")):
        levels: Iterable[float] = range(int(span[1]), int(span[2]) + 1)
    else:
        levels = LEVEL_PRESETS.get(text.strip()) or parse_numbers(text, "points (weight levels)")
    ordered = tuple(sorted(set(levels)))
    _check_levels(ordered)
    return ordered


def _check_levels(levels: tuple[float, ...]) -> None:
    if not levels:
        raise InputError("The list of points (weight levels) is empty. Give at least two numbers, such as 0, 1, 2.")
    if len(levels) < 2:
        raise InputError("One weight level cannot tell patients apart. Give at least two points, such as 0, 1, 2.")
    if len(levels) > MAX_LEVELS:
        raise InputError(f"There are {len(levels):,} weight levels, and the limit is {MAX_LEVELS}.")
    for level in levels:
        if not abs(level) <= 1e6 or round(level, POINT_DECIMALS) != level:
            raise InputError(
                f"The weight level {level} cannot be added by hand. "
                f"Use numbers up to a million, with at most {POINT_DECIMALS} decimals."
            )
