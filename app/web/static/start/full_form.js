// The proposed job in the form of the page "New job". It is shown here, since a file cannot follow a link.

import { byId } from "../dom.js";
import { create } from "./creation.js";

let form, current;

async function load() {
  const reply = await fetch("/new").catch(() => null);
  if (!reply?.ok) throw new Error("The service cannot be reached.");
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  byId("editing").append(page.getElementById("form"));
  form = await import("../describe/form.js");
  form.saveWith((description) => create(description, { ...current.rows, reading: readingFor(description) }, byId("editing")));
}

/** A feature or an output keeps its column under a new name. */
function readingFor({ classes }) {
  const { table, rows: { reading } } = current;
  const titles = new Map(table.columns.map(({ name, title }) => [name, title]));
  const needsTitle = ({ outline, given }) => outline.name !== given.name || Object.hasOwn(reading.columns, given.name);
  const mapped = form.variables().filter((row) => titles.has(row.given.name) && needsTitle(row));
  const columns = mapped.map(({ outline, given }) => [outline.name, titles.get(given.name)]);
  if (classes) columns.push(["label", table.columns.find(({ role }) => role === "decision")?.title ?? ""]);
  return { ...reading, columns: Object.fromEntries(columns) };
}

function showForm(shown) {
  byId("editing").hidden = !shown;
  byId("review").hidden = shown;
  byId(shown ? "back" : "edit").focus();
}

export async function editInFullForm(description, rows, table) {
  if (!form) await load();
  // What was typed in the form stays, unless the proposal has changed since.
  if (JSON.stringify(description) !== JSON.stringify(current?.description)) form.fill(description);
  current = { description, rows, table };
  showForm(true);
}

byId("back").addEventListener("click", () => showForm(false));
