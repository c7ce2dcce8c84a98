"""A code book or REDCap data dictionary: a table with a row for each variable, or for each of its codes."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from scorecard_app.sheets.cells.spellings import DASHES, NO, YES, key_of, name_key, quantity, text_of, yes_or_no
from scorecard_app.sheets.cells.units import is_unit, unit_in_header
from scorecard_app.sheets.cells.variable_text import CODE, range_in, value_labels_in
from scorecard_app.sheets.decisions import ColumnReading
from scorecard_app.sheets.formats.grid import Grid

CodeBook = dict[str, ColumnReading]
MAX_ENTRIES = 50_000
FORM_STATUSES = {"0": "Incomplete", "1": "Unverified", "2": "Complete"}
_MAX_LABEL = 100
_HEADINGS = {
    "name": r"(variable|var|field|column|item)s?( field)?( ?name)?|name( of variable)?|variablenname|feld|spalte",
    "label": r"((variable|var|field|value|code) ?)?label|(variable |full )?(description|name)|meaning|definition"
    r"|question|category|bezeichnung|beschreibung|bedeutung|libellé|etiqueta|descripci[oó]n",
    "values": r"(value ?labels|coding|codes?|values?|choices|categories|levels|options|responses?|werte|kodierung"
    r"|codierung|codage|valeurs|valores|(allowed|possible|permitted|coded) values)( .*)?",
    "unit": r"units?( of measure\w*)?|measurement units?|einheit|unité|unidad",
    "missing": r"missing( data| values?)?( codes?)?|fehlende werte|valeurs manquantes",
    "minimum": r"(text validation )?min(imum)?( value)?",
    "maximum": r"(text validation )?max(imum)?( value)?",
    "range": r"((possible|valid|allowed|plausible|permitted) )?range",
    "type": r"((field|variable|data) )?type|measure(ment level)?|scale",
    "note": r"field note",
    "validation": r"text validation type.*",
    "identifier": r"identifier",
    "layout": r"form( name)?|instrument|section( header)?|table|sheet|matrix .*|custom alignment|branching logic.*",
    "statistic": r"n|mean|median|sd|count|frequency|percent",
}
_ORDER = ("name", "missing", "range", "unit", "validation", *_HEADINGS)
_LIKE_A_CODE = re.compile(r"-\d+|9+(\.9+)?|9*[78]+|\D+")


def code_book_in(grid: Grid, names: Collection[str], *, sure: bool = False) -> CodeBook:
    """What the table says of variables, if it is a code book for these columns. With `sure`, headings may be absent."""
    if not 1 < len(grid) <= MAX_ENTRIES or len(grid.columns) < 2:
        return {}
    rows = [[cell.strip() if isinstance(cell, str) else text_of(cell) for cell in row] for row in grid.block()[:, :40]]
    keys = set(map(name_key, names))
    top = max(range(min(len(rows), 10)), key=lambda index: len(set(map(_role, rows[index])) - {""}))
    headed = len(set(map(_role, rows[top])) - {""}) > 1
    headings, rows = (rows[top], rows[top + 1 :]) if headed else ([""] * len(rows[0]), rows)
    roles, columns = list(map(_role, headings)), list(zip(*rows, strict=True))
    if not columns or not (headed or sure):
        return {}
    matches = [len(keys & set(map(name_key, column))) for column in columns]
    named = roles.index("name") if "name" in roles else matches.index(max(matches))
    named = (
        named if matches[named] or "label" in roles[matches.index(max(matches)) :][:1] else matches.index(max(matches))
    )
    places = _places(roles, columns, named, sure)
    if not places.keys() & {"label", "values", "unit"}:
        return {}
    described = "label" in places and "label" not in headings[places["label"]].casefold()
    entries: dict[str, list[dict[str, str]]] = {}
    name = ""
    for row in rows:
        if name := text_of(row[named]) or name:
            entries.setdefault(name, []).append({role: row[place] for role, place in places.items()})
    book = dict(pair for name, lines in entries.items() for pair in _variables(name, lines))
    return {
        name: replace(each, label="") if described and _is_remark(each.label, name) else each
        for name, each in book.items()
    }


def _is_remark(description: str, name: str) -> bool:
    """A description may only add to a name that is in words already, as "first reading" does to "Systolic BP"."""
    worded = " " in name or (name.istitle() and name.isalpha() and description[:1].islower())
    return worded and name.casefold() not in description.casefold()


def _role(heading: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", heading[:80].casefold()))
    words = "choices" if words == "select choices or calculations" else words
    return next((role for role in _ORDER if re.fullmatch(_HEADINGS[role], words)), "")


def _places(roles: list[str], columns: Sequence[Sequence[str]], named: int, sure: bool) -> dict[str, int]:
    """Each role's column, by its heading or else by what it holds."""
    places: dict[str, int] = {}
    for place, role in enumerate(roles):
        if place != named and role:
            # After a column of single codes come their meanings.
            codes = "values" in places and not any(map(value_labels_in, columns[places["values"]]))
            follows = codes and place == places["values"] + 1 and role in ("label", "values")
            places.setdefault("meaning" if follows else "label" if role == "name" else role, place)
    for place, column in enumerate(columns):
        if (cells := list(filter(None, column))) and place != named and not roles[place]:
            if 2 * sum(map(is_unit, cells)) > len(cells):
                places.setdefault("unit", place)
            elif sure and "label" not in places and 2 * sum(each[0].isalpha() for each in cells) > len(cells):
                places["label"] = place
            elif 3 * sum(len(value_labels_in(each)) > 1 for each in cells) > len(cells):
                places.setdefault("values", place)
    # A summary has the same headings for how many values are missing, and for the extremes that were seen.
    counted = "missing" in places and "0" in columns[places["missing"]] and _are_counts(columns[places["missing"]])
    unwanted = ("missing", "minimum", "maximum", "range") if "statistic" in places else ("missing",) * counted
    return {role: place for role, place in places.items() if role not in unwanted}


