// Reads the form's fields, and shows what is wrong beside them.

import { h } from "../dom.js";
import { typedNumber } from "../typed.js";

export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** The number, from 1, of the line that gave `lines(text)[index]`. Blank lines count here. */
export const lineNumber = (text, index) => text.split("\n").flatMap((line, place) => (line.trim() ? [place + 1] : []))[index];

export class FieldError extends Error {
  constructor(input, message) {
    super(message);
    this.input = input;
  }
}

/** What `read` makes of the input's text. Whatever it throws is laid to that input. */
export function readWith(input, read) {
  try {
    return read(input.value);
  } catch (error) {
    throw new FieldError(input, error.message);
  }
}

/** Undefined if the input is empty or switched off, so that JSON leaves it out. */
export const textIn = (input) => (!input.disabled && input.value.trim()) || undefined;
export const numberIn = (input) => textIn(input) && readWith(input, typedNumber);

export function clearProblems(form) {
  for (const note of form.querySelectorAll("label > .problem")) note.remove();
  for (const input of form.elements) input.removeAttribute("aria-invalid");
}

/** Gives the same in a sentence that says which field it is. */
export function showProblem({ input, message }) {
  const [label] = input.labels;
  const owner = input.closest("fieldset")?.ariaLabel;
  const title = label.firstChild.textContent.trim();
  input.setAttribute("aria-invalid", "true");
  input.closest("details")?.setAttribute("open", "");
  label.append(h("span", { class: "problem" }, `${message}. `));
  return `${owner ? `${owner}, ` : ""}${title}: ${message}.`;
}
