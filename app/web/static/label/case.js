// One case: its values in the job's order, and where each lies in its range.

import { h } from "../dom.js";
import { INAPPLICABLE, MISSING, choicesOf, exactly, hasRange, position, reading } from "../features.js";
import { about } from "./about.js";

const MAX_CHOICES_SHOWN = 6;

function range(feature, value) {
  const choices = choicesOf(feature);
  if (choices?.length === 1) return null;
  if (choices && choices.length <= MAX_CHOICES_SHOWN) {
    return h("div", { class: "choices" }, choices.map((one) => h("span", { class: one === value && "chosen" }, exactly(one))));
  }
  if (feature.type === "category" || !(choices || hasRange(feature))) return null;
  const middle = feature.circular ? "all the way round" : feature.scale === "log" && "log scale";
  const ends = choices ? [choices[0], choices.at(-1)] : [feature.low, middle, feature.high];
  const place = Math.min(Math.max(position(feature, value), 0), 1);
  return [
    h("div", { class: "track" }, h("div", { class: "marker", style: { left: `${100 * place}%` } })),
    h("div", { class: "ends" }, ends.map((text) => h("span", {}, text))),
  ];
}

function valueView(feature, query) {
  const value = query.case[feature.name];
  if (value === null) {
    return query.inapplicable?.includes(feature.name)
      ? h("dd", { class: "value absent inapplicable" }, INAPPLICABLE)
      : h("dd", { class: "value absent missing" }, MISSING);
  }
  return [
    h("dd", { class: "value" }, reading(feature, value), feature.unit ? h("small", {}, ` ${feature.unit}`) : null),
    h("dd", { class: "range", "aria-hidden": "true" }, range(feature, value)),
  ];
}

export const caseView = (features, query) =>
  h("dl", {}, features.map((feature) =>
    h("div", { class: "field" },
      h("dt", {}, feature.name, feature.formula && h("small", { class: "worked-out", title: feature.formula }, "worked out")),
      valueView(feature, query),
      feature.description && h("dd", { class: "described" }, about(feature)),
    ),
  ));
