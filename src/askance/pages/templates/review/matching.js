// Finding the rows of decisions that were made on another copy of the data, as matching.py does.
const [SKETCH_SIZE, LEAST_COMPARED, LEAST_FOUND] = [64, 4, 0.5];
let rowsByFingerprint;

function parseFingerprint(text) {
  const parts = /^([a-z]+\d*:[0-9a-f]{16})(?::(\d+)\/(\d+))?$/.exec(text ?? "");
  return parts && { content: parts[1], copy: Number(parts[2] ?? 1), copies: Number(parts[3] ?? 1) };
}

function rowWith(content, copy, copies) {
  rowsByFingerprint ??= new Map(rows.map((row) => [row.fingerprint, row]));
  return rowsByFingerprint.get(copies === 1 ? content : `${content}:${copy}/${copies}`);
}

// Returns the row of each record, or undefined. The records are of one set of inputs.
function findRows(records) {
  const marks = records.map((record) => parseFingerprint(record.fingerprint));
  const removed = new Map();
  marks.forEach((mark, place) => {
    if (!mark || records[place].decision !== "remove") return;
    const key = `${mark.content}/${mark.copies}`;
    if (!removed.has(key)) removed.set(key, []);
    removed.get(key).push(mark.copy);
  });
  return marks.map((mark, place) => {
    if (!mark) return undefined;
    const named = rowsById.get(records[place].id);
    const now = parseFingerprint(named?.fingerprint);
    const hasRealIds = !review.outline;
    if (now?.content === mark.content && (hasRealIds || now.copies > mark.copies)) return named;
    const gone = removed.get(`${mark.content}/${mark.copies}`) ?? [];
    const unmoved = rowWith(mark.content, mark.copy, mark.copies);
    if (unmoved || !gone.length || gone.includes(mark.copy)) return unmoved;
    // These very decisions removed the other copies.
    return rowWith(mark.content, mark.copy - gone.filter((copy) => copy < mark.copy).length, mark.copies - gone.length);
  });
}

// Estimates from two sketches what share of the smaller data set is in the larger, if they can.
function overlap(...sketches) {
  if (!sketches.every(Array.isArray)) return undefined;
  const [last] = sketches.map((sketch) => (sketch.length === SKETCH_SIZE ? sketch.at(-1) : "g")).sort();
  const [ours, theirs] = sketches.map((sketch) => sketch.filter((hash) => hash <= last));
  const compared = Math.min(ours.length, theirs.length);
  return compared < LEAST_COMPARED ? undefined : ours.filter((hash) => theirs.includes(hash)).length / compared;
}

// Whether `records`, whose rows are `found`, were made on a version of this data.
function isSameData(sketch, records, found) {
  const share = overlap(sketch, review.sketch);
  if (share !== undefined) return share >= LEAST_FOUND;
  // A corrected copy lacks the removed rows, so only the others can tell.
  const kept = found.filter((_, place) => records[place].decision !== "remove");
  const telling = kept.length ? kept : found;
  const count = telling.filter(Boolean).length;
  return count >= LEAST_FOUND * telling.length || (count > 0 && review.count > rows.length);
}

const hasKnownClass = (record) => !classes || !("label" in record) || (severalLabels ? classesOf(record).every(Boolean) : Boolean(classOf(record)));

// Whether the row has the label that the decision was made on, or the one that it asked for.
function isAboutThisLabel(record, row) {
  if (!("given" in row) || record.given == null) return true;
  const now = givenLabels(row).map((label) => label.toLowerCase());
  const asked = "label" in record ? [classOf(record)?.label ?? record.label].flat() : [];
  return [record.given, ...asked].some((label) => now.includes(String(label).toLowerCase())) || (!now.length && record.label?.length === 0);
}
