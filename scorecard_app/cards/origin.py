"""How a card came about, and what follows from that."""

from enum import StrEnum

from msgspec import Struct


class Origin(StrEnum):
    """Who chose the points."""

    BUILT = "built"
    EDITED = "edited"
    ENTERED = "entered"

    @property
    def repeatable(self) -> bool:
        """Whether the program chose them, so that validation can choose them again in every resample."""
        return self is Origin.BUILT

    @property
    def independent(self) -> bool:
        """Whether they were chosen without the study's patients, who are then an external test."""
        return self is Origin.ENTERED

    @property
    def testable(self) -> bool:
        """Whether the study's own patients can give an honest figure for them at all."""
        return self.repeatable or self.independent

    @property
    def noun(self) -> str:
        """What a sentence calls such a card."""
        return "score" if self.independent else "card"


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a card was made with. The solver that ran is in its `search`."""

    program: str = ""
    """The program's version."""
    data_name: str = ""
    """The data file's name, without its folder."""
    data_checksum: str = ""
