// The colours of one output's values. A palette has `fill(value)`, the `opacity` of areas, and a `legend`.

import { colour, legend } from "../../charts.js";
import { h } from "../../dom.js";
import { choicesOf, exactly, isNumber, position, reading, titled, valueAt } from "../../features.js";

// Viridis, which gets lighter all the way, and so also reads in grey and to the colour-blind.
const HEAT = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const SHADES = 40;

function heat(place) {
  const along = (Math.round(Math.min(Math.max(place, 0), 1) * SHADES) / SHADES) * (HEAT.length - 1);
  const from = Math.min(Math.floor(along), HEAT.length - 2);
  const channels = HEAT[from].map((start, index) => Math.round(start + (along - from) * (HEAT[from + 1][index] - start)));
  return `rgb(${channels.join(" ")})`;
}

/** It spans the values that are shown, or the output's whole range if they are all but equal. */
function heatPalette(output, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const varies = values.length > 0 && position(output, high) - position(output, low) > 0.002;
  const scale = { ...output, step: null, ...(varies && { low, high }) };
  const places = [0, 0.25, 0.5, 0.75, 1];
  return {
    fill: (value) => heat(position(scale, value)),
    opacity: 1,
    legend: h("div", { class: "heat-legend", role: "group", "aria-label": "Colour scale" },
      h("div", {}, titled(output)),
      h("div", { class: "ramp", style: { background: `linear-gradient(to right, ${places.map(heat)})` } }),
      h("div", { class: "ticks" }, [0, 0.5, 1].map((place) => h("span", {}, reading({ ...output, step: null }, valueAt(scale, place)))))),
  };
}

export function palette(output, values) {
  if (isNumber(output)) return heatPalette(output, values);
  const choices = choicesOf(output);
  return { fill: (value) => colour(choices.indexOf(value)), opacity: 0.28, legend: legend(choices.map(exactly)) };
}
