// Joins two people's changes to the texts of one form, so that neither undoes the other's.

import { lines } from "../fields.js";

const LISTS_OF_LINES = ["constraints", "classes", "values", "listed"];

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Mine, without what they removed, and with what they added, in its place: for rules, order matters. */
function mergeItems(base, mine, theirs) {
  const placeIn = (list, item) => list.findIndex((other) => isSame(other, item));
  const isIn = (list, item) => placeIn(list, item) >= 0;
  const merged = mine.filter((item) => isIn(theirs, item) || !isIn(base, item));
  theirs.forEach((item, index) => {
    if (isIn(base, item) || isIn(merged, item)) return;
    const isAppended = !theirs.slice(index).some((other) => isIn(base, other));
    const before = theirs.slice(0, index).findLast((other) => isIn(merged, other));
    merged.splice(isAppended ? merged.length : placeIn(merged, before) + 1, 0, item);
  });
  return merged;
}

/** Gives the merged `texts`. Where both changed one field, mine stays, and theirs is among the `clashes`. */
export function merge(baseTexts, myTexts, theirTexts) {
  const clashes = [];

  function mergeAt(path, base, mine, theirs) {
    if (isSame(theirs, base) || isSame(theirs, mine)) return mine;
    if (isSame(mine, base)) return theirs;
    if (path[0] === "rules") return mergeItems(base, mine, theirs);
    if (Array.isArray(mine)) return mine.map((row, index) => mergeAt([...path, index], base[index], row, theirs[index]));
    if (typeof mine === "object") {
      const textAt = (texts, key) => (Object.hasOwn(texts, key) ? texts[key] : "");
      const mergedAt = (key) => mergeAt([...path, key], textAt(base, key), textAt(mine, key), textAt(theirs, key));
      return Object.fromEntries(Object.keys({ ...mine, ...theirs }).map((key) => [key, mergedAt(key)]));
    }
    if (path[0] !== "class_descriptions" && LISTS_OF_LINES.includes(path.at(-1))) return mergeItems(lines(base), lines(mine), lines(theirs)).join("\n");
    clashes.push({ path, theirs });
    return mine;
  }
  return { texts: mergeAt([], baseTexts, myTexts, theirTexts), clashes };
}
