"""Common clinical measurements: the values that a patient can have, and the units that they come in."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache

from scorecard_app.sheets.cells.units import converted


@dataclass(frozen=True, eq=False)
class Measurement:
    """`low` to `high` holds the real extremes, in `unit`. Where units overlap, it ends where the other is likelier."""

    names: str
    unit: str
    low: float
    typical: float
    high: float
    others: dict[str, float | None] = field(default_factory=dict)
    """Its other usual units, each with the factor to `unit` where that takes the substance's molar mass."""

    def to_own(self, value: float, unit: str) -> float | None:
        """The value in `self.unit`, or None if nothing leads there."""
        steps = [(self.unit, 1.0), *((other, factor) for other, factor in self.others.items() if factor)]
        return next((found * by for via, by in steps if (found := converted(value, unit, via)) is not None), None)

    def line(self, source: str, target: str) -> tuple[float, float] | None:
        """The scale and the offset that take a value from one unit to another."""
        a, b, c, d = (self.to_own(value, unit) for unit in (source, target) for value in (0.0, 1.0))
        if a is None or b is None or c is None or d is None:
            return None
        return (b - a) / (d - c), (a - c) / (d - c)


MEASUREMENTS = (
    Measurement(r"^(patient )?(age|alter|edad|âge|età|idade|leeftijd)\b", "years", 0, 55, 122),
    Measurement(r"\btemp(erat\w+|érature)?\b", "°C", 13, 37, 47, {"°F": None}),
    Measurement(r"\b(sbp|sys ?bp|bp ?sys|s[iy]stoli\w+)\b", "mmHg", 0, 125, 320),
    Measurement(r"\b(dbp|dias? ?bp|bp ?dias?|diastoli\w+)\b", "mmHg", 0, 75, 220),
    Measurement(r"\b(map|mean ?bp|mean arterial)\b", "mmHg", 0, 85, 260),
    Measurement(r"\b(bp|blood pressure)\b", "mmHg", 0, 110, 320),
    Measurement(r"\b(hr|heart ?rate|puls|pulse(?! pressure| ox))\b", "/min", 0, 85, 320),
    Measurement(r"\b(rr|resp\w* ?rate|resp)\b", "/min", 0, 20, 120),
    Measurement(r"\b(s[ap]o2|sats|(o2|oxygen) sat\w*)\b", "%", 20, 95, 100),
    Measurement(r"\b(lvef|ef|ejection fraction)\b", "%", 3, 50, 100),
    Measurement(r"\b(gcs|glasgow coma)\b(?!.*\b(eyes?|verbal|motor|[evm])\b)", "points", 3, 12, 15),
    Measurement(r"^(arterial |blood )?ph\b", "", 6.2, 7.4, 8.1),
    Measurement(r"\bbmi\b", "kg/m2", 7, 27, 100),
    Measurement(r"^(body )?height\b", "cm", 20, 168, 255, {"m": None, "in": None}),
    Measurement(r"\b(la[ck]tate?|lactic acid)\b(?! dehydro| clear)", "mmol/L", 0, 2, 35, {"mg/dL": 1 / 9.008}),
    Measurement(r"\b([ck]reatinin[ae]?|creat?|scr)\b(?! \w*kinase| clear)", "µmol/L", 8, 95, 2500, {"mg/dL": 88.4}),
    # In mg/dL, "urea" may be the whole molecule or its nitrogen, so no factor is safe.
    Measurement(r"\b(bun|urea nitrogen)\b", "mmol/L", 0.3, 7, 110, {"mg/dL": 1 / 2.801}),
    Measurement(r"\b(urea|harnstoff|urée)\b", "mmol/L", 0.3, 7, 110),
    Measurement(r"\bglu[ck]ose\b", "mmol/L", 0.8, 6.5, 62, {"mg/dL": 1 / 18.016}),
    Measurement(r"\bbili(rubin[ae]?)?\b", "µmol/L", 0, 14, 1400, {"mg/dL": 17.1}),
    Measurement(r"^(total |tot |serum )?chol(esterol)?\b", "mmol/L", 0.7, 5.3, 26, {"mg/dL": 1 / 38.67}),
    Measurement(r"\b(ha?emoglobin|hg?b)\b(?! ?a1)", "g/dL", 1.2, 12.5, 26, {"g/L": None, "mmol/L": 1.611}),
    Measurement(r"\balb(umin)?\b", "g/L", 3, 36, 75, {"g/dL": None}),
    Measurement(r"\b(sodium|natrium|na)\b", "mmol/L", 90, 138, 210, {"mEq/L": 1}),
    Measurement(r"\b(potassium|kalium|k)\b", "mmol/L", 0.8, 4.2, 14, {"mEq/L": 1}),
)
_ALIKE = math.log(2.5)
"""How far a column's middle may lie from the typical value, for it still to be that measurement in that unit."""


@lru_cache(maxsize=4096)
def measurement_of(name: str, unit: str, middle: float | None) -> tuple[Measurement, str] | None:
    """The measurement that a column holds, and its unit. The name only suggests it: the values must agree."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name[:200]).casefold()))
    found = next((each for each in MEASUREMENTS if re.search(each.names, words)), None)
    if found is None or re.search(r"\b(change|delta|diff\w*|ratio|urine|urinary|csf|score|z)\b", words):
        return None
    if middle is None:
        return (found, unit) if found.to_own(1.0, unit) is not None else None
    distances = {
        each: abs(math.log(value / found.typical))
        for each in ([unit] if unit else [found.unit, *found.others])
        if (value := found.to_own(middle, each)) and value > 0
    }
    best = min(distances, key=distances.__getitem__, default=None)
    return None if best is None or (not unit and distances[best] > _ALIKE) else (found, best)
