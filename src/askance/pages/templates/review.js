"use strict";
// Only one page of rows is ever in the document, and users' text goes in only as text.
const FORMAT_VERSION = 1;
const PAGE = 20;
const PROVENANCE = ["draw", "stratum", "stratum_size", "inclusion_probability"];
const $ = (id) => document.getElementById(id);
const review = JSON.parse($("data").textContent);
const { rows, classes } = review;
const isQa = review.kind === "qa";
const byLabel = new Map((classes ?? []).map((known) => [known.label, known.name]));
const number = (value) => value.toLocaleString("en");

// Decisions. Each has a storage key of its own, so that saving one is quick and tabs do not clash.
const prefix = `askance.${FORMAT_VERSION}.${review.subject}.`;
const decisions = new Map();
const undoable = [];

function warn(message) {
  $("warning").textContent = message;
  $("warning").hidden = !message;
}

function withStorage(work) {
  try {
    work(localStorage);
  } catch {
    warn("This browser cannot keep your decisions, so export them before you close the page.");
  }
}

function loadDecisions() {
  decisions.clear();
  withStorage((storage) => {
    for (const key of Object.keys(storage).filter((key) => key.startsWith(prefix))) {
      decisions.set(key.slice(prefix.length), JSON.parse(storage.getItem(key)));
    }
  });
}

function save(id, record) {
  if (record) decisions.set(id, record);
  else decisions.delete(id);
  withStorage((storage) =>
    record ? storage.setItem(prefix + id, JSON.stringify(record)) : storage.removeItem(prefix + id),
  );
}

function provenance(row) {
  return row.draw ? Object.fromEntries(PROVENANCE.map((name) => [name, row[name]])) : {};
}

// A class is its number in `classes`, and an answer is its text.
const nameOf = (value) => (classes ? classes[value]?.name : [value ?? []].flat().join(" · "));
const labelOf = (value) => (classes ? classes[value].label : isQa ? [value].flat().filter(Boolean) : value);

function decide(decision, value, start) {
  const row = view[cursor];
  if (!row) return;
  const record = { decision, ...provenance(row) };
  if (value !== undefined) record.label = labelOf(value);
  if (start !== undefined) record.answer_start = start;
  if ("given" in row) record.given = [labelOf(row.given)].flat()[0];
  else if ("suggested" in row) record.prediction = nameOf(row.suggested);
  undoable.push([row, decisions.get(row.id)]);
  save(row.id, record);
  move(1);
}

function undo() {
  if (!undoable.length) return;
  const [row, earlier] = undoable.pop();
  save(row.id, earlier);
  if (view.includes(row)) cursor = view.indexOf(row);
  draw();
}

function exportDecisions() {
  const all = new Map(decisions);
  // An estimate of accuracy needs every row of its draw, judged or not.
  for (const row of rows.filter((row) => row.draw)) {
    all.set(row.id, { decision: "skip", ...all.get(row.id), ...provenance(row) });
  }
  const content = {
    format_version: FORMAT_VERSION,
    subject: review.subject,
    decisions: [...all].map(([id, record]) => ({ id, ...record })),
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 1)]));
  link.download = "decisions.json";
  link.click();
}

async function importDecisions() {
  try {
    const content = JSON.parse(await $("file").files[0].text());
    if (content.format_version > FORMAT_VERSION) throw new Error("it is from a newer askance");
    if (content.subject !== review.subject) throw new Error("it is not a review of these inputs");
    for (const { id, ...record } of content.decisions) {
      if (record.decision !== "skip" || !decisions.has(id)) save(id, record);
    }
    warn("");
  } catch (error) {
    warn(`That file cannot be imported: ${error.message}.`);
  }
  $("file").value = "";
  refilter();
}

