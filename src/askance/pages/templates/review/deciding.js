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

// The row that a key is about: one of the selection, or else the current one.
const target = () => [...chosen][0] ?? view[cursor];

// Decides the selection as one step, or else the current row. `opinion` returns what `decide` takes after the row, or false.
function decideAll(opinion) {
  const said = (chosen.size ? [...chosen] : [view[cursor]]).map((row) => [row, opinion(row)]).filter(([, what]) => what);
  if (!chosen.size) return said.forEach(([row, what]) => decide(row, ...what));
  if (!said.length) return;
  const replaced = said.filter(([row]) => isSettled(decisionOn(row.id))).length;
  change(said.map(([row, what]) => [row.id, recordFor(row, ...what)]));
  tell("message", ...(replaced ? [`That replaced ${counted(replaced, "decision")}. Undo brings them back.`] : []));
  chosen.clear();
  goTo(nextUndecided(pageStart(cursor)));
}

function skip(row) {
  if (!chosen.size && decisionOn(row.id)) goTo(cursor + 1);
  else decideAll((each) => !decisionOn(each.id) && ["skip"]);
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
  accept: ["a", () => decideAll((row) => "suggested" in row && ["accept", row.suggested, row.span?.[0]])],
  wrong: ["w", () => decideAll(() => takesVerdicts && ["wrong"])],
  keep: ["g", () => decideAll((row) => "given" in row && ["correct", row.given])],
  correct: ["c", correct],
  none: ["n", () => decideAll(() => (hasAnswers || severalLabels) && ["correct", []])],
  skip: ["s", skip],
  remove: ["r", () => decideAll(() => ["remove"])],
};
const onCurrentRow = (act) => () => target() && act(target());
const ACTIONS = {
  ...Object.fromEntries(Object.entries(ON_A_ROW).map(([id, [key, act]]) => [id, [key, onCurrentRow(act)]])),
  undo: ["u", undo],
  export: ["e", exportDecisions],
  layout: ["v", switchLayout],
  all: ["*", () => toggleUndecided([...drawnTiles.keys()])],
  next: ["PageDown", () => move(pageSize())],
  previous: ["PageUp", () => move(-pageSize())],
};
const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const MAY_BE_HELD = [...Object.keys(STEPS), "PageDown", "PageUp"];
const KEYS = new Map([
  ...Object.values(ACTIONS),
  ...Object.entries(STEPS).map(([key, steps]) => [key, () => move(steps)]),
  ["m", onCurrentRow((row) => settle(row, 0))],
  ["t", onCurrentRow((row) => settle(row, 1))],
  ["x", () => view[cursor] && toggle([view[cursor]])],
  ["z", () => view[cursor]?.picture && enlarge(view[cursor])],
  ["/", () => $("search").select()],
  ["Escape", closeForm],
]);
digitKeys().forEach((digit, place) => {
  const button = element("button", classes[place].name);
  button.onclick = onCurrentRow(() => (severalLabels ? pickClass(place) : decideAll(() => ["correct", place])));
  if (digit) KEYS.set(digit, button.onclick);
  if (digit === classes[place].name) button.replaceChildren(element("kbd", digit, "name"));
  else if (digit) button.append(" ", element("kbd", digit));
  $("classes").append(button);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("zoom").open) return;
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
$("zoom").onclick = () => $("zoom").close();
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

for (const kind of new Set(rows.map((row) => row.kind))) $("kind").add(new Option(kindInWords(kind), kind));
$("layout").hidden = !hasPictures;
loadDecisions();
refilter();
goTo(nextUndecided(0));
