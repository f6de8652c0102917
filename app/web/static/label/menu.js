// Named choices in the order of their buttons, each with a number to type. Both outlive a reload.

import { jobPath } from "../api.js";
import { h } from "../dom.js";
import { about } from "./help.js";
import { classOf, isComplete, keyOf, numberClasses } from "./numbers.js";
import { keep, read } from "./storage.js";

const YES_OR_NO = [["no", "0"], ["yes", "1"]]; // Whoever types 1 does not mean no.

export class Menu {
  /** The start of a choice's number. */
  digits = "";

  /** For an output's values; without one, for the job's classes. */
  constructor(output) {
    const owner = output ? `${jobPath} ${output.name}` : jobPath;
    this.namesKey = `classes ${owner}`;
    this.numbersKey = `class numbers ${owner}`;
    this.noun = output ? `value of ${output.name}` : "class";
    this.names = read(this.namesKey) ?? [];
    this.numbers = new Map(output?.type === "boolean" ? YES_OR_NO : read(this.numbersKey));
  }

  /** New names go last, wherever the job lists them. Gives what to tell the labeller, if anything. */
  learn(names) {
    const knewAny = this.names.length > 0;
    const added = names.filter((name) => !this.names.includes(name));
    this.names = [...this.names.filter((name) => names.includes(name)), ...added];
    const earlier = this.numbers;
    this.numbers = numberClasses(this.names, earlier);
    if (added.length) keep(this.namesKey, this.names);
    if (this.numbers.size !== earlier.size) keep(this.numbersKey, [...this.numbers]);
    if (!knewAny || !added.length) return "";
    this.digits = "";
    const renumbered = this.names.filter((name) => earlier.has(name) && earlier.get(name) !== this.numbers.get(name));
    const moves = renumbered.map((name) => ` The key for “${name}” is now ${keyOf(name, this.numbers)}.`);
    return `New ${this.noun}: ${added.join(", ")}.${moves.join("")}`;
  }

  button(name, onclick, description) {
    return h("button", { "aria-description": description, onclick },
      h("kbd", { "aria-hidden": "true" }, keyOf(name, this.numbers)),
      h("span", {}, name, h("span", { "aria-hidden": "true" }, about({ description }))));
  }

  /** Gives whether the number is complete. */
  type(digit) {
    this.digits += digit;
    return isComplete(this.digits, this.numbers);
  }

  /** End the number. Gives the choice that has it, if any does. */
  take() {
    const name = classOf(this.digits, this.numbers);
    this.digits = "";
    return name;
  }

  /** How to go on with a number that is begun. */
  get prompt() {
    if (!this.digits) return "";
    const name = classOf(this.digits, this.numbers);
    return `${this.digits}… Type the next digit${name ? `, or Enter for “${name}”` : ""}.`;
  }
}