def _are_counts(cells: Sequence[str]) -> bool:
    return all(map(str.isdigit, cells)) or any(
        each.isdigit() and not _LIKE_A_CODE.fullmatch(each) for each in cells if each != "0"
    )


def _variables(name: str, lines: list[dict[str, str]]) -> Iterator[tuple[str, ColumnReading]]:
    """The entry's column, or for REDCap's checkboxes one for each choice."""
    entry = {role: next((line[role] for line in lines if line[role]), "") for role in lines[0]}
    entry = {role: text for role, text in entry.items() if key_of(text) not in DASHES}
    label, field = _plain(entry.get("label", "")), entry.get("type", "").casefold()
    # Beside the codes there may be a unit or a range, as in "mg/L; 0-500; -99 = missing".
    parts = [text_of(part) for line in lines for part in re.split("[;\n]", line.get("values", ""))]
    remarks = [part for part in parts if (is_unit(part) and len(part) > 1) or range_in(part)]
    labels = {line["values"]: line["meaning"] for line in lines if line.get("values") and line.get("meaning")}
    if not labels and field not in ("calc", "slider", "sql"):
        labels = value_labels_in("\n".join(dict.fromkeys(line.get("values", "") for line in lines)))
        labels = labels or value_labels_in(";".join(part for part in parts if part not in remarks))
        label = label or _plain(entry.get("meaning", ""))
    elif len(lines) > 1 and not lines[0].get("values"):
        label = label or _plain(lines[0].get("meaning", ""))
    inside = re.fullmatch(rf"(.*?)(?:[:,;.] | ?\(|^)((?:{CODE}|[A-Z]) ?=.*?)\)?", label)
    if inside and not labels and (labels := value_labels_in(inside[2])):
        label = inside[1]
    labels = (
        {"1": YES, "0": NO}
        if field in ("yesno", "truefalse")
        else {code: _plain(each) for code, each in labels.items()}
    )
    if field == "checkbox" and labels:
        for code, choice in labels.items():
            column = f"{name}___{re.sub(r'[^a-z0-9]', '_', code.casefold())}"
            yield column, ColumnReading(label=_choice_label(label, choice), value_labels={"0": NO, "1": YES})
        return
    unit = entry.get("unit") or next(filter(is_unit, (entry.get("note", ""), *remarks)), "")
    spans = list(filter(range_in, remarks))
    ends = (
        range_in(entry.get("range", ""))
        or (range_in(spans[0]) if len(spans) == 1 and "meaning" not in entry else None)
        or (None, None)
    )
    found = [quantity(entry.get(role, "")) for role in ("minimum", "maximum")]
    low, high = (each.with_point if each else end for each, end in zip(found, ends, strict=True))
    missing = entry.get("missing", "")
    codes = value_labels_in(missing) or map(text_of, re.split("[;,|\n]", missing))
    personal = entry.get("identifier") == "y" and field == "text" and not entry.get("validation")
    more: dict[str, Any] = {"kind": "text"} if personal or field == "notes" else {}
    if re.search("ordinal|ordered", field) and "unordered" not in field and len(labels) > 2:
        more["order"] = tuple(labels)
    yield (
        name,
        ColumnReading(
            label=label if len(label) <= _MAX_LABEL else "",
            unit=None if key_of(unit) in ("", "none", "n/a", "na") else text_of(unit),
            value_labels=labels,
            missing=tuple(code for code in codes if code and (code.isdigit() or _is_missing_word(code))),
            minimum=low,
            maximum=high,
            **more,
        ),
    )


