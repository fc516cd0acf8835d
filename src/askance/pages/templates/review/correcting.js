// Giving the right label: by a digit, by typing, or by selecting an answer in its passage.
const SHOWN_MATCHES = 50;
// Scripts that put no spaces between words have no word boundary to widen a selection to.
const IN_A_WORD = /^(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー])[\p{L}\p{N}\p{M}]$/u;
const hasNumbersAsNames = (classes ?? []).some((known) => /^[-+]?\d/.test(known.name));
let matches = [];
let chosenMatch = -1;
// What was decided on the row when the form opened.
let decisionWhenOpened;
// Where a row takes several labels, the places of those in the open form.
let picked = [];

// Returns each class's digit key, or undefined. A digit never picks a class that is named by another.
function digitKeys() {
  if (!classes || classes.length > 10) return [];
  let digits = classes.map((_, place) => String(place));
  if (hasNumbersAsNames) digits = classes.map((known) => /^\d(?:\.0)?(?![\d.,])/.exec(known.name)?.[0][0]);
  else if (classes.every((known) => /^\d$/.test(known.label))) digits = classes.map((known) => known.label);
  return digits.map((digit) => (digits.indexOf(digit) === digits.lastIndexOf(digit) ? digit : undefined));
}

// Returns the selected part of the passage as whole words, and where it starts; or undefined.
function selectedAnswer(row) {
  const selection = getSelection();
  if (!hasAnswers || !("context" in row) || selection.isCollapsed || !selection.containsNode($("passage"), true)) return undefined;
  const [marked, letters] = [selection.getRangeAt(0), Array.from(review.contexts[row.context])];
  const offset = (node, place, outside) => {
    if (!$("passage").contains(node)) return outside;
    const before = new Range();
    before.setStart($("passage"), 0);
    before.setEnd(node, place);
    return Array.from(before.toString()).length;
  };
  let start = offset(marked.startContainer, marked.startOffset, 0);
  let end = offset(marked.endContainer, marked.endOffset, letters.length);
  while (start < end && !letters[start].trim()) start++;
  while (start < end && !letters[end - 1].trim()) end--;
  if (start === end) return undefined;
  const cutsAWord = (place) => IN_A_WORD.test(letters[place - 1] ?? "") && IN_A_WORD.test(letters[place] ?? "");
  while (cutsAWord(start)) start--;
  while (cutsAWord(end)) end++;
  return [letters.slice(start, end).join(""), start];
}

function correct(row) {
  const answer = selectedAnswer(row);
  if (answer) return decide(row, "correct", ...answer);
  decisionWhenOpened = decisionOn(row.id);
  $("correction").hidden = false;
  $("label").value = "";
  if (severalLabels) {
    const decided = decisionWhenOpened?.label && classesOf(decisionWhenOpened).map((known) => classes.indexOf(known));
    showPicked(decided ?? row.suggested);
  }
  listMatches();
  $("label").focus();
}

function showPicked(places) {
  picked = places;
  const buttons = picked.map((place) => {
    const button = element("button", `${classes[place].name} ✕`);
    [button.type, button.onclick] = ["button", () => pickClass(place)];
    return button;
  });
  tell("picked", ...(buttons.length ? buttons : [element("span", NOTHING, "faint")]));
}

// Saves a class; or, where a row takes several, adds it to the form or drops it.
function pickClass(place) {
  if (!severalLabels) return saveCorrection(place);
  if ($("correction").hidden) correct(target());
  showPicked(picked.includes(place) ? picked.filter((other) => other !== place) : [...picked, place].sort((a, b) => a - b));
  $("label").value = "";
  listMatches();
  $("label").focus();
}

function closeForm() {
  $("label").blur();
  $("correction").hidden = true;
}

// Returns the classes that have the text in a name or synonym, the closest first.
function matchingClasses(text) {
  const wanted = text.toLowerCase();
  const spaced = (words) => ` ${words.replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
  const closeness = (word) => {
    const tests = [word === wanted, spaced(word).includes(spaced(wanted)), word.startsWith(wanted), word.includes(wanted)];
    return tests.includes(true) ? tests.indexOf(true) : Infinity;
  };
  const words = (known) => [known.name, ...(known.synonyms ?? []), ...(hasNumbersAsNames ? [] : [known.label])];
  const scored = classes.map((known) => [Math.min(...words(known).map((word) => closeness(word.toLowerCase()))), known]);
  return scored.filter(([score]) => score < Infinity).sort((a, b) => a[0] - b[0]).map(([, known]) => known);
}

function listMatches() {
  $("label").setCustomValidity("");
  const text = $("label").value.trim();
  const all = classes && text ? matchingClasses(text) : (classes ?? []);
  [matches, chosenMatch] = [all.slice(0, SHOWN_MATCHES), -1];
  const items = matches.map((known) => {
    const item = document.createElement("li");
    const others = (known.synonyms ?? []).filter((word) => !known.name.includes(word)).join(", ");
    item.append(element("b", known.name), " ", element("span", [others, known.gloss].filter(Boolean).join(": "), "faint"));
    item.role = "option";
    item.onclick = () => pickClass(classes.indexOf(known));
    return item;
  });
  const more = all.length > matches.length ? [element("li", `Type more to narrow ${number(all.length)} classes down.`, "faint")] : [];
  tell("matches", ...items, ...more);
}

function chooseMatch(steps) {
  chosenMatch = Math.max(0, Math.min(matches.length - 1, chosenMatch + steps));
  [...$("matches").children].forEach((item, place) => (item.ariaSelected = String(place === chosenMatch)));
  $("matches").children[chosenMatch]?.scrollIntoView({ block: "nearest" });
}

function saveCorrection(value) {
  if (chosen.size) return decideAll(() => ["correct", value]);
  const row = view[cursor];
  const [now, record] = [decisionOn(row.id), recordFor(row, "correct", value)];
  if (!isSettled(now) || JSON.stringify(now) === JSON.stringify(decisionWhenOpened)) return commit(row, record);
  // Another tab decided this row while the form was open, so a person settles which holds.
  const joined = withOpinion({ source: "another tab", ...now }, record);
  if (!joined) return commit(row, record);
  change([[row.id, joined]]);
  goTo(cursor);
}

function refuse(message) {
  $("label").setCustomValidity(message);
  $("label").reportValidity();
}

// Enter saves only a class that was spelled in full, or picked from the list.
function submitCorrection(event) {
  event.preventDefault();
  const text = $("label").value.trim();
  if (severalLabels && !text && chosenMatch < 0) {
    saveCorrection(picked);
  } else if (classes) {
    const spelled = classesByName.get(text.toLowerCase()) ?? (hasNumbersAsNames ? undefined : classesByLabel.get(text.toLowerCase()));
    const known = matches[chosenMatch] ?? spelled;
    if (known) pickClass(classes.indexOf(known));
    else if (matches.length) chooseMatch(1);
    else refuse("That names no class.");
  } else if (marksSpans && !lowerContexts[view[cursor].context].replace(/\s+/g, " ").includes(text.toLowerCase().replace(/\s+/g, " "))) {
    refuse("That is not in the passage.");
  } else if (takesNumber && !(text && text.split(/\s+/).every((word) => Number.isFinite(Number(word))))) {
    refuse("Type a number, as 1234.5.");
  } else if (text) {
    saveCorrection(text);
  }
}
