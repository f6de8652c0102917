// A case among others in a list.

import { h, hint } from "../dom.js";
import { inWords } from "../features.js";

const MOST_AT_FIRST = 12;

export function caseLine(features, values) {
  const others = features.slice(MOST_AT_FIRST);
  return [
    hint(inWords(features.slice(0, MOST_AT_FIRST), values)),
    others.length > 0 && h("details", { class: "minor rest-of-case" }, h("summary", {}, `${others.length} more`), hint(inWords(others, values))),
  ];
}
