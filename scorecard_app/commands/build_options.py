"""The options that say how a card is built and validated."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from scorecard_app.errors import InputError
from scorecard_app.evaluation.plan import SCHEMES, Plan, plan_from
from scorecard_app.methods.registry import ENGINES, METHODS, NORMS

if TYPE_CHECKING:
    from scorecard_app.cards.settings import Settings


def add_arguments(parser: ArgumentParser) -> None:
    """The options for `settings_of` and `plan_of`."""
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("the card").add_argument
    add("--method", choices=METHODS, help="default: bedside")
    add("--levels", metavar="LIST", help="the allowed points, such as -2,-1,0,1,2 (default: the method's own)")
    add("--norm", choices=NORMS, type=str.lower, help="for the plane (default: l2)")
    add("--items", dest="max_items", type=int, metavar="N", help="the most items (default: 5)")
    add("--max-cuts", type=int, metavar="N", help="the most cut-offs an item (default: 3; 1 gives a tick list)")
    add("--checklist", action="store_true", help="one tick a line and one point each, as in “any 2 of these”")
    add("--time-limit", type=float, metavar="SECONDS", help="for the whole build (default: 30)")
    add("--sensitivity", type=float, metavar="SHARE", help="act where at least this share of events is found: 0.95")
    add("--act-at-risk", type=float, metavar="RISK", help="act from this risk on, such as 0.1")
    add(
        "--risk-groups",
        metavar="LIST",
        help="where each group but the lowest starts: risks (0.05,0.2), totals (total=3,total=6) "
        "or targets (sensitivity=0.95,specificity=0.9)",
    )
    add("--group", **many, metavar="NAME[=ADVICE]", help="a risk group's name and advice; once for each, lowest first")
    add("--miss-cost", type=float, metavar="N", help="how many false alarms one missed event is worth")
    add("--prevalence", type=float, metavar="SHARE", help="the true event rate, for a case-control sample")
    add("--seed", type=int, metavar="N", help="for the resamples and any random search (default: 0)")
    add = parser.add_argument_group("choices about items (each may be given several times)").add_argument
    add("--require", **many, metavar="COLUMN", help="this column must be on the card")
    add("--rising", **many, metavar="COLUMN", help="higher values never give fewer points")
    add("--falling", **many, metavar="COLUMN", help="higher values never give more points")
    add("--cuts", **many, metavar="COLUMN=LIST", help="its cut-offs, such as Age=65,75")
    add("--order", **many, metavar="COLUMN=A|B|C", help="the grades of a category, lowest first")
    add("--score-gaps", **many, metavar="COLUMN", help="a missing value earns points of its own")
    add("--lock", metavar="CARD.json", help="keep an existing score's items as they are, and add more")
    add = parser.add_argument_group("the papers' methods").add_argument
    add("--engine", choices=("auto", *ENGINES), help="cbc is CBC through PuLP; auto uses it with --as-published")
    add("--as-published", action="store_true", help="the paper's own set-up, without the changes for clinical tables")
    add("--cost", type=float, metavar="C", help="the SVM's C (default: 4)")
    add("--tune-cost", action="store_true", help="tune C on the paper's grid, inside the training patients")
    add("--randomised", action="store_true", help="randomised rounding")
    add("--quick", action="store_true", help="the plane's neighbourhood search alone: quick, not proven")
    add = parser.add_argument_group("validation").add_argument
    add("--no-validation", action="store_true", help="skip it; the card then says that it is not validated")
    add("--validation", dest="scheme", choices=SCHEMES, help="default: cross-validation")
    add("--by", dest="group_column", metavar="COLUMN", help="leave out one site or period of this column at a time")
    add("--folds", type=int, metavar="N", help="default: sized to the cohort")
    add("--repeats", type=int, metavar="N", help="rounds of cross-validation, or bootstrap samples")
    add("--time-budget", type=float, metavar="SECONDS", help="shared by all resamples (default: the time limit)")
    add("--test-where", metavar="TEST", help='build without these patients, and test on them: "Year>=2020"')
    add("--subgroups", dest="subgroup_column", **many, metavar="COLUMN", help="give results within its groups too")
    add("--compare-column", dest="score_column", **many, metavar="COLUMN", help="a score to set beside the card")
    add("--compare-card", **many, metavar="CARD.json", help="an existing card to set beside the new one")


def settings_of(arguments: Namespace) -> "Settings":
    """The checked settings."""
    from scorecard_app.cards.build import settings_from
    from scorecard_app.cards.scorecard import load_card
    from scorecard_app.cards.settings import Settings, parse_numbers
    from scorecard_app.evaluation.overlap import LOCKED_HERE

    given = {
        name: value for name in Settings.__struct_fields__ if (value := getattr(arguments, name, None)) is not None
    }
    if both := set(arguments.rising) & set(arguments.falling):
        raise InputError(f"“{min(both)}” is given both --rising and --falling. Drop one of the two.")
    given["directions"] = dict.fromkeys(arguments.rising, "rising") | dict.fromkeys(arguments.falling, "falling")
    given["cuts"] = {name: parse_numbers(text, "cut-offs") for name, text in _pairs("--cuts", arguments.cuts)}
    given["orders"] = {
        name: [grade.strip() for grade in text.split("|" if "|" in text else ",")]
        for name, text in _pairs("--order", arguments.order)
    }
    if arguments.lock:
        locked = load_card(arguments.lock)
        # A card file that was typed by hand has the default origin, but no build's settings.
        if locked.build_settings or not locked.origin.testable:
            remedy = 'If it comes from other patients altogether, set "origin" to "entered" in a copy of the file.'
            raise InputError(f"{arguments.lock}: {LOCKED_HERE} {remedy}")
        given["locked"] = locked.items
    if arguments.sensitivity is not None and arguments.act_at_risk is not None:
        raise InputError("--sensitivity and --act-at-risk each set the action threshold. Give only one.")
    for kind, value in (("sensitivity", arguments.sensitivity), ("risk", arguments.act_at_risk)):
        if value is not None:
            given["rule"] = {"kind": kind, "value": value}
    return settings_from(given)


def unused_options(settings: "Settings") -> list[str]:
    """A note for each option that was given although the chosen method has no use for it."""
    used = settings.in_force()
    return [
        f"--{name.replace('_', '-')} does not apply to --method {settings.method}, and was ignored."
        for name in settings.__struct_fields__
        if name != "levels"
        and (name, settings.engine) != ("engine", used.solver)
        and getattr(settings, name) != getattr(used, name)
    ]


def plan_of(arguments: Namespace) -> Plan:
    """The checked plan of validation."""
    given = {name: getattr(arguments, name) for name in Plan.__struct_fields__ if hasattr(arguments, name)}
    given["scheme"] = arguments.scheme or ("groups" if arguments.group_column else Plan().scheme)
    plan = plan_from(given)
    if plan.group_column and plan.scheme != "groups":
        raise InputError(f"--by leaves out one site at a time, so it cannot go with --validation {plan.scheme}.")
    return plan


def _pairs(option: str, texts: list[str]) -> list[tuple[str, str]]:
    pairs = [text.rpartition("=") for text in texts]
    if bare := [values for name, _, values in pairs if not name]:
        raise InputError(f"{option} needs a column and a list, as in COLUMN=LIST, not “{bare[0]}”.")
    return [(name.strip(), values) for name, _, values in pairs]