def _is_missing_word(code: str) -> bool:
    """Under "Missing values", some code books only say whether there are any."""
    return yes_or_no(key_of(code)) is None and key_of(code) not in ("none", "blank", "empty")


def _plain(label: str) -> str:
    """REDCap's labels may hold HTML."""
    tags = r"</?(?:b|i|u|p|br|div|span|font|em|strong|center|h[1-6]|sub|sup)\b[^<>]*>"
    return text_of(html.unescape(re.sub(tags, "", label))).rstrip(": ")


def _choice_label(question: str, choice: str) -> str:
    question = re.sub(r" ?\((?:check|tick|select|choose) all.*?\)", "", question, flags=re.IGNORECASE).rstrip(":? ")
    return f"{question}: {choice}" if 0 < len(question) <= 40 else choice


def entries_for(names: Sequence[str], book: Mapping[str, ColumnReading]) -> dict[str, ColumnReading]:
    """The entry of each column that has one. A column may be headed by its name or by its label."""
    labels = Counter(name_key(entry.label) for entry in book.values())
    known = {
        name_key(each.label): replace(each, label="") for each in book.values() if labels[name_key(each.label)] == 1
    }
    known |= {name_key(name): entry for name, entry in book.items()}
    return {name: entry for name in names if (entry := book.get(name) or known.get(name_key(name))) is not None}


def variables_of(names: Sequence[str], units: Sequence[str], *books: CodeBook) -> tuple[ColumnReading, ...]:
    """Each column's variable by its header and the code books, of which a later one prevails. No two share a label."""
    redcap = any(name == "record_id" or name.startswith("redcap_") or "___" in name for name in names)
    entries, variables = [entries_for(names, book) for book in books], []
    for name, unit in zip(names, units, strict=True):
        variable = ColumnReading(value_labels=FORM_STATUSES if redcap and name.endswith("_complete") else {})
        if choice := re.fullmatch(r"(.*) \(choice=(.+)\)", name):
            variable = ColumnReading(label=_choice_label(choice[1], choice[2]))
        for found in entries:
            variable = found[name].over(variable) if name in found else variable
        label = "" if variable.label == name else variable.label
        variables.append(replace(variable, label=label, unit=unit or variable.unit or unit_in_header(label) or None))
    uses = Counter(name_key(each.label or name) for name, each in zip(names, variables, strict=True))
    return tuple(
        replace(each, label=f"{name}: {each.label}") if each.label and uses[name_key(each.label)] > 1 else each
        for name, each in zip(names, variables, strict=True)
    )
