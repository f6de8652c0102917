// The parameters of a clone with memory, in plant units.

import { card, h, hint, redrawing, table } from "../../dom.js";
import { percent, withUnit } from "../../features.js";

const WORDS = {
  latch: ["none", "a reset clears it once the alarm is inactive", "a reset clears it outside the deadband", "a reset clears it and its timer", "a reset only masks it"],
  low_alarm: ["no, it alarms above the limit", "yes, it alarms below the limit"],
  deadband_in_delay: ["no", "yes"],
};
const rounded = (number) => String(Number(number.toPrecision(4)));

function spread(name, low, high) {
  if (low === high) return "settled";
  return WORDS[name] ? "not settled" : `${rounded(low)} to ${rounded(high)}`;
}

function parameterTable(parameters) {
  const rows = Object.entries(parameters).map(([name, { value, low, high, unit }]) => [
    name.replaceAll("_", " "),
    WORDS[name]?.[value] ?? withUnit({ unit }, rounded(value)),
    spread(name, low, high),
  ]);
  if (!rows.length) return hint("This clone is a recurrent network, which has no parameters in plant units.");
  return [table(["Parameter", "Value", "Spread"], rows), hint("The spread is how far the episodes so far leave a value open.")];
}

export function parameters() {
  const body = h("div", { class: "stack" });
  const draw = redrawing(body, (found, steps) => [
    parameterTable(found),
    steps && table(["Steps of fresh episodes", "Agreement"], Object.entries(steps).map(([kind, share]) => [kind, percent(share)])),
  ]);
  return { node: card("Parameters", body), update: (job) => draw(job.clone.parameters, job.fidelity?.steps) };
}
