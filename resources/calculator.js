"use strict";
// Follows cards/patient.py. Users' text reaches the page only through textContent.
const rules = JSON.parse(document.getElementById("rules").textContent);
const phrases = rules.phrases;
const items = rules.items.map((parts, at) => parts.map((part, place) => {
  const box = document.getElementById(`part-${at}-${place}`);
  const radios = Array.from(box.querySelectorAll("input[type=radio]"));
  return Object.assign(part, { radios, field: box.querySelector("input[type=text]"), warning: box.querySelector("p") });
}));
const parts = items.flat();

const exact = (sum) => Number(sum.toFixed(rules.decimals)) + 0;
const written = (value) => String(value).replace("-", "−");
const chosen = (part) => Number(part.radios.find((radio) => radio.checked).value);

function typedNumber(text) {
  const plain = new RegExp(`^(?:${rules.typed})$`).test(text.trim());
  return plain ? Number(text.replace(",", ".").replace("−", "-")) : null;
}

function showValue(part, text) {
  if (part.field && part.field.value !== text) part.field.value = text;
  const value = typedNumber(text);
  const known = value !== null && !part.missing.includes(value);
  const passed = part.cuts.filter((cut) => (cut.over ? value > cut.at : value >= cut.at)).length;
  part.radios[known ? passed : part.points.length].checked = true;
  part.warning.hidden = true;
}

function checkValue(part) {
  const value = typedNumber(part.field.value);
  const [low, high] = part.plausible;
  const unusual = chosen(part) >= 0 && ((low !== null && value < low) || (high !== null && value > high));
  part.warning.textContent = value === null ? phrases.unreadable : part.unusual;
  part.warning.hidden = value === null ? !part.field.value.trim() : !unusual;
}

function addUp(whenNotKnown) {
  const points = (part) => (chosen(part) < 0 ? whenNotKnown(part) : part.points[chosen(part)]);
  return exact(items.reduce((sum, item) => sum + Math.max(...item.map(points)), 0));
}

function score() {
  const total = addUp((part) => part.unknown);
  const lowest = addUp((part) => Math.min(part.unknown, ...part.points));
  const highest = addUp((part) => Math.max(part.unknown, ...part.points));
  const nothing = parts.length > 0 && parts.every((part) => chosen(part) < 0);
  const crosses = (edge) => lowest < edge && edge <= highest;
  const undecided = rules.threshold !== null && crosses(rules.threshold);
  const withheld = undecided || rules.advice.some((step) => crosses(step.total));
  const advice = rules.advice.filter((step) => step.total <= total).pop();
  const sentences = [
    lowest < highest && `${phrases.range} ${written(lowest)} to ${written(highest)}.`,
    rules.threshold !== null && !undecided && (total >= rules.threshold ? phrases.act : phrases.wait),
    withheld ? phrases.withheld : advice && advice.text,
  ];
  const row = nothing || !rules.rows.length ? -1 : rules.rows.slice(1).filter((each) => each.low <= total).length;
  document.getElementById("total").textContent = nothing ? "Score a patient" : `Total ${written(total)}`;
  document.getElementById("risk").textContent = row < 0 ? "" : rules.rows[row].sentence;
  document.getElementById("advice").textContent = nothing ? phrases.nothing : sentences.filter(Boolean).join(" ");
  document.querySelectorAll("#risks tbody tr").forEach((line, at) => line.classList.toggle("patient", at === row));
}

function clear() {
  parts.forEach((part) => showValue(part, ""));
  score();
}

for (const part of parts) {
  part.radios.forEach((radio) => radio.addEventListener("click", () => {
    if (part.field) part.field.value = "";
    part.warning.hidden = true;
    score();
  }));
  if (!part.field) continue;
  part.field.addEventListener("change", () => checkValue(part));
  part.field.addEventListener("input", () => {
    parts.filter((each) => each.field && each.column === part.column).forEach((each) => showValue(each, part.field.value));
    score();
  });
}
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
document.getElementById("clear").addEventListener("click", clear);
document.getElementById("result").hidden = false;
clear();
