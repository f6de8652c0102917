// How often people give the same answer: as a colleague, and as they themselves did before.

import { h, hint, redrawing, table } from "../../dom.js";
import { count, percent, roughly, withUnit } from "../../features.js";

const FEWEST_CASES = 10;
const GRADES = [[0.8, "very good"], [0.6, "good"], [0.4, "moderate"], [0.2, "weak"], [-Infinity, "little or none"]];

const who = ({ names: [first, second] }) => (first === second ? `${first}, asked twice` : `${first} and ${second}`);

function beyondChance(kappa, cases) {
  if (kappa === null) return "–";
  if (cases < FEWEST_CASES) return "too few cases to tell";
  const [, grade] = GRADES.find(([least]) => kappa >= least);
  return `${grade} (${kappa.toFixed(2)})`;
}

function overall(pairs) {
  const rows = pairs.map((pair) => [who(pair), count(pair.cases), percent(pair.agreement, 0), beyondChance(pair.kappa, pair.cases)]);
  return table(["Who", "Cases compared", "Same answer", "Beyond chance"], rows);
}

function byOutput(pairs, outputs) {
  function row(pair, output) {
    const { agreement, kappa, mean_difference } = pair.outputs[output.name];
    const apart = mean_difference === null ? "–" : withUnit(output, roughly(mean_difference));
    return [who(pair), output.name, percent(agreement, 0), beyondChance(kappa, pair.cases), apart];
  }
  return [
    h("h3", {}, "Output by output"),
    table(["Who", "Output", "Same answer", "Beyond chance", "Apart on average"], pairs.flatMap((pair) => outputs.map((output) => row(pair, output)))),
    hint("Two numbers count as the same if they lie within the output's tolerance."),
  ];
}

export function agreement() {
  const node = h("div", { class: "stack" });
  const draw = redrawing(node, (pairs, outputs, isChecked) => {
    if (!pairs.length) {
      return hint("No case has been answered twice yet. ", isChecked && "Some will be asked again, unannounced, of the same person or of a colleague.");
    }
    return [
      overall(pairs),
      hint("People who guess also agree at times. “Beyond chance” allows for that: 0 is no better than guessing, and 1 is always the same answer (Cohen's kappa)."),
      outputs && byOutput(pairs, outputs),
    ];
  });

  function update(job, { with_each_other, with_themselves }) {
    draw([...with_each_other, ...with_themselves], job.outputs, job.donor === "human" && job.check_share > 0);
  }
  return { node, update };
}
