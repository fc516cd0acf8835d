// The rows that pass the filters, in the chosen order. Only one page of them is ever in the document.
const PAGE = 20;
let view = rows;
// Past the last row, at view.length, no key decides anything.
let cursor = 0;
let drawnRow;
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
const sample = rows.filter((row) => row.draw);

function mentions(row, word) {
  row.words ??= [row.id, row.text, row.text_pair, ...(row.cells ?? []), nameOf(row.given), nameOf(row.suggested)].join("\n").toLowerCase();
  return row.words.includes(word) || lowerContexts[row.context]?.includes(word);
}

function statusOf(row) {
  const record = decisionOn(row.id);
  return record?.rivals ? "conflict" : (record?.decision ?? "undecided");
}

// The first undecided row from `start` on; with none, the place past the last row.
function nextUndecided(start) {
  while (start < view.length && decisionOn(view[start].id)) start++;
  return start;
}

function refilter() {
  const [kind, status, order] = ["kind", "status", "sort"].map((id) => $(id).value);
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  sorted[order] ??= [...rows].sort(ORDERS[order]);
  view = sorted[order].filter(
    (row) => (!kind || row.kind === kind) && (!status || statusOf(row) === status) && words.every((word) => mentions(row, word)),
  );
  goTo(0);
}

function goTo(place) {
  cursor = place;
  closeForm();
  draw();
}

function move(steps) {
  if (cursor < view.length || steps < 0) goTo(Math.max(0, Math.min(view.length - 1, cursor + steps)));
}

function conflictsButton() {
  const button = element("button", "Settle the conflicts");
  button.onclick = () => {
    [$("search").value, $("kind").value, $("status").value] = ["", "", "conflict"];
    button.blur();
    refilter();
  };
  return button;
}

function verdict(row) {
  const record = decisionOn(row.id);
  if (!record) return "";
  return record.rivals ? `conflict: ${[record, ...record.rivals].map(inWords).join(" or ")}` : inWords(record);
}

function showLine(id, title, present, text) {
  $(id).hidden = !present;
  $(id).replaceChildren(`${title}: `, element("b", text || NOTHING));
}

function drawPassage(row) {
  if (!("context" in row)) return $("passage").replaceChildren(row.text ?? "");
  const letters = Array.from(review.contexts[row.context]); // spans count code points
  const [start, end] = row.span ?? [0, 0];
  const mark = element("mark", letters.slice(start, end).join(""));
  const [before, after] = [letters.slice(0, start), letters.slice(end)].map((part) => part.join(""));
  $("passage").replaceChildren(before, end ? mark : "", after);
  if (end) $("passage").scrollTop = mark.offsetTop - $("passage").offsetTop - 100;
}

function drawCells(row) {
  const cells = (row.cells ?? []).map((text, place) => {
    const [cell, value, mark] = [element("div", "", row.marks[place] ? "unusual" : ""), element("dd", text || "–"), row.marks[place]];
    if (mark) value.append(" ", element("small", mark));
    cell.append(element("dt", review.columns[place]), value);
    return cell;
  });
  tell("cells", ...cells);
}

function drawInput(row) {
  const measure = review.job === "audit" ? "score" : "risk";
  $("about").replaceChildren(element("span", row.kind, "tag"), ` ${measure} ${row.score} · id ${row.id}`);
  const picture = row.picture ?? row.file;
  $("picture").hidden = !picture;
  $("picture").className = row.pixelated ? "pixelated" : "";
  if (picture) $("picture").src = picture;
  $("question").textContent = "context" in row ? row.text : "";
  $("passage").scrollTop = 0;
  drawPassage(row);
  drawCells(row);
  tell("second", ...("text_pair" in row ? [row.text_pair] : []));
  showLine("given", "Given", "given" in row, nameOf(row.given));
  showLine("suggested", review.job === "audit" ? "Suggested" : "Predicted", "suggested" in row, nameOf(row.suggested));
  $("accept").hidden = !("suggested" in row);
  $("reason").textContent = row.reason ?? "";
}

function drawDecision(row) {
  const record = decisionOn(row.id);
  const opinions = record?.rivals ? [record, ...record.rivals] : [];
  const buttons = opinions.map((opinion, place) => {
    const button = element("button", `${inWords(opinion)} (${opinion.source ? `from ${opinion.source}` : "yours"}) `);
    if (place < 2) button.append(element("kbd", place ? "t" : "m"));
    button.onclick = () => settle(row, place);
    return button;
  });
  tell("conflict", ...(buttons.length ? ["These decisions conflict. Keep one:", ...buttons] : []));
  $("decision").className = record?.decision === "wrong" ? "wrong" : "right";
  $("decision").textContent = buttons.length ? "" : verdict(row);
}

function drawProgress() {
  const shown = review.count > rows.length ? `the first ${number(rows.length)} of ${number(review.count)}` : number(rows.length);
  const all = [...new Map([...inherited, ...own]).values()];
  const conflicts = all.filter((record) => record.rivals).length;
  $("progress").textContent = `${number(all.length)} decided, of ${shown}${conflicts ? `; ${counted(conflicts, "conflict")} to settle` : ""}`;
  $("undo").disabled = !undoable.length;
  if (!sample.length) return;
  const records = sample.map((row) => decisionOn(row.id));
  const labelled = records.filter((record) => record && ("label" in record || record.decision === "wrong") && !record.rivals).length;
  const isFinished = records.every((record) => record && !record.rivals);
  const share = `${number(labelled)} of ${number(sample.length)} selected inputs are labelled`;
  tell("sample", isFinished ? `The sample is finished: ${share}. Export the decisions, and pass them as --labelled.` : `${share}.`);
  $("sample").className = isFinished ? "right" : "faint";
}

function drawList() {
  const place = Math.min(cursor, view.length - 1);
  const first = place - (place % PAGE);
  const items = view.slice(first, first + PAGE).map((row, offset) => {
    const item = document.createElement("li");
    const change = "given" in row && row.kind !== "fine" ? `${nameOf(row.given)} → ` : "";
    const tone = ["conflict", "wrong"].includes(statusOf(row)) ? "wrong" : "right";
    const last = verdict(row) ? element("span", verdict(row), tone) : element("span", change + nameOf(row.suggested));
    item.append(element("span", row.score.toFixed(3)), element("span", (row.text ?? row.cells?.join(" · ") ?? row.id).slice(0, 150)), last);
    if (first + offset === cursor) item.setAttribute("aria-current", "true");
    item.onclick = () => goTo(first + offset);
    return item;
  });
  $("rows").replaceChildren(...items);
  $("place").textContent = `${number(place + 1)} of ${number(view.length)}`;
}

function draw() {
  drawProgress();
  $("empty").hidden = view.length > 0;
  document.querySelector("main").hidden = !view.length;
  const row = view[cursor];
  [$("current").hidden, $("end").hidden] = [!row, Boolean(row)];
  // Drawing the same input again would drop a selection in its passage.
  if (row && row !== drawnRow) drawInput(row);
  drawnRow = row;
  if (row) drawDecision(row);
  else $("left").textContent = counted(view.filter((other) => !decisionOn(other.id)).length, "undecided row");
  if (view.length) drawList();
}
