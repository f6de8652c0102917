// The clone's agreement with held-back recorded decisions. It is no audit, and never shown as one.

import { h, hint } from "./dom.js";
import { percent } from "./features.js";
import { inYesAndNo } from "./outputs.js";

export function logFigure({ agreement, words, cautions }, variables) {
  const plain = cautions.reduce((text, caution) => text.replace(caution, ""), words);
  return [
    h("p", { class: "figure" }, percent(agreement), " ", h("small", { class: "whole" }, "agreement with held-back recorded decisions")),
    h("p", {}, inYesAndNo(plain.trim(), variables)),
    cautions.length > 0 && h("p", { class: "caution" }, `⚠ ${inYesAndNo(cautions.join(" "), variables)}`),
    hint("This compares the clone with the log. It is no audit: only a donor's own answers can sign a clone off."),
  ];
}
