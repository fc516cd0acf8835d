"use strict";
// The run's rows and classes, and what a decision says. Users' text enters the page only as text.
const FORMAT_VERSION = 1;
const PROVENANCE = ["draw", "stratum", "stratum_size", "inclusion_probability"];
const $ = (id) => document.getElementById(id);
const review = JSON.parse($("data").textContent);
const { rows, classes } = review;
const [marksSpans, isGenerative, severalLabels, takesNumber] = ["marksSpans", "isGenerative", "severalLabels", "takesNumber"].map((trait) => trait in $("data").dataset);
const hasAnswers = marksSpans || isGenerative;
const takesVerdicts = isGenerative && review.job !== "audit";
const NOTHING = severalLabels ? "no label" : "no answer";
const rowsById = new Map(rows.map((row) => [row.id, row]));
const classesBy = (key) => new Map((classes ?? []).map((known) => [known[key].toLowerCase(), known]));
const [classesByLabel, classesByName] = ["label", "name"].map(classesBy);

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const without = (record, keys) => Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function tell(id, ...content) {
  $(id).replaceChildren(...content);
  $(id).hidden = !content.length;
}

// In a row, a class is its number in `classes`, and an answer is its text. Either may come in a list.
const namesOf = (value) => [value ?? []].flat().map((part) => (classes ? classes[part]?.name : part));
const nameOf = (value) => namesOf(value).join(" · ");

// A float32 is saved with digits that mean nothing.
const shownAs = (value) => (takesNumber ? nameOf(value).replace(/\d+\.\d{7,}/g, (digits) => Number(Number(digits).toPrecision(7))) : nameOf(value));
// A ranking's "unlabelled" rows are those that no earlier round has judged.
const kindInWords = (kind) => (kind === "unlabelled" ? "not reviewed" : kind.replaceAll("_", " "));
const suggestsNoChange = (row) => "given" in row && String(row.given) === String(row.suggested);
const changeOf = (row) => ("given" in row && !suggestsNoChange(row) ? `${shownAs(row.given) || NOTHING} → ` : "") + shownAs(row.suggested);

// A decision holds a class as the data spells it, and its name too, since "3" could be either.
function labelling(value) {
  if (severalLabels) return { label: value.map((place) => classes[place].label) };
  if (classes) return { label: classes[value].label, class_name: classes[value].name };
  return { label: hasAnswers ? [value].flat().filter(Boolean) : value };
}

function classOf(record) {
  const label = String(record.label).toLowerCase();
  const meant = [classesByLabel.get(label), classesByName.get(label)].filter(Boolean);
  return meant.find((known) => known.name === record.class_name) ?? meant[0];
}

// Each class of a record that lists several; undefined for a label that names none.
const classesOf = (record) => [record.label].flat().map((label) => classOf({ label }));

const givenLabels = (row) => [labelling(row.given).label].flat();
const isSettled = (record) => Boolean(record) && record.decision !== "skip";

function inWords(record) {
  // Runs on the same questions share their decisions, so a rejection names the answer that it is of.
  if (record.decision === "wrong" && !("label" in record)) return `✗ ${record.prediction || NOTHING}`;
  if (!("label" in record)) return record.decision === "remove" ? "removed" : "skipped";
  if (severalLabels) return `✓ ${classesOf(record).map((known) => known?.name).sort().join(" · ") || NOTHING}`;
  return `✓ ${classOf(record)?.name ?? ([record.label].flat().sort().join(" · ") || NOTHING)}`;
}

function provenance(row) {
  return row.draw ? Object.fromEntries(PROVENANCE.map((name) => [name, row[name]])) : {};
}

// An export lists a sample's undecided rows as skips, which say nothing of the row.
const isPlaceholder = (record) => record.decision === "skip" && !["given", "prediction", "time"].some((key) => key in record);
