// Forms that tell of a mistake beside its field, and fields that keep what a person has entered.

import { h, keep, sentence } from "./dom.js";

const MESSAGE = "field-problem";
let messagesMade = 0;

/** A mistake that the page itself finds in `input`. */
export class FieldError extends Error {
  constructor(input, message) {
    super(message);
    this.input = input;
  }
}

const asSentence = (text) => sentence(text.replace(/^./, (first) => first.toUpperCase()));

/** Show `message` under `input`, until that is changed. */
export function showBeside(input, message) {
  const id = `problem-${++messagesMade}`;
  // In the label for the layout's sake; a screen reader gets it as the field's description.
  const note = h("span", { id, class: `problem ${MESSAGE}`, "aria-hidden": "true" }, asSentence(message));
  input.after(note);
  input.ariaInvalid = "true";
  input.setAttribute("aria-describedby", id);
  input.addEventListener("input", () => clearBeside(input), { once: true });
}

function clearBeside(input) {
  input.ariaInvalid = null;
  input.removeAttribute("aria-describedby");
  while (input.nextElementSibling?.matches(`.${MESSAGE}`)) input.nextElementSibling.remove();
}

export function clearProblems(node) {
  for (const input of node.querySelectorAll("[aria-invalid]")) clearBeside(input);
}

/** The field whose `data-path`, or else its name, is the longest start of the service's `path`. */
function fieldAt(node, path) {
  const pathOf = (input) => input.dataset.path ?? input.name;
  const fitting = [...node.elements].filter((input) => pathOf(input) && `${path}.`.startsWith(`${pathOf(input)}.`));
  return fitting.sort((a, b) => pathOf(b).length - pathOf(a).length)[0];
}

/** Put each part of `error` beside its field. Gives the words for those that have none. */
function place(node, error) {
  if (error instanceof FieldError) {
    showBeside(error.input, error.message);
    return "";
  }
  if (!error.errors?.length) return asSentence(error.message);
  const unplaced = [];
  for (const { field, message } of error.errors) {
    const input = fieldAt(node, field);
    if (input) showBeside(input, message);
    else unplaced.push(asSentence(message));
  }
  return unplaced.join(" ");
}

/** A form that runs `action(values, button)` once at a time, and shows what it throws. */
export function form(className, action, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  const node = h("form", { class: className, novalidate: true, onsubmit }, children, problem);
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = "";
    clearProblems(node);
    const invalid = event.submitter?.formNoValidate ? [] : [...node.elements].filter((input) => input.willValidate && !input.validity.valid);
    for (const input of invalid) showBeside(input, input.validationMessage);
    try {
      if (!invalid.length) await action(new FormData(node), event.submitter);
    } catch (error) {
      problem.textContent = place(node, error);
    }
    node.querySelector("[aria-invalid]")?.focus();
    busy = false;
  }
  return node;
}

/**
 * Gives a function that shows a stored value in `input`. What a person has entered there stays,
 * until that is the stored value too.
 */
export function following(input) {
  let stored = input.value;
  return (value) => {
    const isUntouched = input.value === stored;
    stored = String(value ?? "");
    if (isUntouched && input.value !== stored) input.value = stored;
  };
}

/**
 * Bring the options of `select` up to date, as values or as [value, text], without touching the
 * choice. A chosen option that is no longer on offer stays until another is chosen.
 */
export function offer(select, options) {
  const present = new Map([...select.options].map((option) => [option.value, option]));
  const wanted = options.map((one) => {
    const [value, text] = Array.isArray(one) ? one : [one, one];
    const option = present.get(String(value)) ?? h("option", { value });
    if (option.textContent !== String(text)) option.textContent = text;
    return option;
  });
  const [chosen] = select.selectedOptions;
  keep(select, chosen && !wanted.includes(chosen) ? [...wanted, chosen] : wanted);
  if (chosen) chosen.selected = true;
}
