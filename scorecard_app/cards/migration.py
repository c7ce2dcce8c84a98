"""Card files of earlier formats, rewritten as the present one."""

import math

import msgspec
import numpy as np
from msgspec.structs import replace

from scorecard_app.cards.groups import GroupRule, group_rules, groups_from
from scorecard_app.cards.items import Item, possible_totals
from scorecard_app.cards.risks import Risks, Rule, choose_threshold
from scorecard_app.documents import Json, UnknownKeyError, renamed

CENSORED_LEFT_OUT = (
    "These risks may be too high: the version that made this card left out every patient whose follow-up ended before "
    "the time span did. Build the card again from its data."
)
_KEPT = (
    *("outcome", "risks", "title", "population", "time_span", "date", "origin", "search", "validation", "external"),
    *("cautions", "recalibrated_on", "first_risks"),
)
_OUTCOME_KEYS = {
    *("column", "event", "also", "non_events", "left_out", "threshold", "comparison", "follow_up", "within"),
    *("time_unit", "blank_is_no", "reading", "follow_up_reading"),
}
_LATER_KEYS = {"kind", "groups", "group_rules", "endpoints", "horizons", "grades", "competing", "variables"}


def card_to_format_2(card: Json) -> Json:
    """A card of release 0.1.0.

    Its format allowed keys of the user's own. Those beside the card's own keys are dropped, unless they name a meaning
    that format 1 did not have. Any deeper down could change what a value scores, and is refused like one in format 2.
    """
    if later := (card.keys() & _LATER_KEYS) | {f"outcome.{key}" for key in card["outcome"].keys() - _OUTCOME_KEYS}:
        raise UnknownKeyError(min(later))
    settings = card.get("settings")
    fitted = bool(settings) and card.get("origin") != "entered"
    migrated = {key: card[key] for key in _KEPT if key in card} | {
        "format": 2,
        "items": [_item(each) | {"fitted": fitted} for each in card["items"]],
        "settings": settings and settings_to_format_2(settings),
    }
    if card["outcome"].get("follow_up") and card.get("risks"):
        migrated |= {"censored_left_out": True, "cautions": [*card.get("cautions", ()), CENSORED_LEFT_OUT]}
    return migrated | _groups(card, migrated)


def settings_to_format_2(settings: Json) -> Json:
    """The settings of a card or a study of release 0.1.0, whose bedside cards had points 0 to 5 at any length."""
    if settings.get("method", "bedside") == "bedside" and settings.get("max_items", 5) > 5:
        settings = settings | {"levels": settings.get("levels") or list(range(6))}
    return settings | {"locked": [_item(each) for each in settings.get("locked", ())]}


def _item(item: Json) -> Json:
    if item.get("yes_no"):
        item = item | {"wording": ["no (0)", "yes (1)"]}
    return renamed(item, gaps_score="unknown_fitted") | {"either": [_item(each) for each in item.get("either", ())]}


def _groups(old: Json, new: Json) -> Json:
    """A group starts at the threshold, and wherever the advice changes. Advice of its own leaves them unnamed."""
    risks = msgspec.convert(new.get("risks"), Risks | None)
    possible = possible_totals(msgspec.convert(new["items"], list[Item]))
    rule, threshold = msgspec.convert(old.get("rule", {}), Rule), old.get("threshold")
    acts_at = threshold["total"] if threshold else rule.value if rule.kind == "total" and not risks else math.inf
    chosen = risks and choose_threshold(risks, rule)
    if threshold and (not chosen or chosen.total != acts_at):
        # The threshold was typed into the file, so the rule would not give it again.
        rule = Rule("total", acts_at)
    advice = {each["total"]: each["text"] for each in old.get("advice", ())}

    def advice_at(total: float) -> str:
        return str(advice.get(max((start for start in advice if start <= total), default=None), ""))

    steps = [(total, GroupRule(start=Rule("total", total))) for total in advice if possible[0] < total != acts_at]
    # A recalibrated card that had no threshold was given none, whatever its rule would find in the new risks.
    if threshold or not chosen:
        steps.append((acts_at, GroupRule(start=rule, action=True)))
    steps = [(-math.inf, GroupRule()), *sorted(steps, key=lambda step: step[0])]
    rules = [replace(group, advice=advice_at(max(start, possible[0]))) for start, group in steps]
    if not advice and len(rules) == 2:
        rules = list(group_rules([rule]))
    groups = list(groups_from(rules, np.array([start for start, _ in steps]), risks, possible))
    if threshold and (acting := [index for index, group in enumerate(groups) if group.acts]):
        groups[acting[0]] = replace(
            groups[acting[0]], **{key: threshold[key] for key in ("sensitivity", "specificity")}
        )
    content: Json = msgspec.to_builtins({"group_rules": rules, "groups": groups})
    return content
