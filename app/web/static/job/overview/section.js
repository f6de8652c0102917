import { parameters } from "../clone/behaviour.js";
import { byOutput, contradictedRules } from "./audit.js";
import { curve } from "./curve.js";
import { leadingFigures, progress } from "./figures.js";
import { nextStep } from "./next_step.js";

function rows({ kind, owner }) {
  const details = kind === "cases" ? [[byOutput], [contradictedRules], [curve]] : [[parameters, curve]];
  return [[leadingFigures], ...(owner ? [[nextStep]] : []), [progress], ...details];
}

export default { address: "", title: "Overview", rows };
