// decisions.json, out and in. docs/formats.md has the layout.
const DECISIONS = ["accept", "correct", "skip", "remove", ...(takesVerdicts ? ["wrong"] : [])];
const NAMED_IN_A_MESSAGE = 10;

function exportDecisions() {
  // An estimate of accuracy needs every row of its draw, judged or not.
  const listed = rows.filter((row) => row.draw || decisionOn(row.id));
  const records = [
    ...listed.map((row) => ({ id: row.id, decision: "skip", ...decisionOn(row.id), ...provenance(row), fingerprint: row.fingerprint })),
    ...[...own].filter(([id]) => !rowsById.has(id)).map(([id, record]) => ({ id, ...record })),
  ];
  const content = {
    format_version: FORMAT_VERSION,
    subject: review.subject,
    task: severalLabels || takesNumber || isGenerative ? review.task : undefined,
    decisions: records.map((record) => without(record, ["job", "time"])),
    outline: review.outline ?? undefined,
    sketch: review.sketch ?? undefined,
    labels_apart: review.labels_apart || undefined,
  };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 1)]));
  link.download = "decisions.json";
  link.click();
  const open = records.filter((record) => record.rivals).length;
  if (open) tell("message", `Exported with ${counted(open, "conflict")} unsettled. askance takes neither side of those. `, conflictsButton());
}

function readDecisions(text) {
  const content = JSON.parse(text);
  if (content?.format_version > FORMAT_VERSION) throw new Error("it is from a newer askance");
  if (!Array.isArray(content?.decisions) || !/^[0-9a-f]{16}$/.test(content.subject)) {
    throw new Error("it is not a review of these inputs");
  }
  const records = content.decisions.map((record) => ({ ...record, id: String(record?.id) }));
  return { ...content, decisions: records.filter((record) => !isPlaceholder(record)) };
}

// Returns the row of each of a file's records, or undefined; or refuses a file of other data.
function rowsFor({ subject, decisions: records, outline, sketch }) {
  const named = records.map((record) => rowsById.get(record.id));
  if (subject === review.subject) return named;
  // With no inputs to compare, as when only predictions were audited, the labels must all agree.
  const showsNothing = (text) => !text || text.startsWith("prediction:");
  const isBlind = showsNothing(rows[0].fingerprint) && records.every((record) => showsNothing(record.fingerprint));
  const fitsById = (record, place) => named[place] && "given" in record && isAboutThisLabel(record, named[place]);
  const found = findRows(records);
  if (isSameData(sketch, records, found)) return found;
  const hasSameRows = outline?.count === review.outline?.count;
  if (isBlind && hasSameRows && records.every((record, place) => fitsById(record, place) || (record.decision === "remove" && !named[place]))) return named;
  if (records.some((record) => record.fingerprint)) throw new Error("it is not a review of these inputs");
  throw new Error("it is not a review of these inputs as they are now. If it is of an earlier version of them, run askance on that version, import it there, and export it again");
}

// Returns why an opinion cannot be taken in, if so.
function faultOf(opinion, row, isSameSubject) {
  if (!DECISIONS.includes(opinion.decision)) return "no known decision";
  if (["accept", "correct"].includes(opinion.decision) && opinion.label == null) return "no label";
  if (!hasKnownClass(opinion)) return `the unknown class “${opinion.label}”`;
  if (row && !isSameSubject && !isAboutThisLabel(opinion, row)) return "a label that has changed since";
}

function importDecisions(text, source) {
  const content = readDecisions(text);
  const isSameSubject = content.subject === review.subject;
  const [changed, leftOut] = [new Map(), new Map()];
  const leaveOut = (fault, id) => leftOut.set(fault, (leftOut.get(fault) ?? new Set()).add(id));
  let known = 0;
  rowsFor(content).forEach((row, place) => {
    const { id: theirId, rivals, ...record } = content.decisions[place];
    const mayBeBeyondThePage = isSameSubject && review.count > rows.length;
    if (!row && !mayBeBeyondThePage) {
      const wasRemoved = !isSameSubject && record.decision === "remove";
      return wasRemoved ? known++ : leaveOut(isSameSubject ? "an unknown id" : "an input that is not on this page", theirId);
    }
    const id = row?.id ?? theirId;
    for (const opinion of [record, ...(Array.isArray(rivals) ? rivals : [])]) {
      const fault = faultOf(opinion ?? {}, row, isSameSubject);
      if (fault) {
        leaveOut(fault, theirId);
        continue;
      }
      const unwanted = [...(isSameSubject ? [] : PROVENANCE), ...(["skip", "remove"].includes(opinion.decision) ? ["label"] : [])];
      const theirs = { source, ...without(opinion, unwanted) };
      if (classes && "label" in theirs) {
        const places = severalLabels ? classesOf(theirs).map((known) => classes.indexOf(known)) : classes.indexOf(classOf(theirs));
        Object.assign(theirs, labelling(places));
      }
      const joined = withOpinion(changed.get(id) ?? decisionOn(id), theirs);
      if (joined) changed.set(id, joined);
      else known++;
    }
  });
  change(changed);
  const conflicts = [...changed.values()].filter((record) => record.rivals).length;
  const said = [`${number(changed.size - conflicts)} added, ${counted(conflicts, "conflict")}${known ? `, ${number(known)} known already` : ""}. `];
  for (const [fault, ids] of leftOut) {
    const more = ids.size > NAMED_IN_A_MESSAGE ? ` and ${number(ids.size - NAMED_IN_A_MESSAGE)} more` : "";
    said.push(`Left out ${number(ids.size)} with ${fault}: ${[...ids].slice(0, NAMED_IN_A_MESSAGE).join(", ")}${more}. `);
  }
  if (changed.size) said.push("Undo takes the import back. ");
  tell("message", ...said, ...(conflicts ? [conflictsButton()] : []));
}

async function importChosenFile() {
  const [file] = $("file").files;
  if (!file) return;
  try {
    const text = await file.text();
    tell("warning");
    importDecisions(text, file.name);
  } catch (error) {
    const cause = error instanceof SyntaxError ? "it is not a whole decisions.json" : error.message;
    tell("message");
    tell("warning", `That file cannot be imported: ${cause}.`);
  }
  $("file").value = "";
  $("import").blur();
  refilter();
  if ($("status").value === "") goTo(nextUndecided(0));
}
