"""A study: the decisions, cards and results of one piece of work. It holds no patient's row."""

from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from msgspec import Struct
from msgspec.structs import replace

from scorecard_app.cards.editing import scoring_of, with_wording
from scorecard_app.cards.groups import starts_of
from scorecard_app.cards.origin import Origin
from scorecard_app.cards.risks import Rule
from scorecard_app.cards.scorecard import Scorecard
from scorecard_app.cards.settings import Settings, check_settings
from scorecard_app.documents import document_json, read_document
from scorecard_app.errors import InputError
from scorecard_app.evaluation.evidence import with_evidence, with_rule
from scorecard_app.evaluation.plan import Plan, check_plan
from scorecard_app.evaluation.results import Validation
from scorecard_app.files import save_file
from scorecard_app.sheets.decisions import ColumnReading, Outcome, Reading
from scorecard_app.study_migration import study_to_format_2

STUDY_FORMAT = 2
STUDY_SUFFIX = ".scorecard"
OUTCOME_COLUMNS = ("column", "follow_up", "start")
"""The fields of an `Outcome` that name a column."""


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
    label: str = ""
    """The user's name for it among the study's cards."""
    hidden: bool = False
    """Whether it is left out of the comparison. It still counts among the cards that could have been picked."""
    picked: bool = False
    """Whether it is drawn beside the other picked cards."""

    def __post_init__(self) -> None:
        if self.card.settings is not None:
            check_settings(self.card.settings)

    @property
    def settings(self) -> Settings | None:
        """The settings that would build this card again. An edited or entered card has none."""
        return self.card.build_settings

    @property
    def tests(self) -> tuple[Validation, ...]:
        """Its validation, if it has one, and then its external tests."""
        return (*filter(None, [self.validation]), *self.externals)

    @property
    def name(self) -> str:
        """The user's name for the card, or else how it came about."""
        if self.label:
            return self.label
        if self.settings is not None:
            return self.settings.method_name + ", recalibrated" * bool(self.card.recalibrated_on)
        return self.card.title or "Existing score" if self.card.origin.testable else "Edited card"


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

    def with_card(self, card: Scorecard, data_version: DataVersion) -> "tuple[Study, int]":
        """The study with a card that was just built, and its place. It takes over the shown card's wording."""
        index = self.find(card.settings) if card.settings and data_version == self.data_version else None
        if index is not None and scoring_of(self.builds[index].card) == scoring_of(card):
            return self, index
        shown = self.build
        if shown and not shown.card.origin.independent and shown.card.outcome.describe() == card.outcome.describe():
            # Words about who the card is for do not outlast a change of the patients who are kept.
            same_patients = shown.data_version.reading.filters == data_version.reading.filters
            card = with_wording(card, shown.card if same_patients else replace(shown.card, population=""))
        return self.with_build(Build(card=card, data_version=data_version)), len(self.builds)

    def with_validation(self, index: int, plan: Plan, validation: Validation, rule: Rule) -> "Study":
        """The study with this card validated. `rule` is the card's when that began, and may have changed since."""
        card = self.builds[index].card
        if card.rule != rule:
            card, validation = with_rule(card, validation, card.rule)
        return self.with_fields(index, card=with_evidence(card, validation), validation=validation, plan=plan)

    def with_test(self, index: int, card: Scorecard, test: Validation) -> "Study":
        """The study with an external test on a card, beside every earlier one. A recalibrated `card` is kept too."""
        build = self.builds[index]
        externals = {(each.source, each.cohort.n_rows, each.cohort.events): each for each in (*build.externals, test)}
        build = replace(build, card=with_evidence(build.card, test), externals=tuple(externals.values()))
        study = self.with_build(build, index)
        copy = replace(build, card=replace(card, validation=build.card.validation, external=build.card.external))
        if card.risks == build.card.risks or any(copy.card == each.card for each in study.builds):
            return study
        return study.with_build(replace(copy, label=build.label and f"{build.label}, recalibrated")).showing(
            len(study.builds)
        )

    def with_rewording(self, index: int, edited: Scorecard) -> "Study":
        """The study with a card's wording and groups as the editor left them. Its tests follow the new groups."""
        build = self.builds[index]
        # A validation may have finished while the editor was open, so the tests are those that the card has now.
        now = build.card.regrouped(edited.grouping) if edited.grouping != build.card.grouping else build.card
        study = self.with_fields(index, card=replace(edited, validation=now.validation, external=now.external))
        if starts_of(now.grouping) == starts_of(build.card.grouping):
            return study
        if (
            build.validation
            and any(each.action for each in now.grouping)
            and not now.recalibrated_on
            and index == self.shown
        ):
            return study.with_rule(now.rule)
        return replace(study, settings=self.settings.grouped_by(now.grouping)) if build.settings else study

    def with_rule(self, rule: Rule) -> "Study":
        """The study with the shown card's action threshold chosen by this rule, which later builds use too."""
        build = self.build
        if build is None or build.validation is None:
            raise InputError("The threshold is chosen on the study's own patients. Validate the card on them first.")
        if build.card.recalibrated_on:
            raise InputError(
                "This card's risks come from other patients, so these figures cannot set its threshold. "
                "Choose the threshold on the original card, and then recalibrate that."
            )
        card, validation = with_rule(build.card, build.validation, rule)
        externals = []
        for external in build.externals:
            card, external = with_rule(card, external, rule)
            externals.append(external)
        build = replace(build, card=card, validation=validation, externals=tuple(externals))
        settings = self.settings.grouped_by(card.grouping) if build.settings else self.settings
        return replace(self.with_build(build, self.shown), settings=settings)

    def showing(self, index: int) -> "Study":
        """The study with this card on screen, and with the settings that made it."""
        own = self.builds[index].settings if index in self.current() else None
        return replace(self.with_fields(index, hidden=False), shown=index, settings=own or self.settings)

    def with_fields(self, index: int, **fields: object) -> "Study":
        """The study with these fields of one build changed."""
        return self.with_build(replace(self.builds[index], **fields), index)

    def hiding(self, index: int) -> "Study":
        """The study with this card out of the comparison, and the latest other on screen in its place."""
        study = self.with_fields(index, hidden=True, picked=False)
        return study.showing((study.listed or [index])[-1]) if index == self.shown else study

    @property
    def listed(self) -> list[int]:
        """The places of the cards that are not hidden."""
        return [index for index, each in enumerate(self.builds) if not each.hidden]

    @property
    def picked(self) -> list[int]:
        """The places of the cards to draw side by side: the user's choice, or else the one on screen and the latest."""
        usual = sorted(sorted(self.listed, key=lambda index: index == self.shown)[-3:])
        return [index for index in self.listed if self.builds[index].picked] or usual

    def picking(self, places: Collection[int]) -> "Study":
        """The study with just these cards picked."""
        builds = tuple(replace(each, picked=index in places) for index, each in enumerate(self.builds))
        return replace(self, builds=builds)

    def current(self, origin: Origin | None = None) -> list[int]:
        """The places of the cards that are about today's patients, or of those of one origin."""
        return [
            index
            for index, each in enumerate(self.builds)
            if each.data_version == self.data_version and origin in (None, each.card.origin)
        ]

    def with_outcome(self, outcome: Outcome | None, columns: Collection[str]) -> "Study":
        """The study with this outcome, whose columns can no longer be predictors.

        A saved definition that was only filled in again stays as it is, so that its cards stay up to date.
        """
        earlier = self.data_version.outcome
        if outcome is None:
            return replace(self, data_version=replace(self.data_version, outcome=None))
        if earlier is not None and _definition(earlier) == _definition(outcome):
            outcome = earlier
        settings = self.settings.for_columns({name: name for name in columns if name not in outcome.columns})
        return replace(self, data_version=replace(self.data_version, outcome=outcome), settings=settings)

    def for_columns(self, names: dict[str, str]) -> "Study":
        """The study's decisions under the columns' new names. Those about columns not in `names` are dropped."""
        names = {"": "", **names}
        outcome = self.data_version.outcome
        if outcome is not None and all(getattr(outcome, field) in names for field in OUTCOME_COLUMNS):
            outcome = replace(outcome, **{field: names[getattr(outcome, field)] for field in OUTCOME_COLUMNS})
        else:
            outcome = None
        plan = self.plan.for_columns(names)
        data_version = replace(self.data_version, outcome=outcome)
        return replace(self, data_version=data_version, settings=self.settings.for_columns(names), plan=plan)

    def find(self, settings: Settings) -> int | None:
        """The place of a card that these settings built on today's patients, with its search complete."""
        for index in self.current(Origin.BUILT):
            card = self.builds[index].card
            complete = not (card.recalibrated_on or card.censored_left_out) and not (
                card.search and card.search.cut_short
            )
            if complete and card.settings and _same(card.settings, settings):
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
        if build.settings and not _same(build.settings, self.settings):
            return "The settings have changed"
        return ""

    def patients_of(self, build: Build) -> Settings:
        """The settings whose cohort holds this card's own patients, also after the card was edited."""
        own = build.card.settings or self.settings
        return replace(self.settings, patient=own.patient, rows=own.rows, test_where=own.test_where)

    def has_patients_of(self, build: Build) -> bool:
        """Whether the data and the choices now in force give the patients that this card was made on."""
        return build.data_version == self.data_version and self.patients_of(build) == self.settings

    def chosen_among(self, build: Build) -> int:
        """How many cards were built or edited for this outcome column, and so could have been picked."""
        others = [each for each in self.builds if each.card.outcome.column == build.card.outcome.column]
        return max(1, sum(not each.card.origin.independent and not each.card.recalibrated_on for each in others))

    def find_data(self, folder: Path | None) -> Path | None:
        """The data file where it was, or else under its name in the study's own folder."""
        places = [Path(self.data_path), *([folder / self.data_name] if folder else [])]
        return next((place for place in places if place.is_file()), None)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the study file."""
        save_file(path, document_json(self), protect=[self.data_path], overwrite=overwrite)


def load_study(path: str | Path) -> Study:
    """Open a study file."""
    return read_document(path, Study, "study", [study_to_format_2])


def _same(first: Settings, second: Settings) -> bool:
    return first.in_force() == second.in_force()


def _definition(outcome: Outcome) -> Outcome:
    readings = dict.fromkeys(("reading", "follow_up_reading", "start_reading"), ColumnReading())
    return replace(outcome, within=outcome.spans, **readings)
