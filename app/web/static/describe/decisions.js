// What the donor decides: classes with their meanings, or outputs.

import { jobId } from "../api.js";
import { byId, hint, put, textArea } from "../dom.js";
import { lines, textIn } from "./inputs.js";
import { RowList } from "./rows.js";
import { VariableRow } from "./variables.js";

const classes = byId("classes");
const meanings = new Map(); // A label with its box, for each class that has been listed.
const outputs = new RowList(byId("outputs"), (given) => new VariableRow("Output", given));

const hasOutputs = () => byId("decides").value === "outputs";
export const outputRows = () => (hasOutputs() ? outputs.rows : []);
const classNames = () => lines(classes.value);

function meaningOf(name) {
  if (!meanings.has(name)) meanings.set(name, textArea(`Meaning of ${name}`, { rows: 2, maxlength: 4000 }));
  return meanings.get(name);
}

function draw() {
  byId("with-classes").hidden = classes.disabled = hasOutputs();
  byId("with-outputs").hidden = byId("with-outputs").disabled = !hasOutputs();
  if (hasOutputs() && !outputs.rows.length) outputs.add();
  const names = classNames();
  put(byId("meanings"), names.length ? [...new Set(names)].map(meaningOf) : hint("None is listed yet."));
}

/** From a job, or from a proposal. */
export function fillDecisions(given) {
  byId("decides").value = given.outputs ? "outputs" : "classes";
  classes.value = (given.classes ?? []).join("\n");
  outputs.replace(given.outputs ?? []);
  for (const [name, text] of Object.entries(given.class_descriptions ?? {})) meaningOf(name).control.value = text;
  draw();
}

export function readDecisions() {
  if (hasOutputs()) return { outputs: outputs.rows.map((row) => row.read()) };
  const none = jobId ? "" : undefined; // In a change, a class that is left out would keep its description.
  const described = classNames().map((name) => [name, textIn(meaningOf(name).control) ?? none]);
  return { classes: classNames(), class_descriptions: Object.fromEntries(described) };
}

/** What a rule can decide. Each has a `key` that outlasts a change of its name. */
export function partsSoFar() {
  if (hasOutputs()) return outputs.rows.map((row) => ({ key: row, ...row.outline }));
  return [{ key: classes, type: "category", values: classNames() }];
}

export function decisionInput(part, [index, name]) {
  if (part === "outputs") return outputs.rows[index]?.inputFor(name);
  return part === "classes" && !hasOutputs() ? classes : undefined;
}

byId("decides").disabled = Boolean(jobId);
byId("decides").addEventListener("input", draw);
classes.addEventListener("input", draw);
byId("add-output").addEventListener("click", () => {
  outputs.add().inputs.name.focus();
  outputs.node.dispatchEvent(new Event("input", { bubbles: true }));
});
draw();
