"use strict";
// The run's rows and classes, and what a decision says. Users' text enters the page only as text.
const FORMAT_VERSION = 1;
const PROVENANCE = ["draw", "stratum", "stratum_size", "inclusion_probability"];
const $ = (id) => document.getElementById(id);
const review = JSON.parse($("data").textContent);
const { rows, classes } = review;
const marksSpans = "marksSpans" in $("data").dataset;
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

// In a row, a class is its number in `classes`, and an answer is its text.
const nameOf = (value) => (classes ? classes[value]?.name : [value ?? []].flat().join(" · "));

// A decision holds a class as the data spells it, and its name too, since "3" could be either.
function labelling(value) {
  if (classes) return { label: classes[value].label, class_name: classes[value].name };
  return { label: marksSpans ? [value].flat().filter(Boolean) : value };
}

function classOf(record) {
  const label = String(record.label).toLowerCase();
  const meant = [classesByLabel.get(label), classesByName.get(label)].filter(Boolean);
  return meant.find((known) => known.name === record.class_name) ?? meant[0];
}

const givenLabels = (row) => [labelling(row.given).label].flat();
const isSettled = (record) => Boolean(record) && record.decision !== "skip";

function inWords(record) {
  if (!("label" in record)) return record.decision === "remove" ? "removed" : "skipped";
  return `✓ ${classOf(record)?.name ?? ([record.label].flat().sort().join(" · ") || "no answer")}`;
}

function provenance(row) {
  return row.draw ? Object.fromEntries(PROVENANCE.map((name) => [name, row[name]])) : {};
}

// An export lists a sample's undecided rows as skips, which say nothing of the row.
const isPlaceholder = (record) => record.decision === "skip" && !["given", "prediction", "time"].some((key) => key in record);
