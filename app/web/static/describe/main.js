// The form that makes a job, or changes one.

import { call, jobId, jobPath } from "../api.js";
import { byId, put } from "../dom.js";
import { decisionInput, fillDecisions, partsSoFar, readDecisions } from "./decisions.js";
import { FieldError, clearProblems, lineNumber, lines, showProblem } from "./inputs.js";
import { showPreview } from "./preview.js";
import { offerProposals } from "./proposal.js";
import { RowList } from "./rows.js";
import { RuleRow } from "./rules.js";
import { VariableRow } from "./variables.js";

const form = byId("form");
const features = new RowList(byId("features"), (given) => new VariableRow("Feature", given));
const rules = new RowList(byId("rules"), (given) => new RuleRow(partsSoFar(), given));
let revision; // Of the job when the form was filled, so that saving cannot undo a later change.
let asFilled; // What the form read then.

const control = (name) => form.querySelector(`section > label > [name="${CSS.escape(name)}"]`);

function read() {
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

/** A part that was left alone is not sent: written another way, it would start the audit afresh. */
function changes(description) {
  const changed = Object.entries(description).filter(([part, value]) => JSON.stringify(value) !== JSON.stringify(asFilled[part]));
  return { ...Object.fromEntries(changed), revision };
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

function followDecisions() {
  for (const row of rules.rows) row.offer(partsSoFar());
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  put(byId("problem"));
  clearProblems(form);
  event.submitter.disabled = true;
  try {
    const description = read();
    if (event.submitter.name === "preview") {
      showPreview(description, await call("POST", "/v1/previews", description));
    } else {
      const job = await (jobId ? call("PATCH", jobPath, changes(description)) : call("POST", "/v1/jobs", description));
      return location.assign(`/jobs/${job.id}`);
    }
  } catch (error) {
    refuse(error);
  }
  event.submitter.disabled = false;
});
form.addEventListener("input", () => (byId("preview").hidden = true));
byId("decisions").addEventListener("input", followDecisions);
byId("add-feature").addEventListener("click", () => features.add().inputs.name.focus());
byId("add-rule").addEventListener("click", () => rules.add().when.focus());

if (jobId) {
  const job = await call("GET", jobPath);
  revision = job.revision;
  byId("heading").textContent = `Change ${job.name}`;
  byId("save").textContent = "Save changes";
  byId("edit-note").hidden = false;
  for (const part of form.querySelectorAll("[data-new-only]")) part.hidden = true;
  control("name").value = job.name;
  control("description").value = job.description ?? "";
  control("constraints").value = job.constraints.join("\n");
  fillDecisions(job);
  features.replace(job.features);
  rules.replace(job.rules ?? []);
  asFilled = read();
  if (location.hash === "#known") byId("known").scrollIntoView(); // The rows above have moved it.
} else {
  features.add();
  offerProposals((proposal) => {
    features.replace(proposal.features);
    if (proposal.outputs || proposal.classes.length) fillDecisions(proposal);
    followDecisions();
  });
}
