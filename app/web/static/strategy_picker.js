// Chooses a strategy and its options; fields.js says what such a part of a form has. These are the
// paper's terms: keep it under a heading for the generators.

import STRATEGIES from "/strategies.js";
import { cached, h, keep, say } from "./dom.js";
import { menuField, numberField } from "./fields.js";

const NAMES = Object.entries(STRATEGIES).map(([name, { title }]) => [name, title]);
const asTitle = (choice) => choice.split("_").map((word) => word[0].toUpperCase() + word.slice(1)).join("-");

/** From the option's JSON Schema. */
function optionField(key, { title, description, type, enum: choices, minimum, maximum, default: usual }) {
  const options = { path: `strategy.${key}`, help: description, usual, required: true };
  if (choices) return menuField(title, choices.map((choice) => [choice, asTitle(choice)]), options);
  return numberField(title, { limits: { min: minimum, max: maximum, whole: type === "integer" }, ...options });
}

export class StrategyPicker {
  #about = h("span");
  #menu = menuField("Strategy", NAMES, { path: "strategy", help: this.#about });
  #options = h("div", { class: "columns" });
  // Strategies share an option's field, so its value stays when another strategy is chosen.
  #fieldOf = cached((key) => optionField(key, this.#chosen.options[key]));
  node = h("div", { class: "stack" }, this.#menu.node, this.#options);

  constructor() {
    this.#menu.input.addEventListener("input", () => this.#showOptions());
    this.#showOptions();
  }

  get texts() {
    return this.#map((field) => field.texts);
  }

  set texts(texts) {
    this.#change((field, key) => (field.texts = texts[key] ?? field.texts));
  }

  fill(strategy = {}) {
    this.#change((field, key) => field.fill(this.#valueIn(strategy, key)));
  }

  follow(strategy) {
    this.#change((field, key) => field.follow(this.#valueIn(strategy, key)));
  }

  read(mistakes) {
    return this.#map((field) => field.read(mistakes));
  }

  blame([option], message) {
    return (this.#fields.get(option) ?? this.#menu).blame([], message);
  }

  /** The fields that are on screen, each with its value in `strategy`. */
  fieldsWith(strategy) {
    return [...this.#fields].map(([key, field]) => [field, this.#valueIn(strategy, key)]);
  }

  get #chosen() {
    return STRATEGIES[this.#menu.texts];
  }

  get #optionFields() {
    return Object.keys(this.#chosen.options).map((key) => [key, this.#fieldOf(key)]);
  }

  get #fields() {
    return new Map([["name", this.#menu], ...this.#optionFields]);
  }

  #valueIn(strategy, key) {
    return strategy[key] ?? this.#chosen.options[key]?.default;
  }

  #map(valueOf) {
    return Object.fromEntries([...this.#fields].map(([key, field]) => [key, valueOf(field)]));
  }

  #change(changeField) {
    changeField(this.#menu, "name"); // First, as it decides which options there are.
    this.#showOptions();
    for (const [key, field] of this.#optionFields) changeField(field, key);
  }

  #showOptions() {
    say(this.#about, this.#chosen.description);
    keep(this.#options, this.#optionFields.map(([, field]) => field.node));
    this.#options.hidden = !this.#options.children.length;
  }
}
