// Sample cases of the job as it is described so far.

import { h, hint, table } from "../dom.js";
import { count, percent, reading, titled } from "../features.js";

function possibleInWords(share) {
  if (share === 0) return "Some numbers follow from the others. ";
  if (share === 1) return "Every combination of values is possible. ";
  const rounded = share < 1e-4 ? share.toExponential(0) : `${Number((100 * share).toPrecision(2))}%`;
  return `About ${rounded} of all combinations are possible. `;
}

function cell(feature, value) {
  const step = feature.step ?? (feature.type === "integer" ? 1 : undefined); // The service fills that in, too.
  const text = reading({ ...feature, step }, value);
  return value === null ? h("i", { class: "hint" }, text) : text;
}

const ruleInWords = (share, index) =>
  hint(`Rule ${index + 1} holds in ${share ? `about ${percent(share)} of cases` : "none of the cases tried"}.`);

export function previewOf({ features }, { cases, possible_share, size, rule_shares = [] }) {
  const rows = cases.map((one) => features.map((feature) => cell(feature, one[feature.name])));
  return [
    h("h2", {}, "Ten sample cases"),
    hint(
      possibleInWords(possible_share),
      size && `That makes about ${count(Math.round(size))} cases. `,
      "If one of these could never occur, add a constraint before anyone is booked.",
    ),
    table(features.map(titled), rows),
    rule_shares.map(ruleInWords),
  ];
}
