// The rows for rules: a condition, and the class or the outputs' values that follow from it.

import { cached, h, keep } from "../dom.js";
import { exactly, isNumber } from "../features.js";
import { menuField, numberField, textField } from "../fields.js";
import { FieldError, offer } from "../forms.js";
import { namesOf, valueNamed } from "../outputs.js";
import { Group } from "./parts/group.js";
import { RowList } from "./parts/row_list.js";

const LEFT_OPEN = "left open";

/** The field in which a rule gives one output's value, or the class. */
class Consequence {
  #number = numberField("Then", { placeholder: LEFT_OPEN });
  #menu = menuField("Then", [["", LEFT_OPEN]], { parse: (text) => valueNamed(this.outline, text) ?? text });

  get field() {
    return isNumber(this.outline) ? this.#number : this.#menu;
  }

  /** A value that is no longer listed stays chosen, so that it is refused and not lost. */
  follow(outline, text) {
    this.outline = outline;
    const { field } = this;
    const isClass = outline.name === undefined;
    field.node.firstChild.data = isClass ? "Then" : `Then ${outline.name}`;
    field.required = isClass;
    if (field === this.#menu) {
      const names = new Set([...namesOf(outline), text ?? ""]);
      names.delete("");
      offer(field.input, [["", isClass ? "Choose…" : LEFT_OPEN], ...names]);
    }
    if (text !== undefined) field.texts = text;
    return field;
  }
}

/** A part with a field for each of the `outlines()`. Its texts are in their order. */
class Consequences {
  node = h("div", { class: "then" });
  #consequenceOf = cached(() => new Consequence());
  #fields;

  constructor(outlines) {
    this.outlines = outlines;
    this.adapt();
  }

  get texts() {
    return this.#fields.map((field) => field.texts);
  }

  set texts(texts) {
    this.adapt(texts);
  }

  fill(then = {}) {
    const values = new Map(typeof then === "string" ? [["label", then]] : Object.entries(then));
    this.texts = this.outlines().map(({ name = "label" }) => (values.has(name) ? exactly(values.get(name)) : ""));
  }

  read(mistakes) {
    const values = this.#fields.map((field) => field.read(mistakes));
    const names = this.outlines().map(({ name }) => name);
    if (names[0] === undefined) return values[0];
    if (!this.texts.some((text) => text.trim())) mistakes.push(new FieldError(this.#fields[0].input, "give a value for at least one output"));
    return Object.fromEntries(names.map((name, index) => [name, values[index]]));
  }

  blame(path, message) {
    const index = this.outlines().findIndex(({ name }) => name === path.join("."));
    return this.#fields[Math.max(index, 0)].blame([], message);
  }

  adapt(texts = []) {
    this.#fields = this.outlines().map((outline, index) => this.#consequenceOf(outline.key).follow(outline, texts[index]));
    keep(this.node, this.#fields.map((field) => field.node));
  }
}

/** `decisions` is the part whose classes or outputs the rules follow. */
export function ruleList(decisions) {
  const makeRow = (removeButton) =>
    new Group({
      when: textField("If", { code: true, required: true, placeholder: "pores > 10" }),
      then: new Consequences(() => decisions.outlines),
    }).laidOut(({ when, then }) => h("fieldset", { class: "variable rule", "aria-label": "Rule" }, when, then, removeButton));
  const rules = new RowList({ title: "Rules", addText: "Add a rule", makeRow });
  for (const node of [decisions.node, decisions.menu.node]) {
    node.addEventListener("input", () => rules.rows.forEach((row) => row.parts.then.adapt()));
  }
  return rules;
}
