// How one output's values look in the picture. None is told from another by its colour alone.
//
// A palette has `fill(value)` for an area, `mark(value)` for an answer, the `defs` that those need,
// and the `keys` of a legend.

import { colour } from "../../charts.js";
import { h, svg } from "../../dom.js";
import { choicesOf, exactly, position, reading, titled, valueAt } from "../../features.js";

export const IMPOSSIBLE = "#dfe2e7";

// Viridis, which gets lighter all the way, and so also reads in grey and to the colour-blind.
const HEAT = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const SHADES = 40;
// Outlines about the origin, and hatchings on a tile of 8. Their numbers share no factor, so 42 values differ.
const DOT = "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0";
const SHAPES = [DOT, "M-.9-.9h1.8v1.8h-1.8z", "M0-1.3L1.2.9h-2.4z", "M0-1.3L1.3 0 0 1.3-1.3 0z", "M0 1.3L1.2-.9h-2.4z", "M-1.4-.6h2.8v1.2h-2.8z", "M-.6-1.4h1.2v2.8h-1.2z"];
const HATCHINGS = ["M0 8L8 0", "M0 4h8", "M0 0l8 8", "M4 0v8", "M0 4h8M4 0v8", "M0 8L8 0M0 0l8 8"];

/** An entry of the legend: a small square with these marks on it, and its meaning. */
export const key = (text, fill, ...marks) =>
  h("span", { class: "key" },
    svg("svg", { viewBox: "-12 -9 24 18", "aria-hidden": "true" }, svg("rect", { x: -12, y: -9, width: 24, height: 18, fill }), marks),
    text);

const marked = (d, fill) => svg("path", { class: "answer", d, fill });
export const sized = (mark, size) => svg("g", { transform: `scale(${size})` }, mark);

function heat(place) {
  const along = (Math.round(Math.min(Math.max(place, 0), 1) * SHADES) / SHADES) * (HEAT.length - 1);
  const from = Math.min(Math.floor(along), HEAT.length - 2);
  const channels = HEAT[from].map((start, index) => Math.round(start + (along - from) * (HEAT[from + 1][index] - start)));
  return `rgb(${channels.join(" ")})`;
}

/** The output, cut down to the values that are shown; or whole, if they are all but equal. */
export function shownRange(output, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const varies = values.length > 0 && position(output, high) - position(output, low) > 0.002;
  return { ...output, step: null, ...(varies && { low, high }) };
}

export function heatPalette(output, values) {
  const range = shownRange(output, values);
  const fill = (value) => heat(position(range, value));
  const scale = h("div", { class: "heat-legend", role: "group", "aria-label": "Colour scale" },
    h("div", {}, titled(output)),
    h("div", { class: "ramp", style: { background: `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(heat)})` } }),
    h("div", { class: "ticks" }, [0, 0.5, 1].map((place) => h("span", {}, reading({ ...output, step: null }, valueAt(range, place))))));
  return { fill, mark: (value) => marked(DOT, fill(value)), keys: scale };
}

/** For a number that is drawn as a curve, and needs no colours. */
export const plainPalette = { fill: () => "none", mark: () => marked(DOT, colour(1)) };

export function choicePalette(output, values) {
  // The clone may have learnt a new value since it was described, and an answer may be newer than a release.
  const choices = [...new Set([...choicesOf(output), ...values])];
  const shown = choices.filter((value) => values.includes(value));
  const indexOf = (value) => choices.indexOf(value);
  const fill = (value) => `url(#hatching-${indexOf(value)})`;
  const mark = (value) => marked(SHAPES[indexOf(value) % SHAPES.length], colour(indexOf(value)));
  const hatching = (index) =>
    svg("pattern", { id: `hatching-${index}`, width: 8, height: 8, patternUnits: "userSpaceOnUse" },
      svg("rect", { width: 8, height: 8, fill: colour(index), opacity: 0.22 }),
      svg("path", { d: HATCHINGS[index % HATCHINGS.length], stroke: colour(index), "stroke-width": 0.7, opacity: 0.6 }));
  return {
    fill,
    mark,
    defs: svg("defs", {}, shown.map(indexOf).map(hatching)),
    keys: shown.map((value) => key(exactly(value), fill(value), sized(mark(value), 4))),
  };
}
