// The form that makes a job, or widens one.

import { call, jobId, jobPath } from "./api.js";
import { byId, choice, field, h, hint, put, table } from "./dom.js";
import { count, reading, titled, typedNumber } from "./features.js";

const form = byId("form");
let revision; // Of the job when the form was filled, so that saving cannot undo a later change.
const control = (name) => form.querySelector(`section > label > [name="${name}"]`);
const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function addFeature(feature = {}) {
  const row = byId("feature").content.firstElementChild.cloneNode(true);
  const { elements } = row;
  for (const [name, value] of Object.entries(feature)) {
    elements[name].value = Array.isArray(value) ? value.join("\n") : (value ?? "");
  }
  function showFields() {
    const numeric = ["real", "integer"].includes(elements.type.value);
    for (const label of row.querySelectorAll("[data-numeric], [data-choice]")) {
      const isForNumbers = "numeric" in label.dataset;
      label.hidden = isForNumbers !== numeric;
      label.control.disabled = label.hidden;
    }
  }
  const remove = row.querySelector("[data-remove]");
  remove.addEventListener("click", () => {
    row.remove();
    form.dispatchEvent(new Event("input"));
  });
  remove.hidden = elements.name.disabled = elements.type.disabled = Boolean(jobId);
  elements.type.addEventListener("change", showFields);
  showFields();
  byId("features").append(row);
  return row;
}

function readFeature({ elements }) {
  const feature = { name: elements.name.value.trim(), type: elements.type.value };
  if (!elements.values.disabled) return { ...feature, values: lines(elements.values.value) };
  for (const name of ["low", "high", "step"]) {
    if (elements[name].value.trim()) feature[name] = typedNumber(elements[name].value, feature.name);
  }
  return { ...feature, unit: elements.unit.value.trim(), scale: elements.scale.value };
}

function read() {
  const space = {
    name: control("name").value.trim(),
    classes: lines(control("classes").value),
    features: [...byId("features").children].map(readFeature),
    constraints: lines(control("constraints").value),
  };
  if (jobId) return space;
  const budget = control("budget").valueAsNumber;
  const audit_share = control("audit_share").valueAsNumber / 100;
  return { ...space, donor: control("donor").value, budget, audit_share, target: control("target").valueAsNumber / 100 || null };
}

function possibleInWords(share) {
  if (share === 0) return "Some numbers follow from the others. ";
  if (share === 1) return "Every combination of values is possible. ";
  const rounded = share < 1e-4 ? share.toExponential(0) : `${Number((100 * share).toPrecision(2))}%`;
  return `About ${rounded} of all combinations are possible. `;
}

function showPreview({ features }, { cases, possible_share, size }) {
  const rows = cases.map((one) => features.map((feature) => reading(feature, one[feature.name])));
  put(
    byId("preview"),
    h("h2", {}, "Ten sample cases"),
    hint(
      possibleInWords(possible_share),
      size && `That makes about ${count(Math.round(size))} cases. `,
      "If one of these could never occur, add a constraint before anyone is booked.",
    ),
    table(features.map(titled), rows),
  );
  byId("preview").hidden = false;
}

function showProblem(error) {
  const told = (error.errors ?? []).map(({ field, message }) => {
    const [part, index, name] = field.split(".");
    const row = part === "features" && byId("features").children[index];
    const input = row ? row.elements[name ?? "name"] : control(part);
    input?.setAttribute("aria-invalid", "true");
    if (row) return `${row.elements.name.value}, ${input.labels[0].firstChild.textContent.trim()}: ${message}.`;
    return `${part}${index ? `, line ${Number(index) + 1}` : ""}: ${message}.`;
  });
  byId("problem").textContent = told.join(" ") || error.message;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("problem").textContent = "";
  for (const input of form.elements) input.removeAttribute("aria-invalid");
  event.submitter.disabled = true;
  try {
    const description = read();
    if (event.submitter.name === "preview") {
      showPreview(description, await call("POST", "/v1/previews", description));
    } else {
      const job = await call(jobId ? "PATCH" : "POST", jobId ? jobPath : "/v1/jobs", { ...description, revision });
      return location.assign(`/jobs/${job.id}`);
    }
  } catch (error) {
    showProblem(error);
  }
  event.submitter.disabled = false;
});
form.addEventListener("input", () => (byId("preview").hidden = true));
byId("add-feature").addEventListener("click", () => addFeature().elements.name.focus());

// How to read the file. Shown once there is one, since its notes and refusals may ask for these.
const fileOptions = h("fieldset", { class: "feature", hidden: true, onchange: proposeFromFile },
  field("Decision column", { name: "decision", placeholder: "automatic; - for none" }),
  field("Sheet", { name: "sheet", placeholder: "automatic" }),
  field("Encoding", { name: "encoding", placeholder: "automatic" }),
  choice("Decimal mark", { name: "decimal" }, [["", "automatic"], [".", "point"], [",", "comma"]]));
byId("notes").parentElement.after(fileOptions);
fileOptions.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Or it would submit the job.
  event.target.blur();
});
byId("records").addEventListener("change", () => {
  for (const option of fileOptions.elements) option.value = "";
  proposeFromFile();
});

async function proposeFromFile() {
  const [file] = byId("records").files;
  if (!file) return;
  fileOptions.hidden = false;
  const upload = new FormData();
  upload.set("file", file);
  for (const name of ["sheet", "encoding", "decimal"]) upload.set(name, fileOptions.elements[name].value);
  const decision = fileOptions.elements.decision.value.trim();
  if (decision) upload.set("columns", JSON.stringify({ label: decision === "-" ? "" : decision }));
  try {
    const { features, classes, rows, notes } = await call("POST", "/v1/proposals", upload);
    put(byId("features"));
    features.forEach(addFeature);
    if (classes.length) control("classes").value = classes.join("\n");
    put(byId("notes"), [`The ranges are those of ${count(rows)} rows; widen them to all that can occur`, ...notes, ""].join(". "));
    put(byId("problem"));
  } catch (error) {
    put(byId("notes"));
    byId("problem").textContent = error.message;
  }
}

if (jobId) {
  const job = await call("GET", jobPath);
  revision = job.revision;
  byId("heading").textContent = `Change ${job.name}`;
  byId("save").textContent = "Save changes";
  byId("edit-note").hidden = false;
  for (const part of form.querySelectorAll("[data-new-only]")) part.hidden = true;
  control("name").value = job.name;
  for (const name of ["classes", "constraints"]) control(name).value = job[name].join("\n");
  job.features.forEach(addFeature);
} else {
  addFeature();
  proposeFromFile(); // A file may have been chosen while this script was loading.
}
