import { parameters } from "../clone/behaviour.js";
import { logAgreement } from "../records/log.js";
import { byOutput, contradictedRules } from "./audit.js";
import { nextStep } from "./next_step.js";
import { curve, tiles } from "./overview.js";

function rows({ kind, owner }) {
  const figures = kind === "cases" ? [[logAgreement], [byOutput], [contradictedRules], [curve]] : [[parameters, curve]];
  return [...(owner ? [[nextStep]] : []), [tiles], ...figures];
}

export default { address: "", title: "Overview", rows };
