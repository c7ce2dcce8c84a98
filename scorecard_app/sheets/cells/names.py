"""What a column's name suggests. A name is a hint, which the guards weigh with the values."""

import re
from functools import lru_cache

ADDED_BY_SCORING = ("Total points", "Risk", "Items not known")
"""The columns that applying a card adds to a sheet."""

_NUMBER = r"(?:id|no|nr|num|number|code|key|ref|identifier|#)"
_PERSON = r"(?:patient|patienten|pat|pt|subject|subj|participant|person|nhs|medical record)"
_OTHER = r"(?:case|fall|study|record|hospital|hosp|chart|visit|encounter|admission|episode|sample|specimen|bed|room)"
_PATIENT = re.compile(
    rf"^(?:patient|subject|participant|id|{_NUMBER} {_PERSON})$|\b(?:mrn|ssn|pid|usubjid|seqn|nhi|pseudonym)\b"
    rf"|\b{_PERSON} ?{_NUMBER}(?! ?\w)"
)
_IDENTIFIER = re.compile(
    rf"^{_NUMBER}$|\b(?:id|uuid|guid|identifier|barcode|accession|phone|telephone|tel|mobile|postcode|zip|zipcode)\b"
    rf"|\b(?:{_OTHER}|serial|row|account) ?{_NUMBER}$"
    r"|^(?:index|row|serial|case|record|unnamed \d+)$"
)
_NAME = re.compile(
    r"^(?:(?:patient|pt|first|last|full|given|family|middle)(?: s)? ?)?name$|^(?:nom|nombre)$"
    r"|\b(?:doctor|consultant|surgeon|physician|nurse|gp|kin|mother|father)(?: s)? name\b"
    r"|\b(?:surname|forename|initials|vorname|nachname|prénom|e ?mail|address)\b"
)
_REMARK = re.compile(r"\b(?:notes?|comments?|remarks?|free text|bemerkung(?:en)?|kommentar)\b")
_DATE = re.compile(r"\b(?:date|dob|dod|datetime|timestamp|fecha|born|admitted|discharged|dt)\b|datum\b|[a-z]date$")
_SPAN = r"(?:time|days?|weeks?|months?|years?|hours?|duration|length)"
_LATER = re.compile(
    r"\bfollow ?up\b|\blength of (?:\w+ )?stay\b|\b(?:(?<!de )los|futime|(?<!5 )fu|tte|liegedauer|verweildauer)\b"
    rf"|^(?:time|{_SPAN} observed|stay)$|\b(?:survival|surv|os|pfs|dfs|rfs|stay|event|observation|censor\w*) {_SPAN}\b"
    rf"|\b{_SPAN} (?:to|until|till) (?:\w+ )?(?:death|event|discharge|outcome|relapse|recurrence|readmission|contact)\b"
    rf"|\b{_SPAN} (?:in|of) (?:hospital|icu|itu|stay|hospitali[sz]ation|survival)\b|\b{_SPAN} (?:survived|alive)\b"
    r"|\b(?:hospital|icu|itu|inpatient|bed) (?:days|stay)\b|^(?:overall )?survival$"
)
_EARLIER = re.compile(r"\b(?:before|prior|previous|pre|preop|past)\b")
_ENDING = re.compile(r"\b(?:death|died|dead|deceased|mortality|discharged?|outcome|surviv\w+|alive|autopsy)\b")
_OUTCOME = re.compile(
    r"\b(?:outcome|event|death|died|dead|deceased|mortality|verstorben|décès)\b|^(?:target|label|class|status|y)$"
)
_ENDPOINT = re.compile(r"\b(?:surviv\w+|alive|readmi\w+|relapse|recurrence|complications?|malignant|endpoint)\b")
_NEVER_ZERO = re.compile(
    r"\b(?:bp|sbp|dbp|map|pressure|systolic|diastolic|pulse|heart rate|hr|bmi|weight|height|temp|temperature|glucose"
    r"|cholesterol|sodium|potassium|creatinine|albumin|ha?emoglobin|hb|ph|spo2|saturation)\b"
)
_DIFFERENCE = re.compile(
    r"\b(?:change|delta|diff|difference|loss|gain|drop|score|points|z|grade|urine|over|high|low)\b"
)


@lru_cache(maxsize=8192)
def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z]{2})", " ", name[:200]).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", spaced))


@lru_cache(maxsize=8192)
def names_patient(name: str) -> bool:
    """Such as "Patient ID" or "MRN"."""
    return bool(_PATIENT.search(_words(name)))


def names_record(name: str) -> bool:
    """Such as "Hospital number", which is mostly a patient's but may be a site's."""
    return bool(re.search(rf"\b(?:case|study|record|hospital|hosp|chart) ?{_NUMBER}$", _words(name)))


@lru_cache(maxsize=8192)
def names_identifier(name: str) -> bool:
    """Such as "Visit no", or a patient's identifier."""
    return names_patient(name) or bool(_IDENTIFIER.search(_words(name)))


@lru_cache(maxsize=8192)
def names_person(name: str) -> bool:
    """Such as "Surname" or "Address"."""
    return bool(_NAME.search(_words(name)))


def names_whole_person(name: str) -> bool:
    """Such as "Patient name", but not "First name", which many patients share."""
    return bool(re.fullmatch(r"(?:(?:patient|pt|full)(?: s)? ?)?name", _words(name)))


def names_remark(name: str) -> bool:
    """Such as "Comments"."""
    return bool(_REMARK.search(_words(name)))


def names_date(name: str) -> bool:
    """Such as "Admission date"."""
    return bool(_DATE.search(_words(name)))


@lru_cache(maxsize=8192)
def names_later_time(name: str) -> bool:
    """Such as "Follow-up (days)" or "Length of stay", which are known only afterwards."""
    words = _words(re.sub(r"[(\[].*", "", name) or name)
    return bool(_LATER.search(words)) and not _EARLIER.search(_words(name))


def names_ending(name: str) -> bool:
    """Such as "Cause of death" or "Discharged to"."""
    return bool(_ENDING.search(_words(name)))


def names_age(name: str) -> bool:
    """Such as "Age at admission"."""
    return bool(re.search(r"^(?:patient )?age\b", _words(name)))


def highest_possible(name: str) -> float | None:
    """What an age in years or a saturation cannot exceed."""
    return 122 if names_age(name) else 100 if re.search(r"\bs[ap]o2\b|saturation", _words(name)) else None


def names_outcome(name: str) -> int:
    """2 for such as "Died", 1 for such as "Readmitted", and otherwise 0."""
    words = _words(name)
    return 0 if _EARLIER.search(words) else 2 if _OUTCOME.search(words) else int(bool(_ENDPOINT.search(words)))


def names_vital(name: str) -> bool:
    """A measurement that is never zero in a living patient."""
    return bool(_NEVER_ZERO.search(_words(name))) and not _DIFFERENCE.search(_words(name))


@lru_cache(maxsize=8192)
def added_by_scoring(name: str) -> bool:
    """Also under the numbered name that a column gets when a sheet is scored twice."""
    return re.sub(r" \d+$", "", _words(name)) in {each.casefold() for each in ADDED_BY_SCORING}
