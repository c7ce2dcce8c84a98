"""Card files of earlier formats, rewritten as the present one."""

from scorecard_app.files import Json, renamed


def card_to_format_2(card: Json) -> Json:
    """A card of release 0.1.0."""
    settings = card.get("settings")
    return card | {
        "format": 2,
        "items": [_item(each) for each in card["items"]],
        "settings": settings and settings_to_format_2(settings),
    }


def settings_to_format_2(settings: Json) -> Json:
    """The settings of a card or a study of release 0.1.0."""
    return settings | {"locked": [_item(each) for each in settings.get("locked", ())]}


def _item(item: Json) -> Json:
    return renamed(item, gaps_score="unknown_fitted") | {"either": [_item(each) for each in item.get("either", ())]}
