// An answer, as the service lists it, in words.

import { outputsInWords } from "../../outputs.js";

export const SKIPS = { unsure: "Can't tell", impossible: "Can't exist", later: "Put off", fault: "Fault of the donor" };

export const sharesInWords = (probabilities) =>
  Object.entries(probabilities)
    .filter(([, share]) => share > 0)
    .map(([name, share]) => `${name} ${Math.round(100 * share)}%`)
    .join(", ");

function isEven(probabilities) {
  return new Set(Object.values(probabilities).filter((share) => share > 0)).size === 1;
}

export function answerInWords({ label, between, probabilities, outputs, skip }, jobOutputs) {
  if (skip) return SKIPS[skip];
  if (outputs) return outputsInWords(jobOutputs, outputs);
  if (between && isEven(probabilities)) return `between ${between.join(" and ")}`;
  return probabilities ? sharesInWords(probabilities) : label;
}

export const noteInWords = ({ note }) => (note ? ` “${note}”` : "");
