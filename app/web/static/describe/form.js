// The form that describes a job. The page that shows it says how it is saved.

import { call, jobId } from "../api.js";
import { byId, put } from "../dom.js";
import { decisionInput, fillDecisions, outputRows, partsSoFar, readDecisions } from "./decisions.js";
import { FieldError, clearProblems, lineNumber, lines, showProblem } from "./inputs.js";
import { showPreview } from "./preview.js";
import { RowList } from "./rows.js";
import { RuleRow } from "./rules.js";
import { VariableRow } from "./variables.js";

const form = byId("form");
export const features = new RowList(byId("features"), (given) => new VariableRow("Feature", given));
const rules = new RowList(byId("rules"), (given) => new RuleRow(partsSoFar(), given));

const control = (name) => form.querySelector(`section > label > [name="${CSS.escape(name)}"]`);

/** The rows of the features and the outputs. */
export const variables = () => [...features.rows, ...outputRows()];

export function read() {
  const decisions = readDecisions();
  const job = {
    name: control("name").value.trim(),
    description: control("description").value.trim(),
    ...decisions,
    features: features.rows.map((row) => row.read()),
    constraints: lines(control("constraints").value),
    rules: rules.rows.map((row) => row.read(decisions.outputs)),
  };
  if (jobId) return job;
  const budget = control("budget").valueAsNumber;
  const audit_share = control("audit_share").valueAsNumber / 100;
  return { ...job, donor: control("donor").value, budget, audit_share, target: control("target").valueAsNumber / 100 || null };
}

/** From a job, or from a proposal. */
export function fill(job) {
  control("name").value = job.name;
  control("description").value = job.description ?? "";
  control("constraints").value = (job.constraints ?? []).join("\n");
  control("donor").value = job.donor;
  fillDecisions(job);
  features.replace(job.features);
  rules.replace(job.rules ?? []);
}

/** Show one of the service's errors beside its field, if it has one. Gives it as a sentence. */
function place({ field, message }) {
  const [part, ...path] = field.split(".");
  const [index, ...within] = path;
  const row = { features, rules }[part]?.rows[index];
  const input = row?.inputFor(...within) ?? decisionInput(part, path) ?? control(part);
  if (!input) return `${field}: ${message}.`;
  const isLine = ["classes", "constraints"].includes(part) && index;
  return showProblem({ input, message: isLine ? `line ${lineNumber(input.value, index)} ${message}` : message });
}

function refuse(error) {
  const told = error instanceof FieldError ? [showProblem(error)] : (error.errors ?? []).map(place);
  put(byId("problem"), told.join(" ") || error.message);
  form.querySelector("[aria-invalid]")?.focus();
}

/** `save(description)` leaves the form, or throws what is to be shown in it. */
export function saveWith(save) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    put(byId("problem"));
    clearProblems(form);
    event.submitter.disabled = true;
    try {
      const description = read();
      if (event.submitter.name !== "preview") return await save(description);
      showPreview(description, await call("POST", "/v1/previews", description));
    } catch (error) {
      refuse(error);
    }
    event.submitter.disabled = false;
  });
}

form.addEventListener("input", () => (byId("preview").hidden = true));
byId("decisions").addEventListener("input", () => rules.rows.forEach((row) => row.offer(partsSoFar())));
byId("add-feature").addEventListener("click", () => features.add().inputs.name.focus());
byId("add-rule").addEventListener("click", () => rules.add().when.focus());
