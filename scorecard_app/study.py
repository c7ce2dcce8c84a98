"""A study: the decisions, cards and results of one piece of work. It holds no patient's row."""

from pathlib import Path, PureWindowsPath

from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.evaluation.plan import Plan, check_plan
from scorecard_app.evaluation.results import Validation
from scorecard_app.files import document_json, read_document, save_file
from scorecard_app.sheets.decisions import Outcome, Reading
from scorecard_app.study_migration import study_to_format_2

STUDY_FORMAT = 2
STUDY_SUFFIX = ".scorecard"


class DataVersion(Struct, frozen=True, kw_only=True):
    """Which patients a card is about: the data file's checksum, how it is read, and the outcome."""

    checksum: str = ""
    reading: Reading = Reading()
    outcome: Outcome | None = None


class Build(Struct, frozen=True, kw_only=True):
    """One card of the study, with what is known of its accuracy."""

    card: Scorecard
    data_version: DataVersion
    validation: Validation | None = None
    plan: Plan | None = None
    """The plan that was asked for when `validation` was made."""
    externals: tuple[Validation, ...] = ()

    def __post_init__(self) -> None:
        if self.card.settings is not None:
            check_settings(self.card.settings)

    @property
    def name(self) -> str:
        """How the card came about."""
        if self.card.origin == "built" and self.card.settings is not None:
            return self.card.settings.method_name + ", recalibrated" * bool(self.card.recalibrated_on)
        return "Edited card" if self.card.origin == "edited" else self.card.title or "Existing score"


class Study(Struct, frozen=True, kw_only=True):
    """Every build is kept, so that a report can say among how many its card was chosen."""

    format: int = STUDY_FORMAT
    data_path: str
    data_version: DataVersion
    settings: Settings = Settings()
    plan: Plan = Plan()
    builds: tuple[Build, ...]
    shown: int | None = None
    """The place in `builds` of the card on screen."""

    def __post_init__(self) -> None:
        if self.shown is not None and not 0 <= self.shown < len(self.builds):
            raise ValueError("the card to show is not among its cards")
        check_settings(self.settings)
        check_plan(self.plan)

    @property
    def build(self) -> Build | None:
        """The build on screen."""
        return None if self.shown is None else self.builds[self.shown]

    @property
    def data_name(self) -> str:
        """The data file's name, even if the study was saved on another operating system."""
        return PureWindowsPath(self.data_path).name

    def with_build(self, build: Build, index: int | None = None) -> "Study":
        """The study with this build added, or put in the place `index`."""
        index = len(self.builds) if index is None else index
        return replace(self, builds=(*self.builds[:index], build, *self.builds[index + 1 :]))

    def for_columns(self, names: dict[str, str]) -> "Study":
        """The study's decisions under the columns' new names. Those about columns not in `names` are dropped."""
        names = {"": "", **names}
        outcome = self.data_version.outcome
        if outcome is not None and {outcome.column, outcome.follow_up} <= names.keys():
            outcome = replace(outcome, column=names[outcome.column], follow_up=names[outcome.follow_up])
        else:
            outcome = None
        fields = ("group_column", "subgroup_column", "score_column")
        plan = replace(self.plan, **{field: names.get(getattr(self.plan, field)) for field in fields})
        if plan.scheme == "groups" and plan.group_column is None:
            plan = replace(plan, scheme=Plan().scheme)
        data_version = replace(self.data_version, outcome=outcome)
        return replace(self, data_version=data_version, settings=self.settings.for_columns(names), plan=plan)

    def find(self, settings: Settings) -> int | None:
        """The place of a card that these settings built on today's patients, with its search complete."""
        for index, build in enumerate(self.builds):
            card = build.card
            complete = (
                card.origin == "built" and not card.recalibrated_on and not (card.search and card.search.cut_short)
            )
            if (
                complete
                and build.data_version == self.data_version
                and card.settings
                and _same(card.settings, settings)
            ):
                return index
        return None

    def outdated(self, build: Build) -> str:
        """What has changed since this card was made, or nothing."""
        if build.data_version.checksum != self.data_version.checksum:
            return "The data file has changed"
        if build.data_version.reading != self.data_version.reading:
            return "The way the data are read has changed"
        if build.data_version.outcome != self.data_version.outcome:
            return "The outcome has changed"
        if build.card.origin == "built" and build.card.settings and not _same(build.card.settings, self.settings):
            return "The settings have changed"
        return ""

    def chosen_among(self, build: Build) -> int:
        """How many cards were built or edited for this outcome column, and so could have been picked."""
        others = [each for each in self.builds if each.card.outcome.column == build.card.outcome.column]
        return max(1, sum(each.card.origin != "entered" and not each.card.recalibrated_on for each in others))

    def entered_scores(self) -> tuple[Scorecard, ...]:
        """The existing scores that were entered for today's patients."""
        return tuple(
            each.card
            for each in self.builds
            if each.card.origin == "entered" and each.data_version == self.data_version
        )

    def find_data(self, folder: Path | None) -> Path | None:
        """The data file where it was, or else under its name in the study's own folder."""
        places = [Path(self.data_path), *([folder / self.data_name] if folder else [])]
        return next((place for place in places if place.is_file()), None)

    def save(self, path: str | Path) -> None:
        """Write the study file."""
        save_file(path, document_json(self), protect=[self.data_path])


def load_study(path: str | Path) -> Study:
    """Open a study file."""
    return read_document(path, Study, "study", [study_to_format_2])


def _same(first: Settings, second: Settings) -> bool:
    return first.in_force() == second.in_force()
