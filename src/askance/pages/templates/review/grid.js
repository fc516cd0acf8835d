// Pictures in a grid, grouped by their classes, and the selection that a decision then applies to.
const LAYOUT_KEY = "askance.layout";
const hasPictures = rows.some((row) => row.picture);
// A chart is too small to judge in a grid.
let isGrid = hasPictures && !rows[0].is_chart;
if (isGrid) withStorage(() => (isGrid = sessionStorage.getItem(LAYOUT_KEY) !== "one"));
// Only ever rows of the page that is shown, so that nothing is decided unseen.
const chosen = new Set();
let drawnTiles = new Map();

const pairOf = (row) => `${row.given}/${row.suggested}`;

function groupsOf(page) {
  const groups = new Map(page.map((row) => [classes ? pairOf(row) : "", []]));
  for (const row of page) groups.get(classes ? pairOf(row) : "").push(row);
  return [...groups.values()];
}

// Each page keeps its rows, so the most suspect still come first.
function groupedWithinPages(listed) {
  const starts = Array.from({ length: Math.ceil(listed.length / pageSize()) }, (_, page) => page * pageSize());
  return starts.flatMap((start) => groupsOf(listed.slice(start, start + pageSize())).flat());
}

function switchLayout() {
  if (!hasPictures) return;
  const row = view[cursor];
  isGrid = !isGrid;
  withStorage(() => sessionStorage.setItem(LAYOUT_KEY, isGrid ? "grid" : "one"));
  refilter();
  goTo(Math.max(0, view.indexOf(row)));
}

// Selects the rows; or, if all are selected, none of them.
function toggle(some) {
  if (!isGrid) return;
  const areChosen = some.every((row) => chosen.has(row));
  for (const row of some) chosen[areChosen ? "delete" : "add"](row);
  drawChoice();
}

const toggleUndecided = (some) => toggle(some.filter((row) => !decisionOn(row.id)));

function drawChoice() {
  for (const [row, button] of drawnTiles) button.ariaPressed = String(chosen.has(row));
  $("choice").hidden = !isGrid;
  $("chosen").textContent = chosen.size ? `Deciding ${number(chosen.size)} selected` : "Deciding the outlined one";
  $("layout").firstChild.textContent = isGrid ? "One by one " : "Grid ";
  $("accept").disabled = !("suggested" in (target() ?? {}));
}

function tileOf(row, isCurrent) {
  const [tile, pick, zoom] = [element("div", "", "shot"), element("button", "", "bare"), element("button", "⤢", "zoom")];
  pick.append(row.picture ? pictureOf(row, `Select the input ${row.id}`) : (row.text ?? row.id));
  pick.onclick = () => toggle([row]);
  [zoom.onclick, zoom.ariaLabel, zoom.hidden] = [() => enlarge(row), `Enlarge the input ${row.id}`, !row.picture];
  tile.append(pick, zoom, verdict(row) || !classes ? verdictOrChange(row) : element("span", row.score.toFixed(2), "faint"));
  if (isCurrent) tile.setAttribute("aria-current", "true");
  drawnTiles.set(row, pick);
  return tile;
}

function titleOf(row) {
  if (!("given" in row)) return `Predicted: ${nameOf(row.suggested) || NOTHING}`;
  const suggestion = suggestsNoChange(row) ? "" : `; suggested: ${nameOf(row.suggested) || NOTHING}`;
  return `Given: ${nameOf(row.given) || NOTHING}${suggestion}`;
}

function drawGrid(page) {
  drawnTiles = new Map();
  const groups = groupsOf(page).map((members) => {
    const [group, heading, tiles, all] = [element("div", "", "pair"), element("h2", classes ? titleOf(members[0]) : "Inputs"), element("div", "", "shots"), element("button", `Select ${members.length}`)];
    [all.onclick, all.hidden] = [() => toggleUndecided(members), members.length < 2];
    tiles.append(...members.map((row) => tileOf(row, row === view[cursor])));
    const [top, examples] = [element("div", "", "actions"), element("div", "", "examples")];
    top.append(heading, all);
    examples.append(...sureExamples(members[0]));
    group.append(top, examples, tiles);
    return group;
  });
  $("grid").replaceChildren(...groups);
}
