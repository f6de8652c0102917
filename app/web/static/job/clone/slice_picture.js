// Draws a slice: the clone's decisions as areas or a curve, with the answers and the case on top.
//
// A slice has the `clone` and its `output`; the axes `across` and perhaps `up`; the service's
// `decisions` and `adjusted`, cell by cell; and the `rows` of cells that those make.

import { colour, frame, toX, toY } from "../../charts.js";
import { h, svg } from "../../dom.js";
import { choicesOf, exactly, inWords, isNumber, position, titled, withUnit } from "../../features.js";
import { valueOf } from "../../outputs.js";
import { IMPOSSIBLE, choicePalette, heatPalette, key, plainPalette, shownRange, sized } from "./palettes.js";
import { middle, rangeTicks } from "./slice_axis.js";

const FADING = 14; // How quickly an answer pales with its distance from the slice.
const MOST_NAMED = 12;
const WHOLE_HEIGHT = { from: 0, to: 1 };

const cross = () => ["halo", "ink"].map((layer) => svg("path", { class: `cross ${layer}`, d: "M-8 0h5M3 0h5M0-8v5M0 3v5" }));
const at = (x, y, attributes, ...marks) => svg("g", { transform: `translate(${toX(x)} ${toY(y)})`, ...attributes }, marks);

/** One path for each fill. */
function areas({ across, up, rows }, palette) {
  const paths = new Map();
  rows.forEach((row, rowIndex) => row.forEach((value, index) => {
    const [x, y] = [across.cells[index], up?.cells[rowIndex] ?? WHOLE_HEIGHT];
    const fill = value === null ? IMPOSSIBLE : palette.fill(value);
    paths.set(fill, `${paths.get(fill) ?? ""}M${toX(x.from)} ${toY(y.from)}H${toX(x.to)}V${toY(y.to)}H${toX(x.from)}Z`);
  }));
  return [...paths].map(([fill, d]) => svg("path", { d, fill, "shape-rendering": "crispEdges" }));
}

/** It is broken where cases cannot occur. Separate values each get a level of their own. */
function curve({ across, decisions }, range) {
  const strokes = across.cells.map((cell, index) => {
    if (decisions[index] === null) return "";
    const y = toY(position(range, decisions[index]));
    if (!across.isRange || cell.value === null) return `M${toX(cell.from)} ${y}H${toX(cell.to)}`;
    const goesOn = index > 0 && decisions[index - 1] !== null && across.cells[index - 1].value !== null;
    return `${goesOn ? "L" : "M"}${toX(middle(cell))} ${y}`;
  });
  return svg("path", { class: "line", stroke: colour(0), d: strokes.join("") });
}

/** The square of the distance between two values, in parts of the range. */
function gap(feature, one, other) {
  if (one === null || other === null || feature.type === "category") return one === other ? 0 : 1;
  const distance = Math.abs(position(feature, one) - position(feature, other));
  return Math.min(1, feature.circular ? Math.min(distance, 1 - distance) : distance) ** 2 || 0;
}

/** From 1 for a case on the slice, down to 0. */
function nearness(values, held, features) {
  const counting = features.filter(({ name, when }) => !(when && values[name] === null));
  const distance = counting.reduce((sum, feature) => sum + gap(feature, values[feature.name], held[feature.name]), 0);
  return Math.exp((-FADING * distance) / (counting.length || 1));
}

/** The features that a slice holds still. */
export const heldFeatures = ({ clone, across, up, adjusted }) =>
  clone.features.filter(({ name }) =>
    Object.hasOwn(clone.typical_case, name) && !Object.hasOwn(adjusted, name) && name !== across.feature.name && name !== up?.feature.name);

const placeOn = (side, values) => side.place(values[side.feature.name]);
export const answersOn = ({ across, up }, answers) =>
  answers.filter((answer) => [across, up].every((side) => !side || placeOn(side, answer.case) !== undefined));

/** `held` is the case that is being tried. `onPick(index)` is told which cell was clicked. */
export function picture(slice, held, answers, onPick) {
  const { clone, output, across, up, decisions } = slice;
  const values = [...decisions.filter((value) => value !== null), ...answers.map((answer) => valueOf(output, answer))];
  const range = !up && isNumber(output) && shownRange(output, values);
  const palette = range ? plainPalette : (choicesOf(output) ? choicePalette : heatPalette)(output, values);
  const still = heldFeatures(slice);

  function heightOf(values, decided) {
    if (up) return placeOn(up, values);
    return range ? position(range, decided ?? range.low) : 0.5;
  }

  function answerMark(answer) {
    const value = valueOf(output, answer);
    const near = nearness(answer.case, held, still);
    return at(placeOn(across, answer.case), heightOf(answer.case, value), { opacity: 0.45 + 0.55 * near },
      sized(palette.mark(value), 2.3 + 1.5 * near),
      svg("title", {}, `${withUnit(output, exactly(value))}: ${inWords(clone.features.slice(0, MOST_NAMED), answer.case)}`));
  }

  const caseX = placeOn(across, held);
  const caseY = caseX === undefined ? undefined : heightOf(held, decisions[across.indexAt(caseX)]);
  const side = up ?? (range ? { title: titled(output), ticks: rangeTicks(range) } : { title: "", ticks: [] });
  const ground = svg("rect", { x: toX(0), y: toY(1), width: toX(1) - toX(0), height: toY(0) - toY(1), fill: "transparent" });

  function onclick({ clientX, clientY }) {
    const box = ground.getBoundingClientRect();
    const row = up ? up.indexAt((box.bottom - clientY) / box.height) : 0;
    onPick(row * across.cells.length + across.indexAt((clientX - box.left) / box.width));
  }

  const subject = clone.outputs ? output.name : "decisions";
  const description = `The clone's ${subject} over ${across.feature.name}${up ? ` and ${up.feature.name}` : ""}`;
  return [
    frame(description, across, side, palette.defs,
      svg("g", { class: "slice", onclick },
        ground, areas(slice, palette), range && curve(slice, range), answers.map(answerMark), caseY !== undefined && at(caseX, caseY, {}, cross()))),
    h("div", { class: "legend keys" },
      palette.keys,
      decisions.includes(null) && key("Cannot occur", IMPOSSIBLE),
      caseY !== undefined && key("The case being tried", "none", cross())),
  ];
}
