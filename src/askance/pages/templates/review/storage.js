// Decisions in the browser's storage. Each has a key of its own, so saving is quick and tabs do not clash.
const ROOT = `askance.${FORMAT_VERSION}.`;
const UNDO_KEY = `askance.undo.${review.subject}`;
const sketchKey = (subject) => `askance.sketch.${subject}`;
const UNDO_STEPS = 500;
// By subject, then by id. A subject is one job on one version of the data.
const stored = new Map();
const own = new Map();
// By id: what was decided on the same rows in another version of the data.
let inherited = new Map();
let undoable = [];

const decisionOn = (id) => own.get(id) ?? inherited.get(id);

function withStorage(work) {
  try {
    work();
  } catch {
    tell("warning", "This browser cannot keep your decisions, so export them before you close the page.");
  }
}

function remember(key, text) {
  if (!key.startsWith(ROOT)) return;
  const dot = key.indexOf(".", ROOT.length);
  const [subject, id] = [key.slice(ROOT.length, dot), key.slice(dot + 1)];
  if (!stored.has(subject)) stored.set(subject, new Map());
  const record = JSON.parse(text);
  if (record && !isPlaceholder(record)) stored.get(subject).set(id, record);
  else stored.get(subject).delete(id);
}

function inherit() {
  inherited = new Map();
  for (const [subject, byId] of stored) {
    if (subject === review.subject) continue;
    const records = [...byId].map(([id, record]) => ({ ...record, id })).filter((record) => record.job === review.job);
    let sketch;
    withStorage(() => (sketch = JSON.parse(localStorage.getItem(sketchKey(subject)))));
    const found = findRows(records);
    if (!isSameData(sketch, records, found)) continue;
    found.forEach((row, place) => {
      const record = records[place];
      if (!row || !hasKnownClass(record) || !isAboutThisLabel(record, row)) return;
      const rival = inherited.get(row.id);
      const isBetter = !rival || (isSettled(record) === isSettled(rival) ? record.time > rival.time : isSettled(record));
      // A draw is of one set of inputs.
      if (isBetter) inherited.set(row.id, without(record, ["id", ...PROVENANCE]));
    });
  }
}

let isSketchSaved = false;

function save(id, record) {
  if (review.sketch && !isSketchSaved) withStorage(() => localStorage.setItem(sketchKey(review.subject), JSON.stringify(review.sketch)));
  isSketchSaved = true;
  const key = `${ROOT}${review.subject}.${id}`;
  if (record) own.set(id, record);
  else own.delete(id);
  withStorage(() => (record ? localStorage.setItem(key, JSON.stringify(record)) : localStorage.removeItem(key)));
}

// Adds what lets another version of the data find this decision.
function stamped(id, record, time = Date.now()) {
  return { ...record, fingerprint: rowsById.get(id)?.fingerprint ?? record.fingerprint, job: review.job, time };
}

function loadDecisions() {
  stored.set(review.subject, own);
  withStorage(() => {
    for (const key of Object.keys(localStorage)) withStorage(() => remember(key, localStorage.getItem(key)));
    undoable = JSON.parse(sessionStorage.getItem(UNDO_KEY)) ?? [];
  });
  for (const [id, record] of own) {
    const fingerprint = rowsById.get(id)?.fingerprint;
    if (fingerprint && record.fingerprint !== fingerprint) save(id, stamped(id, record, record.time ?? 0));
  }
  inherit();
}

// Each tab has its own steps to undo, which last until it is closed.
function keepUndoable() {
  undoable = undoable.slice(-UNDO_STEPS);
  try {
    sessionStorage.setItem(UNDO_KEY, JSON.stringify(undoable));
  } catch {
    // They last until a reload. Older ones must not come back in their place.
    withStorage(() => sessionStorage.removeItem(UNDO_KEY));
  }
}

// Saves records, given by id, as one step to undo.
function change(records) {
  const step = [...records].map(([id, record]) => ({ id, before: own.get(id), after: stamped(id, record) }));
  for (const { id, after } of step) save(id, after);
  if (step.length) undoable.push(step);
  keepUndoable();
}

// Takes back the last step, but for rows that have been decided again since. Returns both lists of ids.
function takeBack() {
  const [undone, left] = [[], []];
  const essence = (record) => JSON.stringify(record && without(record, ["fingerprint"]));
  for (const { id, before, after } of undoable.pop() ?? []) {
    const isUnchanged = essence(own.get(id)) === essence(after);
    if (isUnchanged) save(id, before);
    (isUnchanged ? undone : left).push(id);
  }
  keepUndoable();
  return { undone, left };
}

// Returns `mine` with `theirs` beside it as a rival, for a person to settle; or undefined if it adds nothing.
function withOpinion(mine, theirs) {
  if (!mine || (!isSettled(mine) && isSettled(theirs))) return theirs;
  const opinions = [mine, ...(mine.rivals ?? [])];
  if (!isSettled(theirs) || opinions.some((opinion) => inWords(opinion) === inWords(theirs))) return undefined;
  return { ...mine, rivals: [...opinions.slice(1), theirs] };
}
