// The clone in words: which features matter, and a short rule list for each output.

import { call, jobPath } from "../../api.js";
import { card, h, hint, put, table } from "../../dom.js";
import { form } from "../../forms.js";
import { percent, roughly, withUnit } from "../../features.js";
import { namedValue } from "../../outputs.js";

const MOST_FEATURES = 8;

/** Without an `output`, it is of the job's classes. */
function account({ importance, rules, agreement, mean_error }, output) {
  const features = Object.entries(importance).slice(0, MOST_FEATURES).map(([name, change]) => `${name} ${percent(change, 0)}`);
  const row = (rule) => [[rule.text, rule.known && h("span", { class: "hint" }, " (your rule)")], namedValue(output, rule.label), percent(rule.share, 0)];
  const share = `${percent(agreement.agreement)} of random cases`;
  return [
    output && h("h3", {}, output.name),
    h("p", {}, `How often one feature changes ${output?.name ?? "the decision"}, alone if the constraints allow that: ${features.join(", ")}.`),
    h("div", { class: "items" }, table(["If", "Then", "Cases"], rules.map(row))),
    mean_error === undefined
      ? hint(`These rules give the clone's answer on ${share}.`)
      : hint(`These rules are within the tolerance of the clone on ${share}, and ${withUnit(output, roughly(mean_error))} from it on average.`),
  ];
}

export function explanation() {
  const result = h("div", { class: "stack", role: "status" });
  let outputs;
  async function show() {
    const found = await call("GET", `${jobPath}/explanation`);
    put(result, outputs ? outputs.map((output) => account(found.outputs[output.name], output)) : account(found));
  }
  const intro = hint("Which features matter, and a short list of rules that sums the clone up.");
  const node = card("The clone in words", intro, form("row", show, h("button", {}, "Work out the rules")), result);
  return { node, update: (job) => (outputs = job.outputs) };
}
