// Choosing a file, and sending it with the options for reading it.

import { call } from "../api.js";
import { h } from "../dom.js";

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

export async function upload(path, file, options = {}) {
  try {
    return await call("POST", path, asForm(file, options), UPLOAD_SECONDS);
  } catch (error) {
    if (error.status === 0) await requireUnchanged(file); // To `fetch`, that is a network error too.
    throw error.status === 413 ? new Error(`${file.name} is too large: ${error.message}`) : error;
  }
}
