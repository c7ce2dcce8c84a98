"use strict";
// Follows cards/patient.py and reports/card/patient_wording.py. Users' text reaches the page only through textContent.
const byId = (id) => document.getElementById(id);
const rules = JSON.parse(byId("rules").textContent);
const phrases = rules.phrases;
const items = rules.items.map((item, at) => ({
  name: item.name,
  parts: item.parts.map((part, place) => {
    const box = byId(`part-${at}-${place}`);
    const find = (selector) => box.querySelector(selector);
    const radios = Array.from(box.querySelectorAll("input[type=radio]"));
    const widgets = { box, radios, field: find("input[type=text]"), warning: find(".warning"), given: find(".given") };
    return Object.assign(part, widgets, { confirmed: null });
  }),
}));
const parts = items.flatMap((item) => item.parts);
const DOUBLE_TAP_MILLISECONDS = 500;
let cleared = null;
let notes = "";

const exact = (sum) => Number(sum.toFixed(rules.decimals)) + 0;
const written = (value) => String(value).replace("-", "−");
const inPoints = (value) => `${written(value)} ${Math.abs(value) === 1 ? "point" : "points"}`;
const ticked = (part) => part.radios.findIndex((radio) => radio.checked);
const isKnown = (part) => ticked(part) >= 0 && ticked(part) < part.points.length;
const counted = (part) => (isKnown(part) ? part.points[ticked(part)] : part.unknown);
const fewest = (part) => (isKnown(part) ? counted(part) : Math.min(part.unknown, ...part.points));
const most = (part) => (isKnown(part) ? counted(part) : Math.max(part.unknown, ...part.points));
const best = (item, points) => Math.max(...item.parts.map(points));
const addUp = (points) => exact(items.reduce((sum, item) => sum + best(item, points), 0));
const rowOf = (total) => rules.rows.slice(1).filter((row) => row.low <= total).length;
const tick = (part, place) => part.radios.forEach((radio, at) => { radio.checked = at === place; });
const isOutside = (part, value) => (part.low !== null && value < part.low) || (part.high !== null && value > part.high);
const isDoubted = (part, value) => isOutside(part, value) || part.codes.includes(value);

function typedNumber(text) {
  const plain = new RegExp(`^(?:${rules.typed})$`).test(text.trim());
  return plain ? Number(text.replace(",", ".").replace("−", "-")) : null;
}

function warn(part, sentence, answers = []) {
  const buttons = answers.map(([label, act]) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    button.addEventListener("click", act);
    return button;
  });
  const words = Object.assign(document.createElement("span"), { textContent: sentence });
  part.warning.replaceChildren(...(sentence ? [words, ...buttons] : []));
  part.field.setAttribute("aria-invalid", Boolean(sentence));
}

function showValue(part, text, confirmed) {
  if (part.field.value !== text) part.field.value = text;
  const value = typedNumber(text);
  const missing = part.missing.includes(value);
  const held = value !== null && !missing && isDoubted(part, value) && value !== confirmed;
  const passed = part.cuts.filter((cut) => (cut.over ? value > cut.at : value >= cut.at)).length;
  part.confirmed = confirmed;
  tick(part, value === null || held ? -1 : missing ? part.points.length : passed);
  if (!held) return warn(part, value === null && text.trim() ? phrases.unreadable : "");
  const conversions = part.conversions
    .map((each) => [each.unit, Number((value * each.scale + each.offset).toFixed(6))])
    .filter(([, result]) => !isDoubted(part, result))
    .map(([unit, result]) => [`${phrases.convert} ${unit}`, () => enter(part, String(result))]);
  const answers = [...conversions, [phrases.confirm, () => enter(part, text, value)]];
  return warn(part, isOutside(part, value) ? part.doubt : phrases.code, answers);
}

function enter(part, text, confirmed = null) {
  parts.filter((each) => each.field && each.column === part.column).forEach((each) => showValue(each, text, confirmed));
  changed();
}

function answer(part) {
  const typed = part.field ? part.field.value.trim() : "";
  if (ticked(part) < 0) return typed ? `${typed}, not scored` : "not answered";
  const band = part.bands[ticked(part)];
  return typed && isKnown(part) ? `${typed} (${band})` : band;
}

