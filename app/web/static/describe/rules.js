// A row for a rule: a condition, and the class or the outputs' values that follow from it.

import { choice, field, h, put } from "../dom.js";
import { exactly, isNumber } from "../features.js";
import { namesOf, valueNamed } from "../outputs.js";
import { asTyped, typedOutput } from "../typed.js";
import { FieldError, readWith } from "./inputs.js";
import { removeButton } from "./rows.js";

/** A part without a name stands for the classes. */
function cell(part, text) {
  const isClass = part.name === undefined;
  const title = isClass ? "Then" : `Then ${part.name}`;
  if (isNumber(part)) return field(title, { value: text, placeholder: "left open" });
  // A value that is no longer listed stays chosen, so that it is refused and not lost.
  const names = [...new Set([...namesOf(part), text])].filter(Boolean);
  return choice(title, { required: isClass }, [["", isClass ? "Choose…" : "left open"], ...names], text);
}

function givenText(then, { name }) {
  const value = typeof then === "string" ? then : new Map(Object.entries(then)).get(name ?? "label");
  if (value === undefined) return "";
  return typeof value === "number" ? asTyped(value) : exactly(value);
}

export class RuleRow {
  #cells = new Map(); // By the key of their part.

  constructor(parts, { when = "", then = {} } = {}) {
    const condition = field("If", { class: "code", required: true, value: when, placeholder: "pores > 10" });
    this.when = condition.control;
    this.then = h("div", { class: "then" });
    this.node = h("fieldset", { class: "feature rule", "aria-label": "Rule" }, condition, this.then, removeButton());
    this.#draw(parts, (part) => givenText(then, part));
  }

  /** Follow a change to the classes or outputs. */
  offer(parts) {
    this.#draw(parts, ({ key }) => this.#cells.get(key)?.control.value ?? "");
  }

  /** `outputs` are those that the form has just read; undefined with classes. */
  read(outputs) {
    const when = this.when.value.trim();
    const inputs = this.#inputs;
    if (!outputs) return { when, then: inputs[0].value };
    const valueOf = (output, text) => (isNumber(output) ? typedOutput(output, text) : (valueNamed(output, text) ?? text));
    const decided = outputs.flatMap((output, index) =>
      inputs[index].value.trim() ? [[output.name, readWith(inputs[index], (text) => valueOf(output, text))]] : []);
    if (!decided.length) throw new FieldError(inputs[0] ?? this.when, "give a value for at least one output");
    return { when, then: Object.fromEntries(decided) };
  }

  inputFor(name, ...rest) {
    if (name !== "then") return this.when;
    return this.#inputs[this.names.indexOf(rest.join("."))] ?? this.#inputs[0];
  }

  get #inputs() {
    return [...this.#cells.values()].map((label) => label.control);
  }

  #draw(parts, textFor) {
    this.names = parts.map(({ name }) => name);
    this.#cells = new Map(parts.map((part) => [part.key, cell(part, textFor(part))]));
    put(this.then, [...this.#cells.values()]);
  }
}
