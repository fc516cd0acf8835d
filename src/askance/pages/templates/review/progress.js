// How far the review has come, and whether going on is worth it.
const [RECENT, WORTH_A_LOOK] = [20, 10];
const sample = rows.filter((row) => row.draw);
const goal = rows.slice(0, Number($("data").dataset.goal));

// Whether a decision says that the given label, or else the prediction, was wrong.
function showsFault(row, record) {
  if (!("label" in record)) return true;
  if (!("given" in row)) return record.decision !== "accept" && inWords(record) !== inWords(labelling(row.suggested));
  return inWords(record) !== inWords(labelling(row.given));
}

function drawRecent(decided) {
  const isJudged = ([id, record]) => isSettled(record) && !record.rivals && rowsById.has(id) && "suggested" in rowsById.get(id);
  const recent = [...decided].filter(isJudged).sort(([, a], [, b]) => (a.time ?? 0) - (b.time ?? 0)).slice(-RECENT);
  const wrong = recent.filter(([id, record]) => showsFault(rowsById.get(id), record)).length;
  // A sample for an accuracy must be finished, however few of it are wrong.
  const isSpent = recent.length === RECENT && wrong * WORTH_A_LOOK < RECENT && !sample.length;
  const said = `Really wrong: ${wrong} of the last ${recent.length}.${isSpent ? " You can stop here." : ""}`;
  $("recent").textContent = recent.length ? said : "";
}

function drawProgress() {
  const shown = review.count > rows.length ? `the first ${number(rows.length)} of ${number(review.count)}` : number(rows.length);
  const decided = new Map([...inherited, ...own]);
  const all = [...decided.values()];
  const conflicts = all.filter((record) => record.rivals).length;
  $("progress").textContent = `${number(all.length)} decided, of ${shown}${conflicts ? `; ${counted(conflicts, "conflict")} to settle` : ""}`;
  $("undo").disabled = !undoable.length;
  const done = goal.filter((row) => decided.has(row.id)).length;
  Object.assign($("meter"), { max: goal.length, value: done });
  $("goal").textContent = `${number(done)} of the first ${number(goal.length)} done.`;
  drawRecent(decided);
  if (!sample.length) return;
  const records = sample.map((row) => decisionOn(row.id));
  const labelled = records.filter((record) => record && ("label" in record || record.decision === "wrong") && !record.rivals).length;
  const isFinished = records.every((record) => record && !record.rivals);
  const share = `${number(labelled)} of ${number(sample.length)} selected inputs are labelled`;
  tell("sample", isFinished ? `The sample is finished: ${share}. Export the decisions, and pass them as --labelled.` : `${share}.`);
  $("sample").className = isFinished ? "right" : "faint";
}
