// Choosing a file, and sending it with the options for reading it.

import { call } from "../api.js";
import { asSentence, h } from "../dom.js";

const UPLOAD_SECONDS = 600;

/** A button that opens the file dialog. */
export function fileButton(text, onFile, { accept, kind = "" } = {}) {
  function onchange({ target }) {
    const [file] = target.files;
    target.value = ""; // Or the same file, chosen again after it was mended, would go unnoticed.
    if (file) onFile(file);
  }
  return h("label", { class: `button ${kind}` }, text, h("input", { type: "file", class: "unseen", accept, onchange }));
}

/** Lets a file be dropped on `node`, which has the class "dropping" while one is over it. */
export function takeDrops(node, onFile) {
  node.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    node.classList.add("dropping");
  });
  node.addEventListener("dragleave", () => node.classList.remove("dropping"));
  node.addEventListener("drop", (event) => {
    node.classList.remove("dropping");
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    onFile(file);
  });
}

function asForm(file, options) {
  const form = new FormData();
  form.set("file", file);
  for (const [name, value] of Object.entries(options)) {
    if (Array.isArray(value)) value.forEach((item) => form.append(name, item));
    else if (value !== null) form.set(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  return form;
}

/** A browser refuses to read a file that has changed since it was chosen. */
export async function requireUnchanged(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} has been changed or moved since you chose it. Choose it again.`);
  }
}

const SUBJECTS = { file: "The file", sheet: "The sheet", header_row: "The header row", delimiter: "The delimiter", decimal: "The decimal mark", encoding: "The encoding" };
const LACKS_SUBJECT = /^(is|has|must|can|cannot|could|needs|unpacks) /;

/** The service words most messages to follow the name of an option, which a person has never seen. */
function withSubject({ field, message }) {
  const [option, ...name] = field.split(".");
  const subject = name.length ? `“${name.join(".")}”` : (SUBJECTS[option] ?? "This correction");
  return asSentence(LACKS_SUBJECT.test(message) ? `${subject} ${message}` : message);
}

export async function upload(path, file, options = {}) {
  try {
    return await call("POST", path, asForm(file, options), UPLOAD_SECONDS);
  } catch (error) {
    if (error.status === 0) await requireUnchanged(file); // To `fetch`, that is a network error too.
    if (error.errors.length && !error.reply.problems) error.message = error.errors.map(withSubject).join(" ");
    throw error.status === 413 ? new Error(`${file.name} is too large: ${error.message}`) : error;
  }
}
