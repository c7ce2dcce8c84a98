"""One patient's total, risk and advice, with what the missing values leave open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from scorecard_app.cards.groups import RiskGroup
from scorecard_app.cards.items import POINT_DECIMALS, Item
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.words import risk_percent

ChosenBands = Mapping[tuple[int, int], int]
"""From the places of an item and of its part to the chosen place in `Item.bands`. An absent part is not known."""

TYPED_NUMBER = r"[-+−]?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,})|0,[0-9]{3})"
"""A comma is a decimal mark, except in the likes of 1,200, which could mean two things. Valid in JavaScript too."""


@dataclass(frozen=True)
class Assessment:
    """What the card says of one patient."""

    total: float
    lowest: float
    highest: float
    """With `lowest`, the totals that the patient could have once every value is known."""
    unknown: int
    """How many items lack a value."""
    points: tuple[float, ...]
    assumed: tuple[bool, ...]
    """Each item's points, and whether they are those for a value that is not known."""
    to_find: tuple[str, ...]
    """The missing values that could change the total."""
    risk_range: tuple[float, float] | None
    """The risks at `lowest` and `highest`, where the card prints them differently."""
    nothing_known: bool
    row: int | None
    """The row of the risk table, or None where no risk is given."""
    act: bool | None
    """Whether the total reaches the action threshold, or None where there is none or the range crosses it."""
    group: RiskGroup | None
    advice: str
    withheld: bool
    """Whether the missing values could change the action or the advice."""


def assess(card: Scorecard, choices: ChosenBands) -> Assessment:
    """Score the chosen bands."""
    sums, unknown, points, assumed, to_find = np.zeros(3), 0, [], [], []
    for index, item in enumerate(card.items):
        chosen = [(part, choices.get((index, place))) for place, part in enumerate(item.parts)]
        options = np.array([_points(part, band) for part, band in chosen])
        counted, fewest, _ = best = options.max(axis=0)
        known = np.array([band is not None for _, band in chosen])
        sums, unknown = sums + best, unknown + (not known.all())
        points.append(float(counted))
        assumed.append(not (known & (options[:, 0] == counted)).any())
        to_find += [part.name for part, own in zip(item.parts, options, strict=True) if own[2] > max(own[1], fewest)]
    total, lowest, highest = (sums.round(POINT_DECIMALS) + 0.0).tolist()
    low, high = card.risks.at(np.array([lowest, highest])).tolist() if card.risks else (0, 0)
    nothing = bool(card.items) and not choices
    undecided = card.threshold is not None and lowest < card.threshold.total <= highest
    withheld = nothing or any(lowest < each.from_total <= highest for each in card.groups[1:])
    group = None if withheld else card.group_at(total)
    return Assessment(
        total=total,
        lowest=lowest,
        highest=highest,
        unknown=unknown,
        points=tuple(points),
        assumed=tuple(assumed),
        to_find=tuple(dict.fromkeys(to_find)),
        risk_range=None if nothing or risk_percent(low) == risk_percent(high) else (low, high),
        nothing_known=nothing,
        group=group,
        row=None if nothing or card.risks is None else int(card.risks.positions(np.array([total]))[0]),
        act=None if nothing or undecided or card.threshold is None else total >= card.threshold.total,
        advice=group.advice if group else "",
        withheld=withheld,
    )


def band_of(part: Item, value: float | str | None) -> int | None:
    """The place in `part.bands()` of a number or a category, or None where that is not known."""
    if part.categories:
        points = part.category_points.get(str(value))
        return None if points is None else [band.points for band in part.bands()].index(points)
    if value is None or isinstance(value, str) or (part.reading.missing and value in part.missing_codes):
        return None
    place = int(part.positions(Predictor(part.column, np.array([value], dtype=np.float64)))[0])
    return None if place < 0 else place


def typed_number(text: str) -> float | None:
    """The number that was typed for a patient, or None if it is not plainly one."""
    text = text.strip()
    return float(text.replace(",", ".").replace("−", "-")) if re.fullmatch(TYPED_NUMBER, text) else None


def _points(part: Item, band: int | None) -> tuple[float, float, float]:
    """The points that count, and the fewest and the most that they could be."""
    if band is None:
        return part.unknown, min(part.possible_points()), max(part.possible_points())
    points = part.bands()[band].points
    return points, points, points
