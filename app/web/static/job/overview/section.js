import { byOutput, contradictedRules } from "./audit.js";
import { curve } from "./curve.js";
import { leadingFigures, progress } from "./figures.js";
import { nextStep } from "./next_step.js";

function rows({ kind, owner }) {
  const audited = kind === "cases" ? [[byOutput], [contradictedRules]] : [];
  return [[leadingFigures], ...(owner ? [[nextStep]] : []), [progress], ...audited, [curve]];
}

export default { address: "", title: "Overview", rows };
