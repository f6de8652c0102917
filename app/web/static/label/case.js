// One case: its values in the job's order, and where each lies in its range.

import { h } from "../dom.js";
import { position, reading } from "../features.js";

const MAX_CHOICES_SHOWN = 6;

function range(feature, value) {
  const { values } = feature;
  if (values && values.length <= MAX_CHOICES_SHOWN) {
    return h("div", { class: "choices" }, values.map((v) => h("span", { class: v === value && "chosen" }, v)));
  }
  if (feature.type === "category") return null;
  const ends = values ? [values[0], values.at(-1)] : [feature.low, feature.scale === "log" && "log scale", feature.high];
  return [
    h("div", { class: "track" }, h("div", { class: "marker", style: { left: `${100 * position(feature, value)}%` } })),
    h("div", { class: "ends" }, ends.map((text) => h("span", {}, text))),
  ];
}

export const caseView = (features, values) =>
  h("dl", {}, features.map((feature) =>
    h("div", { class: "field" },
      h("dt", {}, feature.name),
      h("dd", { class: "value" }, reading(feature, values[feature.name]), feature.unit && h("small", {}, ` ${feature.unit}`)),
      h("dd", { class: "range", "aria-hidden": "true" }, range(feature, values[feature.name])),
    ),
  ));
