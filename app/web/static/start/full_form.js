// The proposed job in the form of the page "New job". It is shown here, since a file cannot follow a link.

import { Cases } from "../describe/cases.js";
import { jobForm, named } from "../describe/job_form.js";
import { isSame } from "../describe/merge.js";
import { byId } from "../dom.js";
import { create } from "./creation.js";

const IN_FORM = "in the full form";

const cases = new Cases();
const description = named(cases);
const form = jobForm(description, {
  saveText: "Create the job and import its rows",
  save: (job) => create(job, { ...current.rows, reading: readingFor(job) }, byId("editing")),
});
let current; // The {job, rows, table} that the form was last opened with.

/** A feature or an output keeps its column under a new name. */
function readingFor({ classes }) {
  const { table, rows: { reading } } = current;
  const titles = new Map(table.columns.map(({ name, title }) => [name, title]));
  const needsTitle = ({ outline, firstName }) => outline.name !== firstName || Object.hasOwn(reading.columns, firstName);
  const mapped = cases.variables.filter((row) => titles.has(row.firstName) && needsTitle(row));
  const columns = mapped.map(({ outline, firstName }) => [outline.name, titles.get(firstName)]);
  if (classes) columns.push(["label", table.columns.find(({ role }) => role === "decision")?.title ?? ""]);
  return { ...reading, columns: Object.fromEntries(columns) };
}

function showForm(shown) {
  if (byId("editing").hidden !== shown) return;
  byId("editing").hidden = !shown;
  byId("review").hidden = shown;
  byId(shown ? "back" : "edit").focus();
}

/** What was typed in the form stays, but for the fields of the proposal that have changed since. */
function follow(job) {
  const isNew = (field) => !isSame(job[field], current?.job[field]);
  if (isNew("classes") || isNew("outputs")) cases.decisions.fill(job);
  if (isNew("features")) cases.parts.features.fill(job.features);
  const plain = ["name", "donor"].filter(isNew).map((field) => [field, job[field]]);
  description.texts = { ...description.texts, ...Object.fromEntries(plain) };
}

export function editInFullForm(job, rows, table) {
  follow(job);
  current = { job, rows, table };
  if (!form.node.isConnected) byId("editing").append(form.node);
  form.adapt();
  history.pushState(IN_FORM, ""); // So the browser's Back leads to the table, and loses nothing.
  showForm(true);
}

history.replaceState(null, ""); // After a reload there is no file, and so no form.
byId("back").addEventListener("click", () => history.back());
addEventListener("popstate", ({ state }) => {
  const hasForm = current && byId("progress").hidden;
  if (hasForm) showForm(state === IN_FORM);
  else location.reload();
});