// The view: the rows that pass the filters, in the chosen order.
let view = rows;
let cursor = 0;
const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  highest: (a, b) => b.score - a.score,
  lowest: (a, b) => a.score - b.score,
  id: (a, b) => collator.compare(a.id, b.id),
  given: (a, b) => collator.compare(nameOf(a.given), nameOf(b.given)),
  suggested: (a, b) => collator.compare(nameOf(a.suggested), nameOf(b.suggested)),
};
const sorted = { place: rows };
const lowerContexts = review.contexts.map((context) => context.toLowerCase());

function mentions(row, word) {
  row.words ??= [row.id, row.text, nameOf(row.given), nameOf(row.suggested)].join("\n").toLowerCase();
  return row.words.includes(word) || lowerContexts[row.context]?.includes(word);
}

function refilter() {
  const [kind, status, order] = ["kind", "status", "sort"].map((id) => $(id).value);
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  sorted[order] ??= [...rows].sort(ORDERS[order]);
  view = sorted[order].filter(
    (row) =>
      (!kind || row.kind === kind) &&
      (!status || (decisions.get(row.id)?.decision ?? "undecided") === status) &&
      words.every((word) => mentions(row, word)),
  );
  cursor = 0;
  draw();
}

function move(steps) {
  cursor = Math.max(0, Math.min(view.length - 1, cursor + steps));
  draw();
}

// Drawing.
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function verdict(row) {
  const record = decisions.get(row.id);
  if (!record) return "";
  if (!("label" in record)) return record.decision === "remove" ? "removed" : "skipped";
  return `✓ ${byLabel.get(record.label) ?? ([record.label].flat().join(" · ") || "no answer")}`;
}

function showLine(id, title, present, text) {
  $(id).hidden = !present;
  $(id).replaceChildren(`${title}: `, element("b", text || "no answer"));
}

function drawPassage(row) {
  if (!isQa) return $("passage").replaceChildren(row.text ?? "");
  const letters = Array.from(review.contexts[row.context]); // spans count code points
  const [start, end] = row.span ?? [0, 0];
  const mark = element("mark", letters.slice(start, end).join(""));
  const [before, after] = [letters.slice(0, start), letters.slice(end)].map((part) => part.join(""));
  $("passage").replaceChildren(before, end ? mark : "", after);
  if (end) $("passage").scrollTop = mark.offsetTop - $("passage").offsetTop - 100;
}

function drawCurrent(row) {
  const measure = review.job === "audit" ? "score" : "risk";
  $("about").replaceChildren(element("span", row.kind, "tag"), ` ${measure} ${row.score} · id ${row.id}`);
  const picture = row.picture ?? row.file;
  $("picture").hidden = !picture;
  $("picture").className = row.pixelated ? "pixelated" : "";
  if (picture) $("picture").src = picture;
  $("question").textContent = isQa ? row.text : "";
  $("passage").scrollTop = 0;
  drawPassage(row);
  showLine("given", "Given", "given" in row, nameOf(row.given));
  showLine("suggested", review.job === "audit" ? "Suggested" : "Predicted", "suggested" in row, nameOf(row.suggested));
  $("accept").hidden = !("suggested" in row);
  $("reason").textContent = row.reason ?? "";
  $("decision").textContent = verdict(row);
}

function draw() {
  const shown = review.count > rows.length ? `the first ${number(rows.length)} of ${number(review.count)}` : number(rows.length);
  $("progress").textContent = `${number(decisions.size)} decided, of ${shown}`;
  $("correction").hidden = true;
  $("empty").hidden = view.length > 0;
  document.querySelector("main").hidden = !view.length;
  if (!view.length) return;
  drawCurrent(view[cursor]);
  const first = cursor - (cursor % PAGE);
  const items = view.slice(first, first + PAGE).map((row, offset) => {
    const item = document.createElement("li");
    const change = "given" in row && row.kind !== "fine" ? `${nameOf(row.given)} → ` : "";
    const last = verdict(row) ? element("span", verdict(row), "right") : element("span", change + nameOf(row.suggested));
    item.append(element("span", row.score.toFixed(3)), element("span", (row.text ?? row.id).slice(0, 150)), last);
    if (first + offset === cursor) item.setAttribute("aria-current", "true");
    item.onclick = () => move(first + offset - cursor);
    return item;
  });
  $("rows").replaceChildren(...items);
  $("place").textContent = `${number(cursor + 1)} of ${number(view.length)}`;
}

