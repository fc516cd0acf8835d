// What the keys and buttons do, and starting the page.
function recordFor(row, decision, value, start) {
  const record = { decision, ...provenance(row), ...(value === undefined ? {} : labelling(value)) };
  if (start !== undefined) record.answer_start = start;
  if ("given" in row) record.given = givenLabels(row)[0];
  else if (severalLabels) record.prediction = `[${namesOf(row.suggested).map((name) => JSON.stringify(name)).join(", ")}]`;
  else if ("suggested" in row) record.prediction = nameOf(row.suggested);
  return record;
}

function commit(row, record) {
  const earlier = decisionOn(row.id);
  change([[row.id, record]]);
  const isReplaced = isSettled(earlier) && !earlier.rivals && inWords(earlier) !== inWords(record);
  tell("message", ...(isReplaced ? [`The id ${row.id} was “${inWords(earlier)}”. Undo brings that back.`] : []));
  // Someone who works through undecided rows is never led onto a decided one.
  goTo(earlier ? cursor + 1 : nextUndecided(cursor + 1));
}

const decide = (row, ...what) => commit(row, recordFor(row, ...what));

function skip(row) {
  if (decisionOn(row.id)) goTo(cursor + 1);
  else decide(row, "skip");
}

function settle(row, place) {
  const { rivals, ...mine } = decisionOn(row.id) ?? {};
  if (rivals) commit(row, { ...[mine, ...rivals][place], ...provenance(row) });
}

function undo() {
  const { undone, left } = takeBack();
  const said = undone.length > 1 ? [`Took back ${counted(undone.length, "decision")}. `] : [];
  if (left.length) said.push(`Not undone, as another tab has decided since: ${left.slice(0, NAMED_IN_A_MESSAGE).join(", ")}.`);
  tell("message", ...said);
  const place = undone.length === 1 ? view.indexOf(rowsById.get(undone[0])) : -1;
  goTo(place < 0 ? cursor : place);
}

// By the id of its button: a key, and what it does to the current row.
const ON_A_ROW = {
  accept: ["a", (row) => "suggested" in row && decide(row, "accept", row.suggested, row.span?.[0])],
  wrong: ["w", (row) => takesVerdicts && decide(row, "wrong")],
  keep: ["g", (row) => "given" in row && decide(row, "correct", row.given)],
  correct: ["c", correct],
  none: ["n", (row) => (hasAnswers || severalLabels) && decide(row, "correct", [])],
  skip: ["s", skip],
  remove: ["r", (row) => decide(row, "remove")],
};
const onCurrentRow = (act) => () => view[cursor] && act(view[cursor]);
const ACTIONS = {
  ...Object.fromEntries(Object.entries(ON_A_ROW).map(([id, [key, act]]) => [id, [key, onCurrentRow(act)]])),
  undo: ["u", undo],
  export: ["e", exportDecisions],
  next: ["PageDown", () => move(PAGE)],
  previous: ["PageUp", () => move(-PAGE)],
};
const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const MAY_BE_HELD = [...Object.keys(STEPS), "PageDown", "PageUp"];
const KEYS = new Map([
  ...Object.values(ACTIONS),
  ...Object.entries(STEPS).map(([key, steps]) => [key, () => move(steps)]),
  ["m", onCurrentRow((row) => settle(row, 0))],
  ["t", onCurrentRow((row) => settle(row, 1))],
  ["/", () => $("search").select()],
  ["Escape", closeForm],
]);
digitKeys().forEach((digit, place) => {
  const button = element("button", classes[place].name);
  button.onclick = onCurrentRow((row) => (severalLabels ? pickClass(place) : decide(row, "correct", place)));
  if (digit) KEYS.set(digit, button.onclick);
  if (digit === classes[place].name) button.replaceChildren(element("kbd", digit));
  else if (digit) button.append(" ", element("kbd", digit));
  $("classes").append(button);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  // A held Enter would pick a match and save it; held on a button, it would press it again and again.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.target === $("label")) {
    if (event.key === "Escape") closeForm();
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      chooseMatch(STEPS[event.key]);
    }
  } else if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target === $("search"))) event.target.blur();
  } else if (KEYS.has(event.key)) {
    event.preventDefault();
    if (!event.repeat || MAY_BE_HELD.includes(event.key)) KEYS.get(event.key)();
  }
});
for (const [id, [, act]] of Object.entries(ACTIONS)) $(id).onclick = act;
$("correct").onmousedown = (event) => event.preventDefault(); // or the selected answer would be lost
$("correction").onsubmit = submitCorrection;
$("label").oninput = listMatches;
for (const id of ["kind", "status", "sort"]) {
  $(id).onchange = () => {
    $(id).blur();
    refilter();
  };
}
$("search").oninput = refilter;
$("import").onclick = () => $("file").click();
$("file").onchange = importChosenFile;

// An import in another tab comes as one event for each decision.
let redrawing;
addEventListener("storage", (event) => {
  if (event.key === null || event.storageArea !== localStorage) return;
  withStorage(() => remember(event.key, event.newValue));
  redrawing ??= setTimeout(() => {
    redrawing = undefined;
    inherit();
    draw();
  });
});

for (const kind of new Set(rows.map((row) => row.kind))) $("kind").add(new Option(kind));
loadDecisions();
refilter();
goTo(nextUndecided(0));
