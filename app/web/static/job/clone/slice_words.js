// A slice in words: notes on how it was made, and all that it shows for those who cannot see it.

import { h, hint } from "../../dom.js";
import { exactly, isNumber, reading, withName, withUnit } from "../../features.js";
import { cloneName } from "./chooser.js";
import { spread } from "./slice_axis.js";
import { heldFeatures } from "./slice_picture.js";

const MOST_NAMED = 6;
const MOST_ROWS = 7;
const MOST_READINGS = 6;

const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function notes(slice, held, hasAnswers) {
  const { clone, version, across, up, decisions, adjusted } = slice;
  const still = heldFeatures(slice);
  const named = still.slice(0, MOST_NAMED).map((feature) => withName(feature, held[feature.name]) + (feature.when ? " where it applies" : ""));
  const formulas = clone.features.filter(({ formula }) => formula).map(({ name }) => name);
  const sides = up ? [across, up] : [across];
  const sentences = [
    `Decided by ${cloneName(clone, version)}.`,
    still.length > 0 && `Held as in the case being tried: ${named.join(" · ")}${still.length > MOST_NAMED ? ", and more" : ""}.`,
    Object.keys(adjusted).length > 0 && `Adjusted to meet the constraints: ${listed(Object.keys(adjusted))}.`,
    formulas.length > 0 && `Worked out from the others: ${listed(formulas.slice(0, MOST_NAMED))}.`,
    ...sides.map(({ feature }) => feature.when && `${feature.name} counts only when ${feature.when}.`),
    ...sides.map(({ feature, isThinned }) => isThinned && `Only some values of ${feature.name} fit on the picture.`),
    decisions.includes(null) && "Grey cases break a constraint or a limit.",
    hasAnswers && `The marks are the job's latest answers${still.length ? ", fainter the further they are from the held values" : ""}.`,
  ];
  return hint(sentences.filter(Boolean).join(" "));
}

/** Neighbouring cells with the same decision, as [first, last, decision]. A missing value stands alone. */
function runs(cells, row) {
  const found = [];
  cells.forEach(({ value }, index) => {
    const last = found.at(-1);
    if (last && last[2] === row[index] && last[0] !== null) last[1] = value;
    else found.push([value, value, row[index]]);
  });
  return found;
}

function rowInWords({ output, across: { feature, cells } }, row) {
  const stretches = runs(cells, row);
  return (isNumber(output) ? spread(stretches, MOST_READINGS) : stretches).map(([first, last, decision]) => {
    const where = first === last ? withName(feature, first) : `${feature.name} ${withUnit(feature, `${reading(feature, first)} to ${reading(feature, last)}`)}`;
    if (decision === null) return `${where}: cannot occur`;
    return `${where}: ${isNumber(output) ? withUnit(output, reading(output, decision)) : exactly(decision)}`;
  });
}

export function sliceInWords(slice) {
  const list = (row) => h("ul", {}, rowInWords(slice, row).map((text) => h("li", {}, text)));
  if (!slice.up) return list(slice.rows[0]);
  const { feature, cells } = slice.up;
  return spread([...cells.keys()], MOST_ROWS).map((index) => [h("h3", {}, `At ${withName(feature, cells[index].value)}`), list(slice.rows[index])]);
}