// Correcting.
function correct() {
  const selection = getSelection();
  const text = selection.toString().trim();
  if (isQa && text && [selection.anchorNode, selection.focusNode].every((node) => $("passage").contains(node))) {
    const [marked, before] = [selection.getRangeAt(0), new Range()];
    before.setStart($("passage"), 0);
    before.setEnd(marked.startContainer, marked.startOffset);
    const spaces = marked.toString().length - marked.toString().trimStart().length;
    return decide("correct", marked.toString().trim(), Array.from(before.toString()).length + spaces);
  }
  $("correction").hidden = false;
  $("label").value = "";
  $("label").focus();
}

// The one class that the text spells, or else starts, or else is part of.
function findClass(text) {
  const wanted = text.toLowerCase();
  for (const fits of [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)]) {
    const found = classes.filter((known) => [known.name, known.label].some((name) => fits(name.toLowerCase())));
    if (found.length) return found.length === 1 ? classes.indexOf(found[0]) : undefined;
  }
}

$("correction").onsubmit = (event) => {
  event.preventDefault();
  const text = $("label").value.trim();
  if (!text) return;
  const value = classes ? findClass(text) : text;
  const passage = review.contexts[view[cursor].context];
  const isAbsent = isQa && !passage.toLowerCase().includes(text.toLowerCase());
  if (value === undefined || isAbsent) {
    $("label").setCustomValidity(isQa ? "That is not in the passage." : "That names no class, or several.");
    return $("label").reportValidity();
  }
  $("label").blur();
  decide("correct", value);
};
$("label").oninput = () => $("label").setCustomValidity("");

const ACTIONS = {
  accept: ["a", (row) => "suggested" in row && decide("accept", row.suggested, row.span?.[0])],
  keep: ["g", (row) => "given" in row && decide("correct", row.given)],
  correct: ["c", correct],
  none: ["n", () => isQa && decide("correct", [])],
  skip: ["s", () => decide("skip")],
  remove: ["r", () => decide("remove")],
  undo: ["u", undo],
  export: ["e", exportDecisions],
  next: ["PageDown", () => move(PAGE)],
  previous: ["PageUp", () => move(-PAGE)],
};
const KEYS = new Map([
  ...Object.values(ACTIONS),
  ...["j", "ArrowDown"].map((key) => [key, () => move(1)]),
  ...["k", "ArrowUp"].map((key) => [key, () => move(-1)]),
  ["/", () => $("search").select()],
]);
if (classes?.length <= 10) {
  classes.forEach((_, place) => KEYS.set(String(place), () => decide("correct", place)));
  $("hint").append(...classes.flatMap((known, place) => [element("kbd", place), known.name === String(place) ? " " : ` ${known.name} `]));
} else if (isQa) {
  $("hint").textContent = "To correct an answer, select it in the passage and press c.";
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target === $("search"))) event.target.blur();
  } else if (KEYS.has(event.key)) {
    event.preventDefault();
    KEYS.get(event.key)(view[cursor] ?? {});
  }
});
for (const [id, [, act]] of Object.entries(ACTIONS)) $(id).onclick = () => act(view[cursor] ?? {});
$("correct").onmousedown = (event) => event.preventDefault(); // or the selected answer would be lost
for (const id of ["kind", "status", "sort"]) {
  $(id).onchange = () => {
    $(id).blur();
    refilter();
  };
}
$("search").oninput = refilter;
$("import").onclick = () => $("file").click();
$("file").onchange = importDecisions;
addEventListener("storage", () => {
  loadDecisions();
  draw();
});

for (const kind of new Set(rows.map((row) => row.kind))) $("kind").add(new Option(kind));
for (const known of classes ?? []) $("classes").append(new Option(known.name));
loadDecisions();
refilter();
move(Math.max(0, view.findIndex((row) => !decisions.has(row.id))));
