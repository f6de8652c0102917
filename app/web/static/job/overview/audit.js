// What the audit says of each output by itself, and of the owner's rules.

import { card, h, hint, redrawing, table } from "../../dom.js";
import { count, counted, percent, roughly, withUnit } from "../../features.js";
import { inYesAndNo } from "../../outputs.js";

export function byOutput() {
  const body = h("div", { class: "stack" });
  const node = card("Each output", body);
  const draw = redrawing(body, (outputs, fidelity) => {
    if (!fidelity?.outputs) return hint("These figures start with the first answers of the present audit.");
    const tolerances = new Map(Object.entries(fidelity.tolerances ?? {}));
    const rows = outputs.map((output) => {
      const { agreement, mean_error } = fidelity.outputs[output.name];
      const error = mean_error === null ? "–" : withUnit(output, roughly(mean_error));
      return [output.name, percent(agreement), error, tolerances.get(output.name) ?? "–"];
    });
    return [
      table(["Output", "Agreement", "Mean error", "Tolerance"], rows),
      hint(`From the audit's ${counted(fidelity.cases, "case")}. A case agrees only if every output does.`),
    ];
  });
  function update(job) {
    node.hidden = !job.outputs;
    if (job.outputs) draw(job.outputs, job.fidelity ?? null);
  }
  return { node, update };
}

export function contradictedRules() {
  const body = h("div", { class: "stack" });
  const node = card("Rules that the donor contradicts", body);
  const draw = redrawing(body, (rules) => [
    table(["Rule", "If", "Then", "Donor decided otherwise"], rules.map(({ number, when, then, contradicted, cases }) =>
      [number, h("code", {}, when), then, `${count(contradicted)} of ${counted(cases, "audit case")}`])),
    hint("The clone obeys a rule all the same, so these cases count against it."),
  ]);
  function update(job) {
    const rules = job.fidelity?.contradicted_rules ?? [];
    node.hidden = !rules.length;
    draw(rules.map((rule) => ({ ...rule, then: inYesAndNo(rule.then, job) })));
  }
  return { node, update };
}
