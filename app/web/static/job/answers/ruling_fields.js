// The fields in which the owner gives a case's right answer. They start empty, so a stray click rules nothing.

import { choice, field, h } from "../../dom.js";
import { isNumber, titled } from "../../features.js";
import { namesOf, partsOf, valueNamed } from "../../outputs.js";
import { inputMode, typedOutput } from "../../typed.js";

function labelFor(part, title) {
  if (isNumber(part)) return field(title, { required: true, autocomplete: "off", inputmode: inputMode(part) });
  return choice(title, { required: true }, [["", "Choose…"]]);
}

function valueIn(part, { value: text }) {
  try {
    return isNumber(part) ? typedOutput(part, text) : valueNamed(part, text);
  } catch ({ message }) {
    throw new Error(`${part.name}: ${message}.`);
  }
}

/** With classes, the one menu has this `title`. */
export function rulingFields(title, job) {
  let parts = partsOf(job);
  const labels = parts.map((part) => labelFor(part, job.outputs ? titled(part) : title));
  const inputs = labels.map((label) => label.querySelector("input, select"));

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
    const values = parts.map((part, index) => [part.name, valueIn(part, inputs[index])]);
    return job.outputs ? { outputs: Object.fromEntries(values) } : Object.fromEntries(values);
  }

  function clear() {
    for (const input of inputs) input.value = "";
  }

  return { labels, update, read, clear, isBegun: () => inputs.some((input) => input.value !== "") };
}
