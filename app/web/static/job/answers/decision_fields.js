// The fields in which the owner gives a case's right answer. They start empty, so a stray click decides nothing.

import { choice, field, h } from "../../dom.js";
import { exactly, isNumber, titled } from "../../features.js";
import { FieldError, clearProblems } from "../../forms.js";
import { namesOf, partsOf, valueNamed, valueOf } from "../../outputs.js";
import { asTyped, inputMode, typedOutput } from "../../typed.js";

function labelFor(part, title, path) {
  const attributes = { required: true, "data-path": path };
  if (isNumber(part)) return field(title, { ...attributes, autocomplete: "off", inputmode: inputMode(part) });
  return choice(title, attributes, [["", "Choose…"]]);
}

function valueIn(part, input) {
  try {
    return isNumber(part) ? typedOutput(part, input.value) : valueNamed(part, input.value);
  } catch ({ message }) {
    throw new FieldError(input, message);
  }
}

/** With classes, the one menu has this `title`. */
export function decisionFields(title, job) {
  let parts = partsOf(job);
  const labels = parts.map((part) => (job.outputs ? labelFor(part, titled(part), `outputs.${part.name}`) : labelFor(part, title, "label")));
  const inputs = labels.map((label) => label.control);

  function update(latest) {
    parts = partsOf(latest);
    parts.forEach((part, index) => {
      if (isNumber(part)) return;
      // Values are only ever added. At the end, they leave an open menu as it is.
      const offered = new Set([...inputs[index].options].map((option) => option.value));
      inputs[index].append(...namesOf(part).filter((name) => !offered.has(name)).map((name) => h("option", { value: name }, name)));
    });
  }

  function read() {
    const values = Object.fromEntries(parts.map((part, index) => [part.name, valueIn(part, inputs[index])]));
    return job.outputs ? { outputs: values } : values;
  }

  /** With the values of an answer. Where it has none, the field is emptied. */
  function fill(answer) {
    parts.forEach((part, index) => {
      const value = valueOf(part, answer) ?? "";
      inputs[index].value = isNumber(part) && value !== "" ? asTyped(value) : exactly(value);
    });
    labels.forEach(clearProblems);
  }

  const isInUse = () => inputs.some((input) => input.value !== "" || input === document.activeElement);
  return { labels, update, read, fill, isInUse, clear: () => fill({}) };
}
