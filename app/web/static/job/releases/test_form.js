// Sets the criteria of a test, and starts it.

import { call, jobPath } from "../../api.js";
import { choice, field, h, hint, put, table } from "../../dom.js";
import { form } from "../../forms.js";
import { choicesOf, count, exactly } from "../../features.js";

const shareIn = (input) => (input.value ? input.value / 100 : null);
const limitInput = (label, max) => h("input", { type: "number", min: 0.01, max, step: "any", "aria-label": label });

/** The most misses and false alarms of each of these values. `of` says whose they are. */
function classLimits(values, heading, of = "") {
  const rows = values.map((value) => {
    const name = `${of}${exactly(value)}`;
    return [exactly(value), limitInput(`Most misses of ${name}`, 100), limitInput(`Most false alarms of ${name}`, 100)];
  });
  function read() {
    const limits = rows.map(([, misses, alarms], index) => [String(values[index]), { most_misses: shareIn(misses), most_false_alarms: shareIn(alarms) }]);
    return Object.fromEntries(limits.filter(([, limit]) => limit.most_misses || limit.most_false_alarms));
  }
  return { node: table([heading, "Most misses, %", "Most false alarms, %"], rows), read };
}

function limitsForClasses(classes) {
  const limits = classLimits(classes, "Class");
  const node = h("details", { class: "minor" }, h("summary", {}, "Limits for single classes"),
    hint("To accept that the clone never gives a class, set its most misses to 100."), limits.node);
  return { node, read: () => ({ classes: limits.read() }) };
}

function limitsForOutputs(outputs) {
  const parts = outputs.map((output) => ({
    name: output.name,
    least: limitInput(`Least agreement of ${output.name}`, 99.99),
    values: choicesOf(output) && classLimits(choicesOf(output), output.name, `${output.name} = `),
  }));
  function read() {
    const limits = parts.map(({ name, least, values }) => [name, { least_agreement: shareIn(least), classes: values?.read() ?? {} }]);
    return { outputs: Object.fromEntries(limits.filter(([, limit]) => limit.least_agreement || Object.keys(limit.classes).length)) };
  }
  const node = h("details", { class: "minor" }, h("summary", {}, "Limits for single outputs"),
    table(["Output", "Least agreement, %"], parts.map(({ name, least }) => [name, least])),
    parts.some(({ values }) => values) && hint("To accept that the clone never gives a value, set its most misses to 100."),
    parts.map(({ values }) => values?.node));
  return { node, read };
}

function planInWords({ needs, cases, left_out, tolerances = {} }) {
  const total = Object.values(cases).reduce((a, b) => a + b);
  const within = Object.entries(tolerances).map(([name, tolerance]) => `${name} within ${tolerance}`);
  return [
    `This test asks ${count(total)} answers, on top of the budget. `,
    `${count(needs.advised)} are uniform cases; a flawless clone would need ${count(needs.least)}.`,
    within.length > 0 && ` It takes as agreeing: ${within.join(", ")}.`,
    left_out.length > 0 && ` The release was not made for, and is not tested on: ${left_out.join("; ")}.`,
  ];
}

export function testForm(releases, { classes, outputs }, refresh) {
  const plan = h("p", { role: "status" });
  const limits = outputs ? limitsForOutputs(outputs) : limitsForClasses(classes);
  async function send(typed, { value: action }) {
    const asked = { release: typed.get("release"), least_agreement: typed.get("least") / 100, ...limits.read() };
    put(plan, planInWords(await call("POST", `${jobPath}/tests?dry_run=${action === "size"}`, asked)));
    refresh();
  }
  return form("stack", send,
    h("h3", {}, "Test a release"),
    h("div", { class: "columns" },
      choice("Release", { name: "release" }, releases, releases.at(-1)),
      field("Least agreement, %", { name: "least", type: "number", min: 1, max: 99.99, step: "any", value: 90, required: true })),
    limits.node,
    h("div", { class: "row" }, h("button", { value: "size" }, "How many answers?"), h("button", { value: "start" }, "Start test")),
    plan);
}
