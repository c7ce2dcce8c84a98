"""Everything that the user decides about a build."""

import math
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.risks import Rule
from scorecard_app.errors import InputError
from scorecard_app.methods.registry import LEVEL_PRESETS, METHODS, NORMS, describe_levels
from scorecard_app.words import count, listing, number, percent

MAX_LEVELS = 201
MAX_ITEMS = 30
MAX_CUTS = 8
_COLUMN_LISTS = ("exclude", "include", "require", "score_gaps")
_COLUMN_MAPS = ("directions", "cuts", "orders")


class Settings(Struct, frozen=True, kw_only=True):
    """A build's settings. `methods.METHODS` says which of them apply to only some methods."""

    method: str = "bedside"
    levels: tuple[float, ...] | None = None
    """The allowed points, or None for the method's own."""
    max_items: int = 5
    max_cuts: int = 3
    norm: str = "l2"
    time_limit: float | None = 30
    seed: int = 0

    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    """Columns that a guard left out, and that the user puts back."""
    require: tuple[str, ...] = ()
    directions: dict[str, Literal["rising", "falling"]] = {}
    """How an item's points must move as its value, or its place in `orders`, goes up."""
    cuts: dict[str, tuple[float, ...]] = {}
    orders: dict[str, tuple[str, ...]] = {}
    """The grades of a category, lowest first."""
    score_gaps: tuple[str, ...] = ()
    locked: tuple[Item, ...] = ()
    """Items that stay exactly as they are, while the build adds more. They count towards `max_items`."""

    cost: float = 4.0
    """The SVM's C."""
    tune_cost: bool = False
    miss_cost: float | None = None
    """How many false alarms one missed event is worth, or None to give both outcome groups equal weight."""
    as_published: bool = False
    randomised: bool = False
    engine: Literal["auto", "cbc"] = "auto"
    quick: bool = False
    """Take the plane that the neighbourhood search finds, without a proof."""

    rule: Rule | None = None
    prevalence: float | None = None
    """The true event rate, where the patients are a case-control sample."""

    @property
    def allowed_points(self) -> tuple[float, ...]:
        """The levels in force, in rising order."""
        return METHODS[self.method].levels if self.levels is None else tuple(sorted(set(self.levels)))

    @property
    def threshold_rule(self) -> Rule:
        """The rule in force for the action threshold."""
        return self.rule or (Rule() if self.miss_cost is None else Rule("cost", self.miss_cost))

    @property
    def locked_columns(self) -> tuple[str, ...]:
        """The columns that the locked items use."""
        return tuple(dict.fromkeys(part.column for item in self.locked for part in item.parts))

    def in_force(self) -> "Settings":
        """These settings with what the method ignores at its default, so that equal builds have equal settings."""
        method = METHODS[self.method]
        ignored = frozenset().union(*(each.options for each in METHODS.values())) - method.options
        defaults = {name: getattr(Settings(), name) for name in ignored}
        return replace(self, levels=None if self.allowed_points == method.levels else self.allowed_points, **defaults)

    def describe(self) -> tuple[str, ...]:
        """The settings in short phrases: the method, the size, the points, and whatever differs from the default."""
        chosen, plain = self.in_force(), Settings()
        named = {
            "Required": chosen.require,
            "Left out": chosen.exclude,
            "Put back": chosen.include,
            "Direction fixed": chosen.directions,
            "Cut-offs given": chosen.cuts,
            "Order given": chosen.orders,
            "Gaps earn points": chosen.score_gaps,
            "Locked": [item.name for item in chosen.locked],
        }
        special = {
            "max_cuts": f"At most {count(chosen.max_cuts, 'cut-off')} an item",
            "cost": f"C = {number(chosen.cost)}",
            "tune_cost": "C tuned",
            "miss_cost": f"A miss is worth {number(chosen.miss_cost or 0)} false alarms",
            "as_published": "As published",
            "randomised": "Randomised rounding",
            "engine": "Solved by CBC",
            "quick": "Search alone",
            "prevalence": f"True event rate {percent(chosen.prevalence or 0, 1)}",
            "rule": f"Acts at {chosen.threshold_rule.describe()}",
            "time_limit": f"Time limit {number(chosen.time_limit)} s" if chosen.time_limit else "No time limit",
            "seed": f"Seed {chosen.seed}",
        }
        return (
            self.method_name,
            f"At most {count(chosen.max_items, 'item')}, points {describe_levels(chosen.allowed_points)}",
            *(phrase for name, phrase in special.items() if getattr(chosen, name) != getattr(plain, name)),
            *(f"{what}: {listing(names)}" for what, names in named.items() if names),
        )

    @property
    def method_name(self) -> str:
        """The method's title, with the norm where there is one."""
        method = METHODS[self.method]
        title = method.title.removesuffix(" (recommended)")
        return f"{title}, {NORMS[self.norm]}" if "norm" in method.options else title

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
        cleared = dict.fromkeys((*_COLUMN_LISTS, *_COLUMN_MAPS), False)
        locked = tuple(item for item in self.locked if all(part.column != column for part in item.parts))
        return replace(self.with_choices(column, **cleared | {"exclude": True}), locked=locked)

    def for_guards(self) -> "Settings":
        """Only the choices that decide which columns are predictors."""
        wanted = [name for name in (*self.include, *self.require, *self.locked_columns) if name not in self.exclude]
        return Settings(exclude=self.exclude, include=tuple(wanted))

    def for_columns(self, names: dict[str, str]) -> "Settings":
        """The choices about columns under their new names. Those about columns not in `names` are dropped."""
        changes: dict[str, object] = {}
        for field in _COLUMN_LISTS:
            changes[field] = tuple(names[old] for old in getattr(self, field) if old in names)
        for field in _COLUMN_MAPS:
            changes[field] = {names[old]: value for old, value in getattr(self, field).items() if old in names}
        return replace(self, **changes)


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
    if settings.prevalence is not None and not 0 < settings.prevalence < 1:
        raise InputError(f"The true event rate must lie between 0 and 1 (0.05 is 5%), not {settings.prevalence}.")
    rule = settings.threshold_rule
    if not math.isfinite(rule.value) or (rule.kind in ("sensitivity", "risk") and not 0 < rule.value <= 1):
        raise InputError(f"The threshold's {rule.kind} must lie between 0 and 1 (0.95 is 95%), not {rule.value}.")
    method = METHODS[settings.method]
    if settings.locked and "locked" not in method.options:
        raise InputError(f"“{method.title}” cannot add to locked items. Choose the bedside card, or unlock them.")
    if settings.method == "plane" and settings.engine == "cbc" and settings.norm != "linf" and not settings.quick:
        raise InputError("CBC solves the separating plane only under L∞. Choose that norm, or the automatic engine.")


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
