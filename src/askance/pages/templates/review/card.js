// The card that shows the current row.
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
  $("about").replaceChildren(element("span", kindInWords(row.kind), "tag"), ` ${measure} ${row.score} · id ${row.id}`);
  tell("picture", ...(row.picture ? [enlargeable(row)] : []));
  tell("examples", ...sureExamples(row));
  $("question").textContent = "context" in row ? row.text : "";
  $("passage").scrollTop = 0;
  drawPassage(row);
  drawCells(row);
  tell("second", ...("text_pair" in row ? [row.text_pair] : []));
  showLine("given", "Given", "given" in row, shownAs(row.given));
  showLine("suggested", review.job === "audit" ? "Suggested" : "Predicted", "suggested" in row && !suggestsNoChange(row), shownAs(row.suggested));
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
