// The rows that pass the filters, in the chosen order. Only one page of them is ever in the document.
const pageSize = () => (isGrid ? 48 : 20);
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
  pair: (a, b) => (a.kind === "fine") - (b.kind === "fine") || collator.compare(changeOf(a), changeOf(b)),
};
const sorted = { place: rows };
const lowerContexts = review.contexts.map((context) => context.toLowerCase());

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
  if (isGrid) view = groupedWithinPages(view);
  chosen.clear();
  goTo(0);
}

// Past the last row, the last page stays.
const pageStart = (place) => Math.floor(Math.max(0, Math.min(place, view.length - 1)) / pageSize()) * pageSize();

function goTo(place) {
  if (pageStart(place) !== pageStart(cursor)) chosen.clear();
  const earlier = cursor;
  cursor = place;
  closeForm();
  draw();
  if (place !== earlier) showCurrent();
}

function showCurrent() {
  const shown = isGrid ? $("grid").querySelector("[aria-current]") : $("about");
  shown?.scrollIntoView({ block: "nearest" });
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

function verdictOrChange(row) {
  if (!verdict(row)) return element("span", changeOf(row));
  return element("span", verdict(row), ["conflict", "wrong"].includes(statusOf(row)) ? "wrong" : "right");
}

function drawList(page, first) {
  const items = page.map((row, offset) => {
    const item = document.createElement("li");
    item.append(element("span", row.score.toFixed(3)), element("span", (row.text ?? row.cells?.join(" · ") ?? row.id).slice(0, 150)), verdictOrChange(row));
    if (first + offset === cursor) item.setAttribute("aria-current", "true");
    item.onclick = () => {
      goTo(first + offset);
      showCurrent();
    };
    return item;
  });
  $("rows").replaceChildren(...items);
}

function draw() {
  drawProgress();
  $("empty").hidden = view.length > 0;
  $("work").hidden = !view.length;
  $("work").className = isGrid ? "as-grid" : "";
  const row = view[cursor];
  [$("current").hidden, $("end").hidden] = [!row || isGrid, Boolean(row)];
  [$("rows").hidden, $("grid").hidden] = [isGrid, !isGrid];
  // Drawing the same input again would drop a selection in its passage.
  if (row && row !== drawnRow) drawInput(row);
  drawnRow = row;
  tell("conflict");
  if (row) drawDecision(row);
  else $("left").textContent = counted(view.filter((other) => !decisionOn(other.id)).length, "undecided row");
  const first = pageStart(cursor);
  (isGrid ? drawGrid : drawList)(view.slice(first, first + pageSize()), first);
  drawChoice();
  $("place").textContent = `${number(Math.min(cursor + 1, view.length))} of ${number(view.length)}`;
}