function assess() {
  const [total, lowest, highest] = [counted, fewest, most].map(addUp);
  const crosses = (edge) => lowest < edge && edge <= highest;
  const withheld = rules.groups.slice(1).some((group) => crosses(group.from));
  const group = withheld ? undefined : rules.groups.filter((each) => each.from <= total).pop();
  const acts = rules.threshold === null || crosses(rules.threshold) ? null : total >= rules.threshold;
  const open = items.flatMap((item) => item.parts.filter(
    (part) => fewest(part) < most(part) && most(part) > best(item, fewest),
  ));
  const ends = rules.rows.length ? [lowest, highest].map((each) => rules.rows[rowOf(each)].risk) : [];
  const range = `${phrases.range} ${written(lowest)} to ${written(highest)}`
    + (ends[0] === ends[1] ? "" : `${phrases.risk_range} ${ends.join(" to ")}`)
    + `. ${phrases.find} ${[...new Set(open.map((part) => part.name))].join(", ")}.`;
  const giving = items.filter((item) => best(item, counted) !== 0).map((item) => {
    const points = best(item, counted);
    const assumed = !item.parts.some((part) => isKnown(part) && counted(part) === points);
    return `${item.name} ${points > 0 ? "+" : ""}${written(points)}${assumed ? " (not known)" : ""}`;
  });
  const row = rules.rows[rowOf(total)];
  const side = acts === null ? "" : acts ? phrases.act : phrases.wait;
  const name = group && rules.groups.length > 1 ? group.name : "";
  const flag = acts ? "▲ Act" : withheld ? "? Find the missing values" : acts === false && !name ? "Below the threshold" : "";
  return {
    row: rowOf(total),
    tone: acts ? "act" : withheld ? "open" : "wait",
    total: `Total ${written(total)}`,
    brief: !row ? "" : `Risk ${lowest < highest && ends[0] !== ends[1] ? ends.join(" to ") : row.risk}${rules.endpoint}`,
    flag: [flag, name].filter(Boolean).join(": "),
    risk: row ? row.sentences.join("\n") : "",
    range: lowest < highest ? range : "",
    verdict: group ? group.verdict : side,
    advice: withheld ? phrases.withheld : group ? group.advice : "",
    sources: giving.length ? `${phrases.points} ${giving.join(", ")}.` : "",
  };
}

function show() {
  const nothing = parts.length > 0 && !parts.some(isKnown);
  const found = nothing ? { row: -1, tone: "", total: "Score a patient", advice: phrases.nothing } : assess();
  for (const id of ["total", "brief", "flag", "risk", "range", "verdict", "advice", "sources"]) {
    byId(id).textContent = found[id] || "";
  }
  byId("heading").textContent = nothing ? "Result" : found.total;
  document.body.dataset.tone = found.tone;
  document.querySelectorAll("#risks tbody tr").forEach((line, at) => line.classList.toggle("patient", at === found.row));
  for (const part of parts) {
    const skipped = ticked(part) < 0;
    part.box.classList.toggle("skipped", skipped);
    part.given.textContent = !skipped ? inPoints(counted(part)) : part.field?.value.trim() ? "not scored" : "not answered";
  }
  const lines = items.flatMap((item) => item.parts.map((part) => {
    const among = item.parts.length > 1 ? ` (only the highest of “${item.name}” counts)` : "";
    return `${part.title}: ${answer(part)}, ${inPoints(counted(part))}${among}`;
  }));
  const result = nothing ? [found.advice] : [found.total, found.risk, found.range, found.verdict, found.advice];
  notes = [document.title, ...lines, ...result, rules.status].filter(Boolean).join("\n");
  byId("undo").hidden = cleared === null;
  byId("copy").textContent = "Copy";
  byId("notes").hidden = true;
}

function changed() {
  cleared = null;
  show();
}

function fill(answers) {
  parts.forEach((part, at) => {
    const { text = "", confirmed = null, place = -1 } = answers[at] || {};
    if (part.field) showValue(part, text, confirmed);
    tick(part, place);
  });
  show();
}

function clear() {
  const answers = parts.map((part) => ({ text: part.field?.value, confirmed: part.confirmed, place: ticked(part) }));
  if (answers.some((each) => each.text || each.place >= 0)) cleared = answers;
  fill([]);
  scrollTo(0, 0);
  // The page has just moved under the finger, so the second tap of a double tap would answer some item.
  byId("shield").hidden = false;
  setTimeout(() => { byId("shield").hidden = true; }, DOUBLE_TAP_MILLISECONDS);
}

function forget() {
  cleared = null;
  fill([]);
}

async function copy() {
  try {
    await navigator.clipboard.writeText(notes);
    byId("copy").textContent = "Copied";
  } catch {
    // Some phones give a page that was opened from a file no clipboard.
    Object.assign(byId("notes"), { hidden: false, value: notes }).select();
    if (document.execCommand("copy")) byId("copy").textContent = "Copied";
  }
}

function keepInView() {
  parts.find((part) => part.field === document.activeElement)?.box.scrollIntoView({ block: "nearest" });
}

for (const part of parts) {
  part.radios.forEach((radio, place) => radio.addEventListener("click", () => {
    if (part.field) showValue(part, "", null);
    tick(part, place);
    changed();
  }));
  part.field?.addEventListener("input", () => {
    enter(part, part.field.value);
    keepInView();
  });
}
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", clear);
byId("copy").addEventListener("click", copy);
byId("print").addEventListener("click", () => print());
byId("undo").addEventListener("click", () => {
  const answers = cleared;
  cleared = null;
  fill(answers);
});
addEventListener("resize", keepInView);
// Back and Forward would otherwise bring back the last patient.
addEventListener("pageshow", forget);
addEventListener("pagehide", forget);
byId("bar").hidden = byId("result").hidden = false;
forget();
